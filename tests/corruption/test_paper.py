import shutil

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

import procrisk
from procrisk.ensembles.storage import load_ensemble
from tests.support import aliases, table, versions

PAPER = procrisk.Settings(preset="paper", trees=15)
pytestmark = pytest.mark.both_sparks


@pytest.fixture(scope="module")
def paper_run(spark, simulated, finished_run, tmp_path_factory):
    """The paper preset, in a lake that already has production scores."""
    lake = shutil.copytree(finished_run[0], tmp_path_factory.mktemp("paper") / "lake")
    return lake, procrisk.run(simulated.contracts, simulated.sanctions, lake, settings=PAPER, spark=spark)


def test_production_scores_and_the_champion_are_untouched(paper_run, finished_run):
    lake, _ = paper_run
    for name in ("contract_features", "contract_scores", "supplier_scores", "buyer_scores"):
        assert versions(lake)[name] == versions(finished_run[0])[name]
    assert aliases(lake) == {**aliases(finished_run[0]), "procrisk_corruption_paper": {"paper": 1}}


def test_it_follows_the_paper(paper_run):
    lake, summary = paper_run
    scores = table(lake, "paper_contract_scores")
    for _, of_class in scores.groupby("sanctioned"):
        shares = of_class["split"].value_counts(normalize=True).to_dict()
        assert shares == pytest.approx({"train": 0.5, "calibration": 0.2, "test": 0.3}, abs=0.01)

    training, calibration, test = (scores[scores["split"] == split] for split in ("train", "calibration", "test"))
    forests = round((~training["sanctioned"]).sum() / training["sanctioned"].sum())
    [model] = [found for file in lake.rglob("ensemble.json") if (found := load_ensemble(file.parent)).by_vote]
    assert [len(members) for members in model.members] == [forests]
    np.testing.assert_allclose(scores["risk_score"] * forests, (scores["risk_score"] * forests).round(), atol=1e-9)

    false_rate, true_rate, thresholds = roc_curve(
        calibration["sanctioned"], calibration["risk_score"], drop_intermediate=False
    )
    assert scores["flagged"].equals(scores["risk_score"] >= thresholds[np.argmin(np.hypot(false_rate, 1 - true_rate))])
    [auc] = [f.value for f in summary.figures if f[:4] == ("random_forest", "paper_test", "contract", "auc")]
    assert auc == pytest.approx(roc_auc_score(test["sanctioned"], test["risk_score"]))
    assert "optimistic" in str(summary)


def test_only_its_features_are_in_ppp_dollars(paper_run):
    lake, _ = paper_run
    contracts = table(lake, "contracts")
    factors = contracts["year"].map({2019: 9.285, 2020: 9.380})
    np.testing.assert_allclose(table(lake, "paper_contract_features")["spending"], contracts["spending"] / factors)
    assert table(lake, "paper_contract_scores")["spending"].equals(contracts["spending"])


def test_it_will_not_replace_productions_contracts(spark, simulated, new_contracts, paper_run):
    with pytest.raises(procrisk.ProcriskError, match="other contracts or lists"):
        procrisk.run(new_contracts, simulated.sanctions, paper_run[0], settings=PAPER, spark=spark)
    assert versions(paper_run[0])["contracts"] == 0


def test_score_repeats_the_run(spark, paper_run):
    lake, _ = paper_run
    before = table(lake, "paper_contract_scores").drop(columns="run_id")
    procrisk.score(lake, settings=procrisk.Settings(preset="paper", seed=9), spark=spark)
    assert table(lake, "paper_contract_scores").drop(columns="run_id").equals(before)
