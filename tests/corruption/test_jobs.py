import json
import shlex
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from deltalake import DeltaTable
from sklearn.metrics import roc_auc_score

import procrisk
from procrisk import ProcriskError
from procrisk.cli.main import main
from procrisk.ensembles.storage import load_ensemble
from procrisk.lake.tables import features, inputs, records, tables_in
from procrisk.lake.tables import scores as score_tables
from tests.support import FAST, assert_same_scores, table, versions


@pytest.mark.both_sparks
@pytest.mark.parametrize(
    "expected",
    [each for each in tables_in(inputs, features, score_tables, records) if each.name != "corrections"],
    ids=lambda expected: expected.name,
)
def test_delta_rs_reads_every_table_and_its_comments(finished_run, expected):
    delta = DeltaTable(finished_run[0] / expected.name)
    assert list(table(finished_run[0], expected.name).columns) == list(expected.columns)
    assert all(field.metadata["comment"] for field in delta.schema().fields)
    assert delta.protocol().min_reader_version == 1
    assert delta.metadata().partition_columns == list(expected.partition_by)


@pytest.mark.both_sparks
def test_every_contract_is_scored_and_the_budget_is_kept(finished_run):
    scores = table(finished_run[0], "contract_scores")
    assert scores["contract_id"].equals(table(finished_run[0], "contracts")["contract_id"])
    assert scores["risk_score"].between(0, 1).all()
    for _, year in scores.groupby("year"):
        assert year["risk_band"].value_counts().to_dict() == {"high": 30, "medium": 270, "low": 2700}
        assert year["risk_score"][year["flagged"]].min() >= year["risk_score"][~year["flagged"]].max()
        np.testing.assert_allclose(year["risk_percentile"], 100 * year["risk_score"].rank(method="max", pct=True))


def test_scores_roll_up_as_documented(finished_run):
    scores, suppliers, buyers = (
        table(finished_run[0], f"{level}_scores") for level in ("contract", "supplier", "buyer")
    )
    np.testing.assert_array_equal(suppliers["risk_score"], scores.groupby("supplier_id")["risk_score"].max())
    at_risk = (scores["risk_score"] * scores["spending"]).groupby(scores["buyer_id"]).sum()
    np.testing.assert_allclose(buyers["risk_score"], at_risk.to_numpy() / buyers["spending"])
    assert suppliers.sort_values("risk_rank")["risk_score"].is_monotonic_decreasing


@pytest.mark.both_sparks
def test_metrics_describe_the_written_scores(finished_run):
    lake, _ = finished_run
    auc = (
        table(lake, "metrics")
        .query("metric == 'auc' and split == 'unseen_suppliers'")
        .set_index(["level", "model"])["value"]
    )
    for level in ("contract", "supplier"):
        scores = table(lake, f"{level}_scores")
        assert auc[level, "extra_trees"] == pytest.approx(roc_auc_score(scores["sanctioned"], scores["risk_score"]))
    assert auc["supplier", "baseline_spending"] == pytest.approx(
        roc_auc_score(scores["sanctioned"], scores["spending"])
    )


def test_the_run_is_recorded_and_its_suggested_query_works(finished_run, capsys):
    lake, summary = finished_run
    [run] = table(lake, "runs").to_dict("records")
    assert (run["run_id"], run["status"], dict(run["row_counts"])["contract_scores"]) == (
        summary.run_id,
        "succeeded",
        6000,
    )
    assert (json.loads(run["settings"])["trees"], len(run["input_files"])) == (FAST.trees, 3)
    main(shlex.split(summary.next_command)[1:])
    assert len(capsys.readouterr().out.splitlines()) == 22


@pytest.mark.both_sparks
def test_the_registered_model_predicts_through_pyfunc_without_pickle(finished_run, monkeypatch, tmp_path):
    import mlflow

    lake, summary = finished_run
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patched:
        patched.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{lake}/mlflow.db")
        patched.setattr("sys.path", list(sys.path))
        model = mlflow.pyfunc.load_model("models:/procrisk_corruption@challenger")
        logged = mlflow.MlflowClient().search_runs([mlflow.get_experiment_by_name("procrisk").experiment_id])[0].data
    profiles = table(lake, "supplier_features")
    predicted = model.predict(profiles).groupby(profiles["supplier_id"]).max()
    np.testing.assert_array_equal(predicted, table(lake, "supplier_scores")[["risk_score", "probability"]])
    assert logged.params["seed"] == "0"
    assert {figure.value for figure in summary.figures if "/" not in figure.split} == set(logged.metrics.values())
    assert list(lake.rglob("reliability.png"))
    assert not [file for file in lake.glob("mlflow-artifacts/**/*") if file.suffix in (".pkl", ".pickle")]


@pytest.mark.both_sparks
def test_score_in_a_moved_lake_repeats_the_run(spark, finished_run, lake_copy):
    procrisk.score(lake_copy, spark=spark)
    assert_same_scores(lake_copy, finished_run[0])


