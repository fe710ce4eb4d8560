import numpy as np
import pytest
from scipy.special import logit

from procrisk.ensembles.learners import Recipe, Sample, learner_named
from procrisk.ensembles.model import Ensemble, Feature
from procrisk.explanation.boosted import log_odds_contributions
from procrisk.explanation.shapley import shapley_weights


def test_values_equal_those_of_scoring_every_coalition_on_every_background_row():
    random = np.random.default_rng(0)
    x = np.column_stack([random.normal(size=(3_000, 4)), random.integers(0, 9, 3_000)]).astype(np.float32)
    y = x[:, 0] * x[:, 1] + x[:, 2] + x[:, 4] % 3 + random.normal(size=3_000) > 1
    x[::7, 0] = x[::11, 4] = np.nan
    recipe = Recipe("lightgbm", 30, parameters={"num_leaves": 15})
    members = [learner_named("lightgbm").fit(Sample(x, y, np.ones(3_000), [4]), recipe, seed) for seed in (0, 1)]
    model = Ensemble(recipe, [Feature(name) for name in "abcde"], [members], by_log_odds=True)
    rows, background = x[:15].copy(), x[100:130]
    # A gap where training had none, and a category that it never met.
    rows[1, 2], rows[2, 4] = np.nan, 40

    is_own = (np.arange(32)[:, None] >> np.arange(5)) & 1 == 1
    mixtures = np.where(is_own[:, None], rows[:, None, None], background).reshape(-1, 5)
    values = logit(model.raw_scores(mixtures, np.zeros(len(mixtures), int))).reshape(15, 32, 30).mean(axis=2)
    average, added = log_odds_contributions(model, rows, background)
    assert average == pytest.approx(values[0, 0])
    np.testing.assert_allclose(added, values @ shapley_weights(5).T, atol=1e-9)
