import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import procrisk
from procrisk import ProcriskError
from procrisk.cli.main import main
from procrisk.lake.tables import awards as award_tables
from procrisk.lake.tables import tables_in
from tests.support import aliases, table, versions


@pytest.fixture(scope="module")
def finished(spark, tmp_path_factory):
    files, lake = procrisk.simulate_awards(12_000, tmp_path_factory.mktemp("awards")), tmp_path_factory.mktemp("lake")
    return lake, procrisk.cost_growth(files.awards, files.exclusions, lake, spark=spark)


def measured(outcome, model, metric="auc"):
    return next(figure.value for figure in outcome.figures if (figure.model, figure.metric) == (model, metric))


@pytest.mark.both_sparks
def test_the_figures_describe_the_written_scores(finished):
    lake, outcome = finished
    for expected in tables_in(award_tables):
        assert list(table(lake, expected.name).columns) == list(expected.columns)
    scores = table(lake, "award_scores")
    train, test = (scores[scores["split"] == split] for split in ("train", "test"))
    assert train["fiscal_year"].max() < test["fiscal_year"].min()
    assert scores["overrun_at_follow_up"].isna().equals(scores["split"] == "young")
    auc = roc_auc_score(test["overrun_at_follow_up"].astype(bool), test["risk_score"])
    assert table(lake, "metrics").query("model == 'x_pra' and metric == 'auc'")["value"].item() == pytest.approx(auc)
    assert auc > 0.6
    assert test["probability"].mean() == pytest.approx(test["overrun_at_follow_up"].mean(), abs=0.03)
    np.testing.assert_allclose(
        scores["risk_percentile"], 100 * scores.groupby("fiscal_year")["risk_score"].rank(method="max", pct=True)
    )
    assert "SIMULATED" in str(outcome)
    assert str(outcome).count("never evidence") == 1


def test_reasons_add_up_to_the_score_and_name_a_step(finished):
    scores = table(finished[0], "award_scores")
    np.testing.assert_allclose(
        expit([sum(dict(parts).values()) for parts in scores["contributions"]]), scores["risk_score"]
    )
    assert scores.nlargest(50, "risk_score")["reasons"].str.contains("; (?:check|confirm|compare|read) ").all()


def test_the_report_has_the_papers_tables_and_figures(finished):
    folder = Path(finished[1].report_uri.removeprefix("file://")).parent
    expected = {"sample.csv", "flags.csv", "differences.csv", "pricing_by_duration.png", "capture.png", "signals.png"}
    assert {*expected, "waterfall.png", "exclusions.csv", "report.html"} <= {file.name for file in folder.iterdir()}


def test_an_award_without_stored_reasons_is_explained_by_its_model(finished, tmp_path, capsys):
    from deltalake import DeltaTable

    lake = shutil.copytree(finished[0], tmp_path / "lake")
    row = table(lake, "award_scores").iloc[0]
    DeltaTable(lake / "award_scores").update({"reasons": "NULL"})
    main(["explain", row["award_id"], f"--lake={lake}", f"--out={tmp_path}/waterfall.png"])
    assert row["reasons"] in capsys.readouterr().out
    assert (tmp_path / "waterfall.png").read_bytes().startswith(b"\x89PNG")


def test_the_registered_model_scores_in_mlflow(finished):
    import mlflow

    mlflow.set_tracking_uri(f"sqlite:///{finished[0]}/mlflow.db")
    try:
        model = mlflow.pyfunc.load_model("models:/procrisk_cost_growth@champion")
    finally:
        mlflow.set_tracking_uri(None)
    found = model.predict(table(finished[0], "award_features"))
    np.testing.assert_allclose(found["risk_score"], table(finished[0], "award_scores")["risk_score"])


def test_new_awards_join_the_lake_and_get_the_registered_models_scores(spark, finished, tmp_path):
    lake = shutil.copytree(finished[0], tmp_path / "lake")
    (new := tmp_path / "new.csv").write_text("award_id,award_date,planned_value,pricing\nPO-1,2020-10-05,90000,T&M")
    outcome = procrisk.cost_growth(new, lake=lake, score_only=True, spark=spark)
    before, after = (table(each, "award_scores").set_index("award_id") for each in (finished[0], lake))
    assert after.loc["PO-1", ["split", "overrun", "model_version"]].tolist() == ["new", None, "1"]
    pd.testing.assert_series_equal(after["risk_score"].drop("PO-1"), before["risk_score"])
    assert (after["split"] == "train").sum() == (before["split"] == "train").sum()
    assert (outcome.figures, len(table(lake, "award_exclusions"))) == ([], len(table(finished[0], "award_exclusions")))
    assert str(aliases(lake)["procrisk_cost_growth"]["champion"]) == "1"


def test_ids_that_stand_for_several_awards_stop_the_job_and_nothing_is_lost(spark, finished, tmp_path):
    lake = shutil.copytree(finished[0], tmp_path / "lake")
    lines = [f"PO-{n // 2},2020-01-01,{20_000 + n}" for n in range(2_000)]
    (new := tmp_path / "lines.csv").write_text("\n".join(["award_id,award_date,planned_value", *lines]))
    with pytest.raises(ProcriskError, match="lines of one order"):
        procrisk.cost_growth(new, lake=lake, spark=spark)
    assert table(lake, "award_sources").equals(table(finished[0], "award_sources"))
    assert versions(lake)["award_scores"] == versions(finished[0])["award_scores"]


def test_too_few_awards_load_without_scores(spark, tmp_path):
    (file := tmp_path / "few.csv").write_text("award_id,award_date,planned_value,final_value\nA,2020-01-01,20000,30000")
    outcome = procrisk.cost_growth(file, lake=tmp_path / "lake", spark=spark)
    assert "No model was trained" in str(outcome)
    row = table(tmp_path / "lake", "award_scores").iloc[0]
    assert (row["overrun"], row["overrun_amount"], pd.isna(row["risk_score"])) == (True, 5_000, True)


def test_the_dhs_file_needs_no_configuration(spark, real_data, tmp_path):
    files = (
        real_data / "us" / name
        for name in ("dhs-fy2019-transactions.csv.gz", "SAM_Exclusions_Public_Extract_20049.ZIP")
    )
    outcome = procrisk.cost_growth(*files, tmp_path, spark=spark)
    scores = table(tmp_path, "award_scores")
    assert (len(scores), scores["overrun"].sum()) == (16_985, 866)
    assert "followed for 90 days" in str(outcome)
    assert measured(outcome, "x_pra") > 0.68 > measured(outcome, "baseline_checklist")
    assert len(table(tmp_path, "exclusions")) + len(table(tmp_path, "award_rejected_rows")) >= 9_999