def test_ids_and_folds_survive_a_change_in_the_data(spark, simulated, lake_copy, tmp_path):
    before = table(lake_copy, "contract_scores")
    for file in simulated.contracts.iterdir():
        pd.read_csv(file, encoding="cp1252", dtype=str).assign(RFC="").to_csv(tmp_path / file.name, index=False)
    procrisk.ingest(
        tmp_path / "*.csv", lake=lake_copy, settings=procrisk.Settings(replaces=simulated.contracts), spark=spark
    )
    assert table(lake_copy, "contracts")["supplier_id"].equals(before["supplier_id"])

    # Without its aliases the lake gives new ids, and only the model still knows the folds.
    shutil.rmtree(lake_copy / "supplier_aliases")
    procrisk.ingest(tmp_path / "*.csv", lake=lake_copy, settings=procrisk.Settings(date_order="day_first"), spark=spark)
    procrisk.score(lake_copy, spark=spark)
    after = table(lake_copy, "contract_scores")
    trained = before["supplier_id"].isin(load_ensemble(next(lake_copy.rglob("ensemble.json")).parent).trained_on)
    assert (before["supplier_id"] != after["supplier_id"])[trained].sum() > 100
    assert before["fold"][trained].equals(after["fold"][trained])


def test_a_suppliers_own_label_never_reaches_its_members(finished_run):
    lake, _ = finished_run
    model = load_ensemble(next(lake.rglob("ensemble.json")).parent)
    suppliers = table(lake, "supplier_scores").query("sanctioned")
    assert [model.trained_on[id] for id in suppliers["supplier_id"]] == [(fold, True) for fold in suppliers["fold"]]
    assert not set(table(lake, "near_misses")["supplier_id"]) & model.trained_on.keys()


def test_probabilities_add_up_to_about_the_number_sanctioned(finished_run):
    suppliers = table(finished_run[0], "supplier_scores")
    assert suppliers["probability"].sum() == pytest.approx(suppliers["sanctioned"].sum(), rel=0.25)


@pytest.mark.parametrize(
    ("listed", "message"), [(0, "No sanction on the lists matches any"), (3, "Too few suppliers to train on: 3 of")]
)
def test_labels_that_teach_nothing_leave_the_lake_as_it_was(spark, simulated, lake_copy, tmp_path, listed, message):
    names = ["Nobody Ficticia", *table(lake_copy, "supplier_scores")["supplier_name"][:listed]]
    pd.DataFrame({"name": names}).to_csv(tmp_path / "list.csv", index=False)
    before = versions(lake_copy)
    settings = procrisk.Settings(remove=simulated.sanctions)
    with pytest.raises(ProcriskError, match=message):
        procrisk.run(simulated.contracts, tmp_path / "list.csv", lake_copy, settings=settings, spark=spark)
    assert versions(lake_copy) == before
    assert table(lake_copy, "runs")["status"].tolist() == ["succeeded", "failed"]


def test_random_labels_cannot_be_found(spark, tmp_path):
    files = procrisk.simulate(20_000, tmp_path, seed=2)
    procrisk.ingest(files.contracts, lake=tmp_path / "lake", spark=spark)
    names = table(tmp_path / "lake", "contracts").drop_duplicates("supplier_id")["supplier_name"]
    names.sample(500, random_state=0).rename("name").to_csv(tmp_path / "random.csv", index=False)
    procrisk.run(files.contracts, tmp_path / "random.csv", tmp_path / "lake", spark=spark)
    suppliers = table(tmp_path / "lake", "supplier_scores")
    assert roc_auc_score(suppliers["sanctioned"], suppliers["risk_score"]) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("learner", ["lightgbm", "random_forest"])
def test_the_other_learners_train(spark, lake_copy, learner):
    summary = procrisk.train(lake_copy, settings=FAST.overridden(learner=learner), spark=spark)
    assert f"Model ({learner})" in str(summary)
    assert (summary.model_uri, list(summary.rows_written)) == ("models:/procrisk_corruption/2", ["drift", "metrics"])


def test_a_step_says_which_one_must_come_first(spark, tmp_path):
    with pytest.raises(ProcriskError, match="Run `procrisk ingest"):
        procrisk.features(tmp_path / "lake", spark=spark)
    assert not (tmp_path / "lake").exists()


def test_the_demo_will_not_replace_real_contracts(spark, tmp_path):
    (tmp_path / "real.csv").write_text("buyer,supplier,amount,year\nTown,Alfa,1,2020")
    settings = procrisk.Settings(mlflow={"tracking_uri": "sqlite://user:secret@/"}, spark={"key": "secret"})
    procrisk.ingest(tmp_path / "real.csv", lake=tmp_path / "lake", settings=settings, spark=spark)
    with pytest.raises(ProcriskError, match="holds files of your own"):
        procrisk.demo(tmp_path / "lake", spark=spark)
    assert "secret" not in table(tmp_path / "lake", "runs").to_json()
