"""Random forests and extra trees: grown by scikit-learn, stored as eight-byte nodes, and walked by Numba.

A stored forest is little-endian: the number of trees and each one's root (uint32), then the nodes.
A node is a float32 and a uint32. For a split they hold the threshold, and the distance to the right child
(upper 24 bits) with the feature (lower 8); the left child is the next node. For a leaf, its value and 0.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from procrisk.ensembles.learners import Matrix, Recipe, Sample, Vector

_NODE = np.dtype([("value", "<f4"), ("link", "<u4")])
_FEATURE_BITS = 8
_FEATURE_MASK = 2**_FEATURE_BITS - 1
# Just below every count, amount and code. Far below, it would draw all of an extra tree's random splits to itself.
_MISSING = np.float32(-1)
# Labels are noisy, so a leaf averages over several rows, and over more in a larger sample.
_LEAF_ROWS, _LEAF_SHARE = 6, 0.015


class Forest:
    def __init__(self, fitted: bytes) -> None:
        trees = int.from_bytes(fitted[:4], "little")
        self._roots = np.frombuffer(fitted, "<u4", count=trees, offset=4)
        self._nodes = np.frombuffer(fitted, _NODE, offset=4 + 4 * trees)

    def predict(self, x: Matrix) -> Vector:
        return self._totals(x, until_decided=False) / len(self._roots)

    def vote(self, x: Matrix) -> NDArray[np.bool_]:
        return self._totals(x, until_decided=True) > len(self._roots) / 2

    def _totals(self, x: Matrix, until_decided: bool) -> Vector:
        totals: Vector = _walk(self._roots, self._nodes["value"], self._nodes["link"], _filled(x), until_decided)
        return totals


class ForestLearner:
    def fit(self, sample: Sample, recipe: Recipe, seed: int) -> bytes:
        from sklearn import ensemble  # Slow to import, and scoring does not need it.

        if sample.x.shape[1] > _FEATURE_MASK + 1:
            raise ValueError(f"A stored forest takes {_FEATURE_MASK + 1} features, not {sample.x.shape[1]}.")
        rows = len(sample.y)
        leaf_rows = 1 if recipe.unpruned else max(min(_LEAF_ROWS, rows // 5), round(_LEAF_SHARE * rows), 1)
        kind = ensemble.ExtraTreesClassifier if recipe.learner == "extra_trees" else ensemble.RandomForestClassifier
        forest = kind(recipe.trees, min_samples_leaf=leaf_rows, random_state=seed)
        forest.fit(_filled(sample.x), sample.y, sample_weight=sample.weight)
        trees = [_packed(estimator.tree_) for estimator in forest.estimators_]
        roots = np.cumsum([0, *map(len, trees[:-1])])
        return np.array([len(trees), *roots], "<u4").tobytes() + np.concatenate(trees).tobytes()

    def load(self, fitted: bytes) -> Forest:
        return Forest(fitted)


def _filled(x: Matrix) -> Matrix:
    return np.ascontiguousarray(np.where(np.isnan(x), _MISSING, x))


def _packed(tree: Any) -> NDArray[np.void]:
    is_leaf = tree.children_right < 0
    # Rounded down, a float32 threshold sends every float32 the same way as scikit-learn's float64 one.
    nearest = tree.threshold.astype(np.float32)
    threshold = np.where(nearest > tree.threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    distance = tree.children_right - np.arange(tree.node_count)
    nodes = np.empty(tree.node_count, _NODE)
    nodes["value"] = np.where(is_leaf, tree.value[:, 0, 1], threshold)
    nodes["link"] = np.where(is_leaf, 0, distance << _FEATURE_BITS | tree.feature)
    return nodes


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _walk(
    roots: NDArray[np.uint32], values: NDArray[np.float32], links: NDArray[np.uint32], x: Matrix, until_decided: bool
) -> Vector:
    """Sum each row's leaves, tree by tree. With `until_decided`, a row stops once its majority is certain."""
    totals = np.zeros(len(x))
    half = len(roots) / 2
    for tree in range(len(roots)):
        trees_left = len(roots) - tree
        for row in range(len(x)):
            if until_decided and (totals[row] > half or totals[row] + trees_left <= half):
                continue
            place = np.int64(roots[tree])
            while links[place]:
                link = np.int64(links[place])
                place += 1 if x[row, link & _FEATURE_MASK] <= values[place] else link >> _FEATURE_BITS
            totals[row] += values[place]
    return totals
