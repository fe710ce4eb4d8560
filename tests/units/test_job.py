import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import procrisk
from procrisk.cli.main import main
from procrisk.lake.tables import tables_in
from procrisk.lake.tables import units as unit_tables
from procrisk.units.simulation import PLANTED
from tests.support import table


@pytest.fixture(scope="module")
def finished(spark, tmp_path_factory):
    config = procrisk.simulate_units(2_000, tmp_path_factory.mktemp("units")).config
    settings = procrisk.load_settings(config, ["unit_risk.ignore=career"])
    lake = tmp_path_factory.mktemp("lake")
    return lake, procrisk.unit_risk(lake=lake, settings=settings, spark=spark), settings


@pytest.mark.both_sparks
def test_planted_factors_become_rules_and_the_figures_describe_the_scores(finished):
    lake, outcome, _ = finished
    for expected in tables_in(unit_tables):
        assert list(table(lake, expected.name).columns) == list(expected.columns)
    features = " ".join(table(lake, "unit_rules")["feature"])
    assert sum(factor in features for factor in PLANTED) >= 5
    scores = table(lake, "unit_scores")
    test = scores[scores["split"] == "test"]
    assert (len(test), test["label"].sum(), scores["label"].sum()) == (400, 50, 251)
    measured = table(lake, "metrics").query("split == 'test' and metric == 'auc'").set_index("model")["value"]
    assert measured.drop(["chance", "baseline_lightgbm"]).item() == pytest.approx(
        roc_auc_score(test["label"], test["risk_score"])
    )
    assert "SIMULATED" in str(outcome)


def test_a_score_is_the_base_rate_times_its_rules_ratios(finished):
    scores, ratios = (
        table(finished[0], "unit_scores"),
        table(finished[0], "unit_rules").set_index("rule")["likelihood_ratio"],
    )
    np.testing.assert_allclose(
        expit([sum(dict(parts).values()) for parts in scores["contributions"]]), scores["risk_score"]
    )
    riskiest = scores.loc[scores["risk_score"].idxmax()]
    rule, added = max(riskiest["contributions"], key=lambda part: part[1])
    assert riskiest["reasons"].startswith(rule[0].upper() + rule[1:])
    assert np.exp(added) == pytest.approx(ratios[rule])
    assert procrisk.explain(riskiest["unit_id"], finished[0]).reasons == riskiest["reasons"]


def test_agencies_have_their_mean_and_maximum(finished):
    expected = table(finished[0], "unit_scores").groupby("agency")["risk_score"].agg(["mean", "max"])
    np.testing.assert_allclose(table(finished[0], "unit_agencies")[["mean_risk", "max_risk"]], expected, atol=1e-6)


def test_the_registered_model_scores_in_mlflow(finished):
    import mlflow

    mlflow.set_tracking_uri(f"sqlite:///{finished[0]}/mlflow.db")
    try:
        model = mlflow.pyfunc.load_model("models:/procrisk_unit_risk@champion")
    finally:
        mlflow.set_tracking_uri(None)
    scores = table(finished[0], "unit_scores")
    np.testing.assert_allclose(
        model.predict(pd.DataFrame(map(dict, scores["features"])))["risk_score"], scores["risk_score"]
    )


def test_new_units_join_the_old_ones_and_an_old_one_scores_as_before(spark, finished, tmp_path):
    lake, settings = shutil.copytree(finished[0], tmp_path / "lake"), finished[2]
    units = pd.read_csv(settings.units[0])[:3].assign(unit_id=["0", "1", "brand new"])
    units.iloc[:, ::-1].rename(columns=str.upper).to_csv(tmp_path / "new.csv", index=False)
    procrisk.unit_risk(tmp_path / "new.csv", lake=lake, score_only=True, settings=settings, spark=spark)
    before, after = (
        table(each, "unit_scores").set_index("unit_id")[["risk_score", "split"]] for each in (finished[0], lake)
    )
    pd.testing.assert_frame_equal(after.drop("brand new"), before)
    assert after["split"]["brand new"] == "new"


def test_the_lakes_buyers_are_units_and_a_list_names_the_positive_ones(spark, lake_copy, tmp_path):
    buyers = table(lake_copy, "buyer_scores")
    listed = buyers.nlargest(len(buyers) // 2, "contracts")
    (tmp_path / "list.csv").write_text(listed["buyer_name"].str.lower().rename("Buyer").to_csv(index=False))
    outcome = procrisk.unit_risk(lake=lake_copy, label_list=tmp_path / "list.csv", spark=spark)
    scores = table(lake_copy, "unit_scores")
    assert (len(scores), set(scores["unit_id"][scores["label"]])) == (len(buyers), set(listed["buyer_id"]))
    assert "giveaway" in outcome.report["left_out"].table.set_index("Column")["It is"]["contracts"]


def test_random_labels_give_no_rules_and_put_no_unit_at_risk(spark, tmp_path):
    random = np.random.default_rng(0)
    pd.DataFrame(random.normal(size=(500, 60)).round(2)).add_prefix("x").assign(bad=np.arange(500) < 80).to_parquet(
        tmp_path / "u.parquet"
    )
    outcome = procrisk.unit_risk(tmp_path / "u.parquet", "bad", tmp_path / "lake", spark=spark)
    assert (outcome.model_uri, len(table(tmp_path / "lake", "unit_rules"))) == (None, 0)
    np.testing.assert_allclose(table(tmp_path / "lake", "unit_scores")["risk_score"], 0.16)


def test_the_real_agreements_run_and_their_giveaway_is_named(spark, real_data, tmp_path, capsys):
    units = real_data / "brazil/agreement-failures.tsv.gz"
    main(["unit-risk", f"--units={units}", "--label=INSUCESSO", "--agency=COD_ORGAO", f"--lake={tmp_path}"])
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines() if line.strip()}
    assert "giveaway" in lines["PRINCIPAL_FORNECEDOR"]
    assert "identifier" in lines["IDENTIF_PROPONENTE"]
    assert (len(table(tmp_path, "unit_scores")), len(table(tmp_path, "unit_agencies"))) == (1_972, 43)
