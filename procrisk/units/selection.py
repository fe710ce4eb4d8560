"""The paper's four ways of dropping features, in its order."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from sklearn.linear_model import lasso_path
from sklearn.model_selection import StratifiedKFold

from procrisk.ensembles.learners import Matrix, Vector

FOLDS = 10
_PERFECT, _HIGH = 1 - 1e-5, 0.7
# As multiples of the number of units.
_RIDGE_PENALTIES = np.logspace(-2, 2, 5)
# As shares of the least one that leaves no feature.
_LASSO_PENALTIES = np.geomspace(1, 1e-3, 25)

Places = NDArray[np.intp]
Folds = list[tuple[Places, Places]]


class Selection(NamedTuple):
    """The features that are left, and how many were after each step."""

    features: Places
    left_after: dict[str, int]


def folds_of(y: NDArray[np.bool_], seed: int) -> Folds:
    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(y, y))


def select_features(x: Matrix, y: NDArray[np.bool_], seed: int) -> Selection:
    varied = np.flatnonzero((np.ptp(x[y], axis=0) > 0) & (np.ptp(x[~y], axis=0) > 0))
    z = x[:, varied]
    z -= z.mean(axis=0, dtype=np.float64).astype(np.float32)
    z /= np.sqrt(np.einsum("ij,ij->j", z, z, dtype=np.float64) / len(z)).astype(np.float32)
    correlations = np.abs(z.T @ z)
    correlations /= len(z)
    # Rounded, so that of two copies the first stays on any machine.
    with_class = np.abs((y - y.mean()).astype(np.float32) @ z / len(z)).round(6)
    distinct = uncorrelated(correlations, np.arange(len(varied)), _PERFECT)
    apart = uncorrelated(correlations, distinct[np.argsort(-with_class[distinct], kind="stable")], _HIGH)
    chosen = apart[adaptive_lasso(z[:, apart], y, seed)] if len(apart) else apart
    steps = {"Varied in both classes": varied, "No perfect correlation": distinct, "Correlation below 0.70": apart}
    return Selection(varied[chosen], {step: len(left) for step, left in (steps | {"Adaptive Lasso": chosen}).items()})


def uncorrelated(correlations: Matrix, order: Places, limit: float) -> Places:
    """Go through the features in order. Each that is still there drops those that correlate with it."""
    is_dropped, kept = np.zeros(len(correlations), bool), []
    for feature in order:
        if not is_dropped[feature]:
            kept.append(feature)
            is_dropped |= correlations[feature] >= limit
    return np.array(kept, np.intp)


def adaptive_lasso(z: Matrix, y: NDArray[np.bool_], seed: int) -> Places:
    """Of standardised features. Both regressions are least squares, whose many fits take seconds and not minutes.

    The lasso's penalty is the largest within one standard error of the best.
    """
    target, folds, product = y - y.mean(), folds_of(y, seed), z.T @ z

    def cross_validated(fit: Callable[[Matrix, Vector, Matrix], Vector]) -> tuple[Vector, Vector]:
        """The coefficients on all units, and each fold's mean squared error. Both have a column for each penalty."""
        errors = []
        for known, unseen in folds:
            # The product of the features is the costly part, and a fold's few units are quickly taken out of it.
            own = z[unseen]
            coefficients = fit(z[known], target[known], product - own.T @ own)
            errors.append(((own @ coefficients - target[unseen, None]) ** 2).mean(axis=0))
        return fit(z, target, product), np.array(errors)

    ridges, errors = cross_validated(_ridges)
    weights = np.abs(ridges[:, errors.mean(axis=0).argmin()], dtype=np.float64)
    if not (largest := np.abs(weights * (target @ z)).max() / len(y)):
        return np.array([], np.intp)
    lassos, errors = cross_validated(partial(_lassos, weights, largest * _LASSO_PENALTIES))
    means = errors.mean(axis=0)
    enough = means.min() + errors[:, means.argmin()].std(ddof=1) / np.sqrt(FOLDS)
    return np.flatnonzero(lassos[:, (means <= enough).argmax()])


def _ridges(z: Matrix, target: Vector, product: Matrix) -> Vector:
    identity, with_target = np.eye(len(product), dtype=np.float32), target.astype(np.float32) @ z
    factors = (cho_factor(product + float(len(z) * each) * identity, check_finite=False) for each in _RIDGE_PENALTIES)
    return np.column_stack([cho_solve(factor, with_target, check_finite=False) for factor in factors])


def _lassos(weights: Vector, penalties: Vector, z: Matrix, target: Vector, product: Matrix) -> Vector:
    scaled, gram = z * weights, product * np.outer(weights, weights)
    # scikit-learn's check would refuse a product that was computed in single precision.
    path = lasso_path(scaled, target, alphas=penalties, precompute=gram, Xy=target @ scaled, check_input=False)[1]
    return np.asarray(weights[:, None] * path)
