from procrisk.reports.wording import score_text


def test_a_score_under_one_is_never_shown_as_one():
    assert [score_text(value) for value in (0.4996, 0.9998, 1.0)] == ["0.500", "0.999", "1.000"]
