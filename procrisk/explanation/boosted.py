"""Exact Shapley values of boosted trees' log-odds, against a background of rows.

An "absent" feature takes each background row's value in turn. A leaf only asks which features on its path a row fails,
so each such pattern is worked out once, however many rows have it. LightGBM's own values take no background.
"""

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from procrisk.ensembles.boosting import BoostedTrees
from procrisk.ensembles.learners import Matrix, Vector
from procrisk.ensembles.model import Ensemble
from procrisk.explanation.shapley import shapley_weight

# A leaf's table has a row for each subset of its path's features.
_LONGEST_PATH = 16
_WEIGHTS = np.array(
    [[shapley_weight(a + b + 1, a) for b in range(_LONGEST_PATH + 1)] for a in range(_LONGEST_PATH + 1)]
)

Patterns = NDArray[np.uint16]


def log_odds_contributions(model: Ensemble, x: Matrix, background: Matrix) -> tuple[float, Vector]:
    """The background's mean log-odds, and what each feature adds to that for each row."""
    [members] = model.parsed_members()
    columns = np.ascontiguousarray(np.vstack([background, x]).T, np.float64)
    count, mean, added = len(background), 0.0, np.zeros((x.shape[1], len(x)))
    for member in members:
        assert isinstance(member, BoostedTrees)
        for root in member.trees:
            for value, path, failed in _leaves(root, columns, [], np.zeros(columns.shape[1], np.uint16)):
                mean += value * np.count_nonzero(failed[:count] == 0) / count
                _add_leaf(value, np.array(path, np.int64), failed[:count], failed[count:], _WEIGHTS, added)
    return mean / len(members), added.T / len(members)


def _leaves(
    node: dict[str, Any], columns: Vector, path: list[int], failed: Patterns
) -> Iterator[tuple[float, list[int], Patterns]]:
    """Each leaf's value, the features on its path, and a bit for each of those that leads a row elsewhere."""
    if "split_feature" not in node:
        yield float(node["leaf_value"]), path, failed
        return
    feature = node["split_feature"]
    path = path if feature in path else [*path, feature]
    bit = np.uint16(1 << path.index(feature))
    goes_left = _goes_left(node, columns[feature])
    yield from _leaves(node["left_child"], columns, path, failed | ~goes_left * bit)
    yield from _leaves(node["right_child"], columns, path, failed | goes_left * bit)


def _goes_left(node: dict[str, Any], values: Vector) -> NDArray[np.bool_]:
    if node["decision_type"] == "==":
        codes = np.nan_to_num(values, nan=-1).astype(np.int32)
        return np.isin(codes, list(map(int, node["threshold"].split("||"))), kind="table")
    # A feature that had no gap in training reads one as zero.
    gap_goes_left = node["default_left"] if node["missing_type"] == "NaN" else node["threshold"] >= 0
    return np.asarray(~(values > node["threshold"]) if gap_goes_left else values <= node["threshold"])


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _add_leaf(
    value: float, path: NDArray[np.int64], background: Patterns, rows: Patterns, weights: Vector, added: Vector
) -> None:
    """A mixture reaches the leaf if it has the row's value where the background row fails, and the reverse."""
    length = len(path)
    counts = np.bincount(background)
    others = np.flatnonzero(counts)
    is_met = np.zeros(1 << length, np.bool_)
    for own in rows:
        is_met[own] = True
    table = np.zeros((length, 1 << length))
    for own in np.flatnonzero(is_met):
        for other in others:
            if own & other:
                continue
            needed = barred = 0
            for place in range(length):
                needed += int(other >> place & 1)
                barred += int(own >> place & 1)
            stake = value * counts[other] / len(background)
            for place in range(length):
                if other >> place & 1:
                    table[place, own] += stake * weights[needed - 1, barred]
                elif own >> place & 1:
                    table[place, own] -= stake * weights[needed, barred - 1]
    for place in range(length):
        shares, sums = table[place], added[path[place]]
        for row in range(len(rows)):
            sums[row] += shares[rows[row]]
