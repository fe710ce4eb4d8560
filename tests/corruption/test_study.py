import shutil
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest

import procrisk
from procrisk.ensembles.storage import load_ensemble
from tests.support import table

SETTINGS = procrisk.Settings(trees=10, members=3, variables="t_cont,rad,ending_week,procedure_type")


@pytest.fixture(scope="module")
def studied(spark, finished_run, tmp_path_factory):
    lake = shutil.copytree(finished_run[0], tmp_path_factory.mktemp("study") / "lake")
    return lake, procrisk.study(lake, settings=SETTINGS, spark=spark)


@pytest.mark.both_sparks
def test_descriptions_agree_with_pandas(studied):
    lake, study = studied
    rows = table(lake, "contract_features")[["ending_week", "t_cont", "rad"]]
    np.testing.assert_allclose(study.tables["statistics"][["mean", "sd"]], rows.agg(["mean", "std"]).T)
    sanctioned = rows[table(lake, "contract_scores")["sanctioned"]]
    np.testing.assert_allclose(study.tables["correlations"].loc["sanctioned"], sanctioned.corr())


def test_tables_and_plots_are_in_mlflow_and_agree_with_the_metrics(studied):
    lake, study = studied
    logged = {file.name for file in Path(unquote(study.artifact_uri.removeprefix("file://"))).iterdir()}
    assert {f"{name}.{kind}" for name in study.plots for kind in ("csv", "png")} < logged
    assert set(study.plots) == {"correlations", "roc", "threshold_sweep", "confusion", "importance", "elimination"}
    metrics = (
        table(lake, "metrics").query("model == 'random_forest' and level == 'contract'").set_index(["split", "metric"])
    )
    for split, name in (("paper_test", "paper's split"), ("paper_unseen_suppliers", "unseen suppliers")):
        curve = study.tables["roc"].loc[name]
        assert np.trapezoid(curve["model"], curve.index) == pytest.approx(metrics["value"][split, "auc"])
    assert study.tables["confusion"].iloc[0, 0] == pytest.approx(metrics["value"]["paper_test", "recall"])


def test_the_chosen_set_can_be_trained(spark, studied):
    lake, study = studied
    assert study.chosen_variables == list(study.tables["importance"].index[: len(study.chosen_variables)])
    procrisk.train(lake, settings=SETTINGS.overridden(preset="paper", variables=study.chosen_variables), spark=spark)
    [model] = [found for file in lake.rglob("ensemble.json") if (found := load_ensemble(file.parent)).by_vote]
    assert sorted(feature.name for feature in model.features) == sorted(study.chosen_variables)
