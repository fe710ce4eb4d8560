"""The paper's four ways of dropping features, in its order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import Lasso, LassoCV, Ridge
from sklearn.model_selection import StratifiedKFold

from procrisk.ensembles.learners import Matrix, Vector

FOLDS = 10
_PERFECT, _HIGH = 1 - 1e-5, 0.7
# As multiples of the number of units.
_RIDGE_PENALTIES = np.logspace(-2, 2, 5)
_LASSO_PENALTIES, _LASSO_RANGE = 25, 1e-3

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
    correlations = np.abs(z.T @ z) / len(z)
    # Rounded, so that of two copies the first stays on any machine.
    with_class = np.abs((y - y.mean()).astype(np.float32) @ z / len(z)).round(6)
    distinct = uncorrelated(correlations, np.arange(len(varied)), _PERFECT)
    apart = uncorrelated(correlations, distinct[np.argsort(-with_class[distinct], kind="stable")], _HIGH)
    chosen = apart[adaptive_lasso(z[:, apart].astype(np.float64), y, seed)] if len(apart) else apart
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


def adaptive_lasso(z: Vector, y: NDArray[np.bool_], seed: int) -> Places:
    """Of standardised features. Both regressions are least squares, whose many fits take seconds and not minutes.

    The penalty is the largest within one standard error of the best.
    """
    folds, target = folds_of(y, seed), y.astype(float)
    scaled = z * np.abs(_ridge_coefficients(z, target, folds))
    largest = np.abs(scaled.T @ (target - target.mean())).max() / len(y)
    if not largest:
        return np.array([], np.intp)
    penalties = largest * np.geomspace(1, _LASSO_RANGE, _LASSO_PENALTIES)
    errors = LassoCV(alphas=penalties, cv=folds, precompute=True, tol=1e-3).fit(scaled, target).mse_path_
    means = errors.mean(axis=1)
    enough = means.min() + errors[means.argmin()].std(ddof=1) / np.sqrt(FOLDS)
    return np.flatnonzero(Lasso(penalties[(means <= enough).argmax()], precompute=True).fit(scaled, target).coef_)


def _ridge_coefficients(z: Vector, target: Vector, folds: Folds) -> Vector:
    def fitted(rows: Places | slice) -> Ridge:
        # One target for each penalty, so that all share the costly product of the features.
        penalties = _RIDGE_PENALTIES * len(target[rows])
        return Ridge(penalties, solver="cholesky").fit(z[rows], np.tile(target[rows, None], len(penalties)))

    errors = sum(
        ((fitted(known).predict(z[unseen]) - target[unseen, None]) ** 2).sum(axis=0) for known, unseen in folds
    )
    return np.asarray(fitted(slice(None)).coef_[np.argmin(errors)])
