"""The forest learners. Both store their trees in the one format."""

import math

import numpy as np
from numpy.typing import NDArray

from procrisk.ensembles.forest import FEATURE_MASK
from procrisk.ensembles.forest.growing import grow_trees
from procrisk.ensembles.forest.stored import Forest, filled, packed_tree, stored_forest
from procrisk.ensembles.learners import Fitted, Recipe, Sample

# Labels are noisy, so a leaf averages over several rows, and over more in a larger sample.
_LEAF_ROWS, _LEAF_SHARE = 6, 0.015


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


def _bagged_trees(sample: Sample, trees: int, leaf_rows: int, seed: int) -> list[NDArray[np.void]]:
    rows, features = sample.x.shape
    random = np.random.default_rng([seed, 1])
    draws = (np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in range(trees))
    return grow_trees(filled(sample.x), sample.y, sample.weight, draws, math.isqrt(features), leaf_rows, seed)


def _extra_trees(sample: Sample, trees: int, leaf_rows: int, seed: int) -> list[NDArray[np.void]]:
    from sklearn.ensemble import ExtraTreesClassifier  # Slow to import, and scoring does not need it.

    forest = ExtraTreesClassifier(trees, min_samples_leaf=leaf_rows, random_state=seed)
    trees_grown = (each.tree_ for each in forest.fit(filled(sample.x), sample.y, sample.weight).estimators_)
    return [
        packed_tree(
            tree.feature, np.where(tree.children_right < 0, tree.value[:, 0, 1], tree.threshold), tree.children_right
        )
        for tree in trees_grown
    ]
