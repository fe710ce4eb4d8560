import numpy as np
import pandas as pd
from sklearn.linear_model import Lasso
from sklearn.metrics import roc_auc_score

from procrisk.units.comparison import compare, simplest_within_noise
from procrisk.units.features import Definition
from procrisk.units.leaks import strength_of_columns
from procrisk.units.publishing import band_of
from procrisk.units.selection import _lassos, select_features


def test_each_step_drops_what_it_is_for():
    random = np.random.default_rng(0)
    one, other, *noise = random.normal(size=(12, 2_000))
    y = one + other + random.normal(size=2_000) > 1
    only_in_one_class, near_copy = ~y * noise[0], one + 0.6 * random.normal(size=2_000)
    x = np.column_stack([near_copy, one, 3 - 2 * one, only_in_one_class, other, *noise]).astype(np.float32)
    selection = select_features(x, y, seed=0)
    assert list(selection.left_after.values()) == [14, 13, 12, 2]
    assert set(selection.features) == {1, 4}


def test_the_lasso_equals_scikit_learns_on_weighted_features():
    random = np.random.default_rng(0)
    z, weights = random.normal(size=(300, 8)).astype(np.float32), random.random(8)
    target = z[:, 0] - z[:, 1] + random.normal(size=300)
    expected = Lasso(0.02, fit_intercept=False).fit(z * weights, target).coef_ * weights
    np.testing.assert_allclose(_lassos(weights, np.array([0.02]), z, target, z.T @ z)[:, 0], expected, atol=1e-3)


def test_selection_inside_the_folds_finds_nothing_in_noise():
    """Selected ahead of the folds, a few of so many features would seem to predict any label."""
    random = np.random.default_rng(0)
    x, y = random.normal(size=(300, 400)).astype(np.float32), np.arange(300) < 100
    comparison = compare(x, y, seed=0)
    assert comparison.fold_aucs.mean().max() < 0.6
    assert abs(roc_auc_score(y, comparison.held_out) - 0.5) < 0.1


def test_the_simpler_model_wins_unless_the_other_is_clearly_better():
    simple = np.linspace(0.7, 0.8, 10)
    winners = [simplest_within_noise(pd.DataFrame({"simple": simple, "rich": simple + lead})) for lead in (0.005, 0.03)]
    assert winners == ["simple", "rich"]


def test_a_category_gives_the_label_away_even_if_no_one_level_does():
    random = np.random.default_rng(0)
    status, other = random.integers(0, 20, (2, 600))
    x = np.column_stack([np.eye(20)[status], np.eye(20)[other]]).astype(np.float32)
    definitions = [Definition("", column, str(level)) for column in ("status", "other") for level in range(20)]
    strength = strength_of_columns(x, status % 2 == 0, definitions)
    assert strength["", "status"] == 1
    assert strength["", "other"] < 0.6


def test_a_number_gives_the_label_away_by_its_gaps():
    y = np.arange(400) < 100
    recovered = np.where(y, np.linspace(0, 10, 400) % 2, 1)[:, None].astype(np.float32)
    assert strength_of_columns(recovered, y, [Definition("", "recovered", fill=1)])["", "recovered"] > 0.99


def test_a_band_holds_its_lower_end():
    bands = band_of(pd.Series([0, 0.1999, 0.2, 0.4, 0.6, 0.8, 1]))
    assert bands.tolist() == ["Very Low", "Very Low", "Low", "Medium", "High", "Very High", "Very High"]
