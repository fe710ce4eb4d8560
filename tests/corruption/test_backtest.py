import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import procrisk
from tests.support import FAST, assert_same_scores, table, versions

DAY = "2019-12-31"
BACKTEST = FAST.overridden(as_of=DAY)


@pytest.fixture(scope="module")
def backtest(spark, tmp_path_factory):
    home = tmp_path_factory.mktemp("backtest")
    files = procrisk.simulate(15_000, home, seed=3)
    [file] = files.sanctions.iterdir()
    entries = pd.read_csv(file, encoding="cp1252").query("status == 'sanctioned'").reset_index(drop=True)
    entries["listed_on"] = pd.Series(["2019-06-01", "2020-06-01", DAY, "2020-01-01"] * len(entries))
    entries.loc[1, "listed_on"], entries.loc[3, "presumed_on"] = None, "2019-01-01"
    entries.to_csv(home / "all.csv", index=False)
    summary = procrisk.run(files.contracts, home / "all.csv", home / "lake", settings=BACKTEST, spark=spark)
    return home, files, entries, summary


def test_it_is_judged_on_suppliers_first_listed_later(backtest):
    home, _, entries, summary = backtest
    scores = table(home / "lake", "supplier_scores")
    entry = entries.set_index(entries["name"].str[:21]).reindex(scores["supplier_name"].str[:21]).reset_index(drop=True)
    assert scores["sanctioned"].equals(entry["listed_on"] <= DAY)
    judged = entry["name"].isna() | ((entry["listed_on"] > DAY) & entry["presumed_on"].isna())
    [auc] = [f.value for f in summary.figures if f[:4] == ("extra_trees", "backtest", "supplier", "auc")]
    assert auc == pytest.approx(roc_auc_score(entry["name"].notna()[judged], scores["risk_score"][judged]))


def test_nothing_after_the_date_changes_a_score(spark, backtest):
    home, files, entries, _ = backtest
    entries.drop(index=entries.index[5::4]).to_csv(home / "fewer.csv", index=False)
    procrisk.run(files.contracts / "*2019.csv", home / "fewer.csv", home / "other", settings=BACKTEST, spark=spark)
    assert_same_scores(home / "lake", home / "other")


@pytest.mark.parametrize(
    ("day", "message"), [("2001-01-01", "No contract was known"), ("2030-01-01", "nothing to find")]
)
def test_a_useless_date_is_named_and_production_is_left_alone(spark, lake_copy, day, message):
    before = versions(lake_copy)
    with pytest.raises(procrisk.ProcriskError, match=message):
        procrisk.train(lake_copy, settings=FAST.overridden(as_of=day), spark=spark)
    assert versions(lake_copy) == before
