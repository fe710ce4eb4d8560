"""Nightly increments, and models over time."""

import os
import shutil
import time

import pandas as pd
import pytest
from deltalake import DeltaTable

import procrisk
from procrisk import ProcriskError, Settings
from procrisk.corruption.champion import objections
from procrisk.evaluation.figures import Figure
from tests.support import DATA, FAST, aliases, assert_same_scores, table

LAST_YEAR = Settings(recent_years=1)


def files_of(lake, name):
    return {uri.removeprefix(str(lake)) for uri in DeltaTable(lake / name).to_pyarrow_dataset().files}


@pytest.fixture(scope="module")
def updated(spark, finished_run, new_contracts, tmp_path_factory):
    lake = shutil.copytree(finished_run[0], tmp_path_factory.mktemp("updated") / "lake")
    return lake, procrisk.update(new_contracts, lake=lake, settings=LAST_YEAR, spark=spark)


def test_an_increment_equals_a_rebuild_with_the_same_model(spark, simulated, new_contracts, updated, tmp_path):
    shutil.copy(updated[0] / "mlflow.db", tmp_path)
    shutil.copytree(updated[0] / "mlflow-artifacts", tmp_path / "mlflow-artifacts")
    procrisk.update([simulated.contracts, new_contracts], simulated.sanctions, tmp_path, spark=spark)
    assert_same_scores(updated[0], tmp_path, [name for name in DATA if name != "contract_scores"])
    ours, theirs = (table(lake, "contract_scores").drop(columns="run_id") for lake in (updated[0], tmp_path))
    pd.testing.assert_frame_equal(ours.query("year == 2020"), theirs.query("year == 2020"), check_exact=True)
    assert ours["risk_score"].equals(theirs["risk_score"])
    assert len(ours) == 6060


@pytest.mark.parametrize("name", ["contract_features", "supplier_features", "contract_scores"])
def test_other_years_are_untouched(finished_run, updated, name):
    kept = files_of(finished_run[0], name) & files_of(updated[0], name)
    assert kept == {file for file in files_of(finished_run[0], name) if "year=2019" in file} != set()


def test_history_and_drift_are_kept_for_each_run(finished_run, updated):
    lake, summary = updated
    history = table(lake, "score_history").query("level == 'contract'")
    first = history[history["run_id"] == finished_run[1].run_id].set_index("subject_id")["risk_score"]
    assert first.to_dict() == table(finished_run[0], "contract_scores").set_index("contract_id")["risk_score"].to_dict()
    assert (history["run_id"] == summary.run_id).sum() == 3060
    drift = table(lake, "drift").query("subject == 'risk_score'")["stability_index"].tolist()
    assert 0 == drift[0] < drift[1] < 0.1
    assert len(table(lake, "runs")["input_files"].iloc[-1]) == 4


def test_a_cleared_firm_loses_its_label_in_old_years_too(spark, lake_copy, tmp_path):
    firm = table(lake_copy, "contract_scores").query("sanctioned and year == 2019")["supplier_id"].iloc[0]
    entries = table(lake_copy, "sanction_matches").query(f"supplier_id == {firm!r}")
    cleared = entries[["listed_name", "listed_tax_id", "list"]].set_axis(["name", "tax_id", "list"], axis=1)
    cleared.assign(status="cleared").to_csv(tmp_path / "cleared.csv", index=False)
    summary = procrisk.update(sanctions=tmp_path / "cleared.csv", lake=lake_copy, settings=LAST_YEAR, spark=spark)
    assert "Labels have changed in 2019" in str(summary)
    for name in ("contract_scores", "supplier_scores"):
        assert set(table(lake_copy, name).query(f"supplier_id == {firm!r}")["sanctioned"]) == {False}


def test_only_a_model_that_passes_is_the_champion_and_a_rollback_is_one_command(spark, simulated, lake_copy, tmp_path):
    # On so few simulated rows, nothing can be learned of the simulated list. This one follows a feature.
    assert aliases(lake_copy)["procrisk_corruption"] == {"challenger": 1}
    profiles = table(lake_copy, "supplier_features").merge(
        table(lake_copy, "supplier_scores")[["supplier_id", "supplier_name"]]
    )
    profiles.nlargest(150, "buyers_usual_amount")["supplier_name"].rename("name").to_csv(
        tmp_path / "list.csv", index=False
    )

    def run(settings):
        return procrisk.run(simulated.contracts, tmp_path / "list.csv", lake_copy, settings=settings, spark=spark)

    run(FAST.overridden(remove=simulated.sanctions))
    assert aliases(lake_copy)["procrisk_corruption"] == {"champion": 2, "challenger": 2}
    good = shutil.copytree(lake_copy, tmp_path / "good")
    assert 'below that of "the champion". Version 2 stays' in str(run(Settings(trees=1, members=1)))
    assert_same_scores(lake_copy, good)
    with pytest.raises(ProcriskError, match="no earlier champion"):
        procrisk.rollback(lake_copy, spark=spark)

    procrisk.train(lake_copy, settings=FAST, spark=spark)
    assert aliases(lake_copy)["procrisk_corruption"] == {"champion": 4, "challenger": 4}
    assert procrisk.rollback(lake_copy, spark=spark).model_uri.endswith("/2")
    assert aliases(lake_copy)["procrisk_corruption"]["champion"] == 2
    assert set(table(lake_copy, "contract_scores")["model_version"]) == {"2"}


@pytest.mark.parametrize(
    ("chance_low", "lead", "count"), [(0.01, 0.0, 0), (0.01, -0.005, 0), (0.01, -0.02, 1), (-0.01, 0.1, 1)]
)
def test_what_validation_asks(chance_low, lead, count):
    leads = {"chance": (0.2, chance_low), "baseline_spending": (lead, -1)}
    figures = [
        Figure("m", "unseen_suppliers", "supplier", f"auc_gain_over_{name}", *own, 1) for name, own in leads.items()
    ]
    assert len(objections(figures)) == count


def test_upkeep_compacts_and_deletes_only_what_is_old_and_unused(spark, updated, tmp_path):
    for name in ("runs", "score_history"):
        shutil.copytree(updated[0] / name, tmp_path / name)
    for file in (tmp_path / "score_history").glob("*.parquet"):
        os.utime(file, (0, 0))
    old, recent = (tmp_path / f"score_history/{name}.parquet" for name in ("old", "recent"))
    old.touch(), recent.touch(), os.utime(old, (0, 0)), os.utime(recent, (time.time() - 20 * 86_400,) * 2)
    before, after = procrisk.maintain(tmp_path, settings=Settings(keep_days=40), spark=spark).files["score_history"]
    assert before > after == 1
    assert (old.exists(), recent.exists()) == (False, True)
    assert_same_scores(tmp_path, updated[0], ["score_history"])
    assert DeltaTable(tmp_path / "score_history", version=0).to_pyarrow_dataset().to_table().num_rows
