"""Trees in their stored form, and what they predict."""

import numpy as np
from numpy.typing import NDArray

from procrisk.ensembles.forest import FEATURE_BITS, NODE
from procrisk.ensembles.forest.sweeping import MOST_NODES, sum_of_leaves
from procrisk.ensembles.forest.walking import mean_of_leaves, safe_leads
from procrisk.ensembles.learners import Fitted, Matrix, Vector

# Just below every count, amount and code. Far below, it would draw all of an extra tree's random splits to itself.
_MISSING = np.float32(-1)


class Forest:
    def __init__(self, fitted: Fitted) -> None:
        self.trees = int.from_bytes(fitted[:4], "little")
        roots = np.frombuffer(fitted, "<u4", count=self.trees, offset=4)
        values, links = (np.frombuffer(fitted, kind, offset=4 + 4 * self.trees) for kind in ("<f4", "<u4"))
        self._nodes = roots, values, links
        self._is_small = len(values) // 2 <= MOST_NODES * self.trees

    def predict(self, x: Matrix) -> Vector:
        return self._mean(x, np.full(self.trees, np.inf))

    def vote(self, x: Matrix) -> NDArray[np.bool_]:
        return self._mean(x, safe_leads(self.trees)) > 0.5

    def _mean(self, x: Matrix, leads: Vector) -> Vector:
        if self._is_small:
            return np.asarray(sum_of_leaves(*self._nodes, filled(x)) / self.trees)
        return np.asarray(mean_of_leaves(*self._nodes, filled(x), leads))


def filled(x: Matrix) -> Matrix:
    return np.ascontiguousarray(np.where(np.isnan(x), _MISSING, x) if np.isnan(x.sum()) else x)


def packed_tree(features: NDArray[np.int64], values: Vector, right_children: NDArray[np.int64]) -> NDArray[np.void]:
    """From nodes in depth-first order. A leaf has a negative child, and its value where a split has its threshold."""
    is_leaf, nearest = right_children < 0, values.astype(np.float32)
    nodes = np.empty(len(values), NODE)
    # Rounded down, a float32 threshold sends every float32 the same way as a float64 one.
    nodes["value"] = np.where(~is_leaf & (nearest > values), np.nextafter(nearest, np.float32(-np.inf)), nearest)
    nodes["link"] = np.where(is_leaf, 0, (right_children - np.arange(len(values))) << FEATURE_BITS | features)
    return nodes


def stored_forest(trees: list[NDArray[np.void]]) -> bytes:
    roots = np.cumsum([0, *map(len, trees[:-1])])
    return b"".join([np.array([len(trees), *roots], "<u4").tobytes(), *(tree.tobytes() for tree in trees)])
