import pytest

from procrisk import ProcriskError
from procrisk.corruption.intake.money import choose_currency


@pytest.mark.parametrize(
    ("tally", "expected"),
    [
        ([("USD", "MXN", 9), (None, None, 99)], "MXN"),
        ([("KES", None, 9), ("USD", None, 2), (None, None, 1)], "KES"),
        ([(None, None, 9)], None),
    ],
)
def test_a_new_lakes_currency(tally, expected):
    assert choose_currency(tally) == expected


def test_marked_exceptions_do_not_name_the_currency():
    with pytest.raises(ProcriskError, match="--set currency"):
        choose_currency([(None, None, 90), ("USD", None, 10)])
