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


def with_scales_and_calibration(model: Ensemble, sample: pd.DataFrame) -> Ensemble:
    """The sample has whole groups. Its `weight` is the number of groups that one stands for, which restores the real
    prevalence, and `is_drawn` marks those that were drawn without regard to their label.
    """
    group, folds = model.group, len(model.members)
    assert group is not None
    rows = model.predict(sample).join(sample[[group, LABEL, WEIGHT, "is_drawn"]])
    model = replace(model, scales=_common_scales(rows[rows["is_drawn"]], group, folds))
    rows["risk_score"] = model.on_common_scale(rows["risk_score"].to_numpy(), rows[FOLD].to_numpy())
    return replace(model, calibrations=_calibrations(rows, group, folds))


def _common_scales(reference: pd.DataFrame, group: str, folds: int) -> list[Scale]:
    """Make each fold's score its quantile among that fold's reference rows, with each group weighing the same.

    Folds train on different positives, so their raw scores do not compare. No label is used.
    """
    rows = reference.assign(share=1 / reference.groupby(group)[FOLD].transform("size"))
    by_fold = [rows[rows[FOLD] == fold] for fold in range(folds)]
    return [quantile_scale(own["risk_score"].to_numpy(), own["share"].to_numpy()) for own in by_fold]


def quantile_scale(scores: Vector, weights: Vector) -> Scale:
    """Map scores to their weighted mid-rank. The ends stay open, so that scores beyond the sample keep their order."""
    mass = pd.Series(weights).groupby(scores).sum()
    ranks = (mass.cumsum() - mass / 2) / mass.sum()
    ranks = ranks.iloc[np.unique(np.linspace(0, len(ranks) - 1, min(len(ranks), _SCALE_POINTS)).astype(int))]
    points = {0.0: 0.0, 1.0: 1.0, **ranks.to_dict()}
    return Scale(sorted(points), [points[raw] for raw in sorted(points)])


def _calibrations(rows: pd.DataFrame, group: str, folds: int) -> list[Calibration]:
    """Fit each fold's probability on the other folds' groups, each at its highest score."""
    groups = rows.groupby(group).max()
    others = [groups[groups[FOLD] != fold] for fold in range(folds)]
    return [fit_calibration(*(rest[c].to_numpy(float) for c in ("risk_score", LABEL, WEIGHT))) for rest in others]


def fit_calibration(scores: Vector, labels: Vector, weights: Vector) -> Calibration:
    """Platt's method. The slope stays at zero or above, so that the probability never reverses the ranking."""
    x = np.column_stack([log_odds(scores), np.ones(len(scores))])

    def loss_and_gradient(line: Vector) -> tuple[float, Vector]:
        z = x @ line
        return float(weights @ -log_expit(np.where(labels > 0, z, -z))), x.T @ (weights * (expit(z) - labels))

    best = minimize(loss_and_gradient, [0.0, 0.0], jac=True, bounds=[(0, None), (None, None)])
    # Rounded, since the last digits of a matrix product depend on the number of threads.
    return Calibration(*(round(float(value), 5) for value in best.x))
