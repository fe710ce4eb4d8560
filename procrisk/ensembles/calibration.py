"""Putting the folds on one scale, and turning scores into probabilities. Both work on a bounded sample."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from procrisk.ensembles.learners import Vector
from procrisk.ensembles.model import FOLD, Calibration, Ensemble, Scale, log_odds
from procrisk.ensembles.sampling import LABEL, WEIGHT

_SCALE_POINTS = 2_001


def with_common_scale(model: Ensemble, reference: pd.DataFrame) -> Ensemble:
    """Make each fold's score its weighted quantile among that fold's reference rows. No label is used.

    Folds train on different positives, so their raw scores do not compare.
    """
    raw = model.predict(reference).assign(weight=reference[WEIGHT])
    by_fold = [raw[raw[FOLD] == fold] for fold in range(len(model.members))]
    return replace(
        model, scales=[quantile_scale(own["risk_score"].to_numpy(), own["weight"].to_numpy()) for own in by_fold]
    )


def quantile_scale(scores: Vector, weights: Vector) -> Scale:
    """Map scores to their weighted mid-rank. The ends stay open, so that scores beyond the sample keep their order."""
    mass = pd.Series(weights).groupby(scores).sum()
    ranks = (mass.cumsum() - mass / 2) / mass.sum()
    ranks = ranks.iloc[np.unique(np.linspace(0, len(ranks) - 1, min(len(ranks), _SCALE_POINTS)).astype(int))]
    points = {0.0: 0.0, 1.0: 1.0, **ranks.to_dict()}
    return Scale(sorted(points), [points[raw] for raw in sorted(points)])


def with_calibration(model: Ensemble, sample: pd.DataFrame) -> Ensemble:
    """Fit each fold's probability on the other folds' groups, each at its highest score.

    A row's weight is the number of groups that its group stands for, which restores the real prevalence.
    """
    scored = model.predict(sample).join(sample[[model.group, LABEL, WEIGHT]])
    groups = scored.groupby(model.group).max()
    others = [groups[groups[FOLD] != fold] for fold in range(len(model.members))]
    return replace(
        model,
        calibrations=[
            fit_calibration(*(rest[c].to_numpy(float) for c in ("risk_score", LABEL, WEIGHT))) for rest in others
        ],
    )


def fit_calibration(scores: Vector, labels: Vector, weights: Vector) -> Calibration:
    """Platt's method. The slope stays at zero or above, so that the probability never reverses the ranking."""
    x = np.column_stack([log_odds(scores), np.ones(len(scores))])

    def loss_and_gradient(line: Vector) -> tuple[float, Vector]:
        z = x @ line
        return float(weights @ -log_expit(np.where(labels > 0, z, -z))), x.T @ (weights * (expit(z) - labels))

    best = minimize(loss_and_gradient, [0.0, 0.0], jac=True, bounds=[(0, None), (None, None)])
    # Rounded, since the last digits of a matrix product depend on the number of threads.
    return Calibration(*(round(float(value), 5) for value in best.x))
