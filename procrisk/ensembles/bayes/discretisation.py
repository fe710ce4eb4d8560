"""Cut points for one feature, chosen with the class in view. They agree with those of R's `discretization`."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from procrisk.ensembles.learners import Vector

# R adds this to each count.
_TRACE = 1e-4
# Scores that differ by less are a tie, which the lowest cut wins.
_ROUNDING = 1e-12


def mdlp_cuts(values: Vector, classes: NDArray[np.int64]) -> list[float]:
    """Fayyad and Irani's: split at the least entropy, for as long as the gain pays for describing the split."""
    cuts, below = _candidates(values, classes)
    chosen, spans = [], [(0, len(cuts) + 1)]
    while spans:
        start, end = spans.pop()
        whole, left = below[end] - below[start], below[start + 1 : end] - below[start]
        if not len(left):
            continue
        size, right = whole.sum(), whole - left
        remaining = (left.sum(axis=1) * _entropy(left) + right.sum(axis=1) * _entropy(right)) / size
        best = _first_best(-remaining)
        kinds = [np.count_nonzero(part) * _entropy(part) for part in (whole, left[best], right[best])]
        cost = np.log(size - 1) + np.log(3.0 ** np.count_nonzero(whole) - 2) - kinds[0] + kinds[1] + kinds[2]
        if _entropy(whole) - remaining[best] > cost / size:
            chosen.append(start + best)
            spans += [(start, start + best + 1), (start + best + 1, end)]
    return [float(cuts[place]) for place in sorted(chosen)]


def cacc_cuts(values: Vector, classes: NDArray[np.int64], most_intervals: int) -> list[float]:
    """Tsai, Lee and Yang's: add the cut that most raises chi-squared over log(intervals + 1), while that rises.

    Each class may have an interval of its own in any case.
    """
    cuts, below = _candidates(values, classes)
    totals, places = below[-1], np.arange(1, len(cuts) + 1)

    def association(counts: Vector) -> Vector:
        """An interval's part of chi-squared, as a share of all rows."""
        counts = counts + _TRACE
        expected = counts.sum(axis=-1, keepdims=True) * totals / totals.sum()
        return np.asarray(((counts - expected) ** 2 / expected).sum(axis=-1) / totals.sum())

    edges, best_so_far = np.array([0, len(cuts) + 1]), 0.0
    while len(places) and len(edges) <= most_intervals:
        interval = np.searchsorted(edges, places) - 1
        parts = association(np.diff(below[edges], axis=0))
        halves = association(below[places] - below[edges[interval]]) + association(
            below[edges[interval + 1]] - below[places]
        )
        scores = (parts.sum() - parts[interval] + halves) / np.log(len(edges) + 1)
        best = _first_best(scores)
        if scores[best] <= best_so_far and len(edges) > len(totals):
            break
        edges, places, best_so_far = np.union1d(edges, places[best]), np.delete(places, best), scores[best]
    return [float(cuts[edge - 1]) for edge in edges[1:-1]]


def _candidates(values: Vector, classes: NDArray[np.int64]) -> tuple[Vector, Vector]:
    """The midpoints of the distinct values, and each class's count below each edge, the two ends included."""
    distinct, places = np.unique(np.asarray(values, np.float64), return_inverse=True)
    width = classes.max() + 1
    counts = np.bincount((places + 1) * width + classes, minlength=(len(distinct) + 1) * width)
    return (distinct[1:] + distinct[:-1]) / 2, counts.reshape(-1, width).cumsum(axis=0).astype(float)


def _entropy(counts: Vector) -> Vector:
    return np.asarray(entr(counts / counts.sum(axis=-1, keepdims=True)).sum(axis=-1))


def _first_best(scores: Vector) -> int:
    return int((scores >= scores.max() - _ROUNDING).argmax())
