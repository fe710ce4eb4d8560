"""Finding the columns that all but give the label away."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.model_selection import StratifiedKFold

from procrisk.ensembles.learners import Matrix, Vector
from procrisk.units.features import Definition

_FEATURES_AT_ONCE = 200

Source = tuple[str, str | None]


def strength_of_columns(x: Matrix, y: NDArray[np.bool_], definitions: Sequence[Definition]) -> dict[Source, float]:
    """The best AUC that each table's column reaches alone: through one feature or, for a category, through all."""
    fills = np.array([definition.fill for definition in definitions], np.float32)
    # The gaps count too: an amount may be filled in only after the outcome.
    single = np.maximum(_strengths(x, y), _gap_strengths(x == fills, y))
    strength: dict[Source, float] = defaultdict(float)
    levels = defaultdict(list)
    for place, (definition, auc) in enumerate(zip(definitions, single, strict=True)):
        strength[definition[:2]] = max(strength[definition[:2]], auc)
        if definition.level is not None and definition.summary in (None, "mean"):
            levels[definition[:2]].append(place)
    for source, places in levels.items():
        strength[source] = max(strength[source], _of_all_levels(x[:, places], y))
    return dict(strength)


def _gap_strengths(is_gap: NDArray[np.bool_], y: NDArray[np.bool_]) -> Vector:
    return np.asarray(0.5 + np.abs(is_gap[y].mean(axis=0) - is_gap[~y].mean(axis=0)) / 2)


def _strengths(x: Matrix, y: NDArray[np.bool_]) -> Vector:
    starts = range(0, x.shape[1], _FEATURES_AT_ONCE)
    found = np.concatenate([[], *(aucs(x[:, start : start + _FEATURES_AT_ONCE], y) for start in starts)])
    return np.asarray(np.maximum(found, 1 - found))


def aucs(scores: Matrix | Vector, y: NDArray[np.bool_]) -> Vector:
    """One for each column."""
    positives = y.sum()
    return np.asarray((rankdata(scores, axis=0)[y].mean(axis=0) - (positives + 1) / 2) / (len(y) - positives))


def _of_all_levels(shares: Matrix, y: NDArray[np.bool_]) -> float:
    """Each unit gets its levels' rates among other units, since many small levels would fit any label."""
    shares = np.column_stack([shares, 1 - shares.sum(axis=1)])
    found = []
    for known, unseen in StratifiedKFold(5, shuffle=True, random_state=0).split(shares, y):
        rates = (y[known] @ shares[known] + y.mean()) / (shares[known].sum(axis=0) + 1)
        found.append(aucs(shares[unseen] @ rates, y[unseen]))
    return float(np.mean(found))
