import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import procrisk
from procrisk import ProcriskError, Settings
from procrisk.cases.case_rows import case_reader
from procrisk.cases.collection import collected
from procrisk.cases.grouping import regions_of
from procrisk.cases.portraits import factors_of
from procrisk.evaluation.components import bartlett_sphericity, kaiser_meyer_olkin, principal_components
from tests.cases.test_extraction import GLOSSARY, JUDGMENT
from tests.support import read, table

APPEAL = "（2020）皖00刑终3号 上诉人甄无名不服（2019）皖0000刑初12号判决。准许撤回上诉。"


def collect(files, **settings):
    rows = [
        {"source_file": name, **json.loads(row["case"])}
        for name, content in files.items()
        for row in read(lambda own: case_reader(own, GLOSSARY), content, name)["accepted"]
    ]
    return collected(rows, GLOSSARY, Settings(case_profiles=settings).case_profiles)


def test_copies_and_instances_of_one_case_count_once():
    found = collect(
        {"a.txt": JUDGMENT.encode("gb18030"), "b.txt": JUDGMENT + "\n\n", "c.txt": APPEAL, "d.txt": "天气很好。"}
    )
    [case] = found.cases.itertuples()
    assert (case.age, case.amount, case.stages["bidding"]) == (52, 325_000, 1)
    assert len(found.set_aside) == 3


def test_one_number_in_two_provinces_is_two_cases():
    text = "{}省某县人民法院（2014）某刑初字第12号 被告人甄某受贿{}万元。"
    assert len(collect({"a.txt": text.format("河北", 1), "b.txt": text.format("四川", 2)}).cases) == 2


def test_a_table_fills_in_and_corrects_a_text():
    given = "case_id;age;amount;rank;province\na;47;12.5万;2;\nz;50;1000;Senior;四川省\n"
    found = collect({"a.txt": JUDGMENT + "序号\t部门\t金额\n1\t财务科\t3000\n", "t.csv": given})
    first, second = found.cases.itertuples()
    assert (first.age, first.amount, first.rank, first.province) == (47, 125_000, "middle", "Anhui")
    assert first.passages["age"] == "Given in a table"
    assert (second.rank, second.province, found.unmatched) == ("senior", "Sichuan", 1)


@pytest.mark.parametrize("word", ["Total", "合计"])
def test_a_row_of_totals_is_no_case(word):
    assert list(collect({"t.csv": f"case_id,age,amount\na,47,5\n{word},,5\n"}).cases["case_id"]) == ["a"]


def test_rare_words_are_cut():
    assert list(collect({"a.txt": JUDGMENT}, min_word_share=0.02).behaviours) == ["accept"]


def test_two_cases_cannot_share_an_id():
    with pytest.raises(ProcriskError, match='two different cases have the id "a"'):
        collect({"x/a.txt": JUDGMENT, "y/a.txt": "被告人贾某受贿1万元。"})


def test_regional_levels_are_natural_breaks():
    counts = dict(zip("abcdefgh", [1, 2, 10, 11, 30, 60, 61, 200], strict=True))
    assert list(regions_of(pd.Series(np.repeat(list(counts), list(counts.values()))))["level"]) == [
        1,
        1,
        2,
        2,
        3,
        4,
        4,
        5,
    ]


def test_the_statistics_of_three_words_that_correlate_by_a_half():
    noise = np.random.default_rng(0).normal(size=(20, 3))
    exact = pd.DataFrame(np.linalg.qr(noise - noise.mean(axis=0))[0] @ np.linalg.cholesky(0.5 + 0.5 * np.eye(3)).T)
    # Partial correlations are a third, and the determinant a half.
    assert kaiser_meyer_olkin(exact) == pytest.approx(0.25 / (0.25 + 1 / 9))
    assert bartlett_sphericity(exact) == pytest.approx(0.00774, abs=1e-5)
    assert list(principal_components(exact).eigenvalues) == pytest.approx([2, 0.5, 0.5])
    assert factors_of(exact[:14]).verdict.startswith("Too small")


def test_planted_groups_are_recovered_and_name_nobody(spark, tmp_path):
    outcome = procrisk.case_profiles(procrisk.simulate_cases(600, tmp_path).cases, tmp_path / "lake", spark=spark)
    cases, groups = table(tmp_path / "lake", "cases"), table(tmp_path / "lake", "case_profiles")
    assert adjusted_rand_score(cases["case_id"].str[0], cases["profile"]) > 0.8
    assert groups["cases"].sum() == 600
    assert "甄" in str(cases["passages"][0])
    assert "甄" not in outcome.report.html() + groups.to_string()
    assert "@font-face" in outcome.report.html()


def test_real_judgments(spark, real_data, tmp_path):
    outcome = procrisk.case_profiles(real_data / "china/judgments.jsonl", tmp_path, spark=spark)
    assert len(table(tmp_path, "cases")) + len(table(tmp_path, "case_rejected_rows")) == 86
    assert "Too small" in outcome.report.html()
