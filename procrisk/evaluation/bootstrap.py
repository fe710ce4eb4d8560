"""Intervals that resample whole groups, because a supplier's contracts share its label."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from procrisk.evaluation.measures import Array, Tiers, decision_measures, ranking_measures

_RESAMPLES = 500
_RESAMPLES_AT_ONCE = 50
# Negative groups are many, so they are resampled in blocks; sums over blocks vary as sums over groups do.
_NEGATIVE_BLOCKS = 2_000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Resampler:
    """Cases with `group`, `label`, `rows` (how many the case stands for) and `money`.

    Every measure comes as an array: the data as they are, then each resample. All rankings share the resamples.
    """

    def __init__(self, cases: pd.DataFrame, seed: int) -> None:
        self._is_positive = cases["label"].to_numpy(bool)
        self._rows = cases["rows"].to_numpy(float)
        self._money = cases["money"].to_numpy(float)
        groups, _ = pd.factorize(cases["group"], sort=True)
        random = np.random.default_rng(seed)
        shuffled = random.permutation(len(cases))[groups]
        self._blocks, blocks = pd.factorize(
            np.where(self._is_positive, -1 - groups, shuffled % _NEGATIVE_BLOCKS), sort=True
        )
        self._weights = np.vstack([np.ones(len(blocks)), random.poisson(1, (_RESAMPLES, len(blocks)))])

    def ranking(self, scores: Array) -> dict[str, Array]:
        parts = [ranking_measures(tiers) for tiers in self._resampled(self._tiers(scores))]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def decision(self, flagged: NDArray[np.bool_]) -> dict[str, Array]:
        positives, negatives, _ = map(
            np.vstack, zip(*self._resampled(np.where(flagged, 0, 1), least_tiers=2), strict=True)
        )
        return decision_measures(positives[:, 0], negatives[:, 0], positives[:, 1], negatives[:, 1])

    def _tiers(self, scores: Array) -> NDArray[np.int64]:
        """Number the ties from the top, joining neighbours that hold no positive: no measure tells those apart."""
        distinct, tie = np.unique(-scores, return_inverse=True)
        has_positive = np.bincount(tie, self._is_positive, len(distinct)) > 0
        starts_tier = has_positive[1:] | has_positive[:-1]
        return np.asarray(np.concatenate([[0], starts_tier.cumsum()])[tie], np.int64)

    def _resampled(self, tiers: NDArray[np.int64], least_tiers: int = 1) -> Iterator[Tiers]:
        shape = (self._weights.shape[1], max(least_tiers, tiers.max() + 1))
        amounts = (self._rows * self._is_positive, self._rows * ~self._is_positive, self._money * self._is_positive)
        tables = [sparse.csr_array((amount, (self._blocks, tiers)), shape) for amount in amounts]
        for table in tables:
            table.eliminate_zeros()
        for start in range(0, len(self._weights), _RESAMPLES_AT_ONCE):
            yield Tiers(*(self._weights[start : start + _RESAMPLES_AT_ONCE] @ table for table in tables))


def estimate(measured: Array) -> Estimate | None:
    """The value and its 95% interval, or None if the data leave the measure undefined."""
    if np.isnan(measured[0]):
        return None
    low, high = np.nanpercentile(measured[1:], [2.5, 97.5])
    return Estimate(float(measured[0]), float(low), float(high))
