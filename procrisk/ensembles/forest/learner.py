"""The forest learners. Both store their trees in the one format."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from procrisk.ensembles.forest import FEATURE_BITS, FEATURE_MASK, NODE
from procrisk.ensembles.forest.growing import grow_trees
from procrisk.ensembles.forest.walking import mean_of_leaves, safe_leads
from procrisk.ensembles.learners import Fitted, Matrix, Recipe, Sample, Vector

# Just below every count, amount and code. Far below, it would draw all of an extra tree's random splits to itself.
_MISSING = np.float32(-1)
# Labels are noisy, so a leaf averages over several rows, and over more in a larger sample.
_LEAF_ROWS, _LEAF_SHARE = 6, 0.015


class Forest:
    def __init__(self, fitted: Fitted) -> None:
        self._trees = int.from_bytes(fitted[:4], "little")
        self._roots = np.frombuffer(fitted, "<u4", count=self._trees, offset=4)
        self._values, self._links = (np.frombuffer(fitted, kind, offset=4 + 4 * self._trees) for kind in ("<f4", "<u4"))

    def predict(self, x: Matrix) -> Vector:
        return self._mean(x, np.full(self._trees, np.inf))

    def vote(self, x: Matrix) -> NDArray[np.bool_]:
        return self._mean(x, safe_leads(self._trees)) > 0.5

    def _mean(self, x: Matrix, leads: Vector) -> Vector:
        means: Vector = mean_of_leaves(self._roots, self._values, self._links, _filled(x), leads)
        return means


class ForestLearner:
    def fit(self, sample: Sample, recipe: Recipe, seed: int) -> bytes:
        rows, features = sample.x.shape
        if features > FEATURE_MASK + 1:
            raise ValueError(f"A stored forest takes {FEATURE_MASK + 1} features, not {features}.")
        leaf_rows = 1 if recipe.unpruned else max(min(_LEAF_ROWS, rows // 5), round(_LEAF_SHARE * rows), 1)
        grow = _extra_trees if recipe.learner == "extra_trees" else _bagged_trees
        return stored_forest(grow(sample, recipe.trees, leaf_rows, seed))

    def load(self, fitted: Fitted) -> Forest:
        return Forest(fitted)


def stored_forest(trees: list[NDArray[np.void]]) -> bytes:
    roots = np.cumsum([0, *map(len, trees[:-1])])
    return b"".join([np.array([len(trees), *roots], "<u4").tobytes(), *(tree.tobytes() for tree in trees)])


def _bagged_trees(sample: Sample, trees: int, leaf_rows: int, seed: int) -> list[NDArray[np.void]]:
    rows, features = sample.x.shape
    random = np.random.default_rng([seed, 1])
    draws = (np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in range(trees))
    return grow_trees(_filled(sample.x), sample.y, sample.weight, draws, math.isqrt(features), leaf_rows, seed)


def _extra_trees(sample: Sample, trees: int, leaf_rows: int, seed: int) -> list[NDArray[np.void]]:
    from sklearn.ensemble import ExtraTreesClassifier  # Slow to import, and scoring does not need it.

    forest = ExtraTreesClassifier(trees, min_samples_leaf=leaf_rows, random_state=seed)
    return [_packed(each.tree_) for each in forest.fit(_filled(sample.x), sample.y, sample.weight).estimators_]


def _filled(x: Matrix) -> Matrix:
    return np.ascontiguousarray(np.where(np.isnan(x), _MISSING, x) if np.isnan(x.sum()) else x)


def _packed(tree: Any) -> NDArray[np.void]:
    is_leaf = tree.children_right < 0
    # Rounded down, a float32 threshold sends every float32 the same way as scikit-learn's float64 one.
    nearest = tree.threshold.astype(np.float32)
    threshold = np.where(nearest > tree.threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    distance = tree.children_right - np.arange(tree.node_count)
    nodes = np.empty(tree.node_count, NODE)
    nodes["value"] = np.where(is_leaf, tree.value[:, 0, 1], threshold)
    nodes["link"] = np.where(is_leaf, 0, distance << FEATURE_BITS | tree.feature)
    return nodes
