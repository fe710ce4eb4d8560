import json

import numpy as np
import pandas as pd
import pytest

from procrisk import ProcriskError
from procrisk.ensembles.calibration import fit_calibration, quantile_scale
from procrisk.ensembles.fitting import balanced_sample
from procrisk.ensembles.learners import Recipe, Sample, learner_named
from procrisk.ensembles.model import Ensemble, Feature, Scale, TrainedOn, encode
from procrisk.ensembles.storage import load_ensemble, save_ensemble

RECIPE = Recipe("random_forest", 5, unpruned=True)


def member(high_is_positive):
    x = np.arange(40, dtype=np.float32)[:, None]
    return learner_named("random_forest").fit(
        Sample(x, (x[:, 0] >= 20) == high_is_positive, np.ones(40), []), RECIPE, 0
    )


@pytest.fixture(scope="module")
def model():
    trained_on = {"a": TrainedOn(0, True), "b": TrainedOn(1, False)}
    scales = [Scale([0, 1], [0, 0.8]), Scale([0, 1], [0.1, 1])]
    return Ensemble(RECIPE, [Feature("x")], [[member(True)], [member(False)]], False, "group", trained_on, scales)


def test_a_group_meets_only_its_own_folds_members_and_scale(model):
    assert model.predict(pd.DataFrame({"x": [39, 39], "group": ["a", "b"]}))["risk_score"].tolist() == [0.8, 0.1]


def test_a_given_fold_overrides_the_recorded_one(model):
    assert model.predict(pd.DataFrame({"x": [39, 39], "group": ["a", "a"], "fold": [1, None]}))[
        "risk_score"
    ].tolist() == [0.1, 0.8]


def test_the_paper_scores_by_share_of_votes():
    voters = Ensemble(RECIPE, [Feature("x")], [[member(True)] * 3 + [member(False)]], by_vote=True)
    assert voters.predict(pd.DataFrame({"x": [39, 0]}))["risk_score"].tolist() == [0.75, 0.25]


def test_a_saved_model_comes_back_whole_and_a_newer_format_is_refused(model, tmp_path):
    save_ensemble(model, tmp_path / "model")
    assert load_ensemble(tmp_path / "model") == model
    (tmp_path / "model/ensemble.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ProcriskError, match="newer procrisk"):
        load_ensemble(tmp_path / "model")


def test_an_unknown_category_is_missing():
    x = encode(
        pd.DataFrame({"kind": ["b", "new", None], "n": [1, None, 3]}), [Feature("kind", ["a", "b"]), Feature("n")]
    )
    np.testing.assert_array_equal(x, [[1, 1], [np.nan, np.nan], [np.nan, 3]])


def test_a_scale_gives_weighted_mid_ranks():
    assert quantile_scale(np.array([0.2, 0.2, 0.6]), np.array([1, 2, 1])) == ([0, 0.2, 0.6, 1], [0, 0.375, 0.875, 1])


def test_a_gap_takes_the_typical_value_before_the_logarithm():
    x = encode(pd.DataFrame({"n": [None, 0]}), [Feature("n", log_offset=1, typical=np.e - 1)])
    np.testing.assert_allclose(x, [[1], [0]])


def test_calibration_recovers_the_prevalence_from_weights_and_never_reverses():
    random = np.random.default_rng(0)
    scores = random.random(40_000)
    labels = random.random(40_000) < 1 / (1 + np.exp(-0.7 * np.log(scores / (1 - scores)) + 3))
    kept = labels | (random.random(40_000) < 0.1)
    assert fit_calibration(scores[kept], labels[kept], np.where(labels, 1, 10)[kept]) == pytest.approx(
        (0.7, -3), abs=0.1
    )
    assert fit_calibration(1 - scores, labels, np.ones(40_000)).slope == 0


def test_a_short_class_trims_the_other():
    rows = pd.DataFrame({"x": [1, 2, 3], "label": [True, True, False], "draw": [0.9, 0.1, 0.5], "weight": [1, 4, 0.5]})
    sample = balanced_sample(rows, [Feature("x")])
    assert (sample.x.ravel().tolist(), sample.y.tolist(), sample.weight.tolist()) == ([2, 3], [True, False], [1, 1])
