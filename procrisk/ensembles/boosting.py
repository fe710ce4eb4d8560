"""LightGBM members."""

from functools import cached_property
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from procrisk.ensembles.forest import FEATURE_MASK
from procrisk.ensembles.forest.stored import Forest, packed_tree, stored_forest
from procrisk.ensembles.learners import Fitted, Matrix, Recipe, Sample, Vector

# Small, slow-learning trees, since there are seldom more than a few hundred distinct positives.
PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.04,
    "num_leaves": 8,
    "feature_fraction": 0.5,
    "lambda_l2": 5.0,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
_LARGEST = float(np.finfo(np.float32).max)


def leaf_rows(sample_rows: int) -> int:
    """LightGBM's usual 20 rows a leaf would leave a small sample without a single split."""
    return int(np.clip(sample_rows // 20, 2, 20))


class BoostedTrees:
    def __init__(self, fitted: Fitted) -> None:
        self._booster = lightgbm.Booster(model_str=bytes(fitted).decode())
        self._forest = _as_forest(self._booster)

    def predict(self, x: Matrix) -> Vector:
        """LightGBM itself, which is many times slower, takes only what has a gap or a category.

        That is chosen by row, since the two differ in their last digits, and batches must not change a score.
        """
        margins, is_for_lightgbm = np.zeros(len(x)), np.ones(len(x), bool)
        if self._forest:
            margins = self._forest.predict(x) * self._forest.trees
            is_for_lightgbm = ~np.isfinite(np.einsum("ij->i", x))
        if is_for_lightgbm.any():
            margins[is_for_lightgbm] = self._booster.predict(x[is_for_lightgbm], raw_score=True, num_threads=1)
        return np.asarray(expit(margins))

    def vote(self, x: Matrix) -> NDArray[np.bool_]:
        return self.predict(x) > 0.5

    @cached_property
    def trees(self) -> list[dict[str, Any]]:
        """Each tree's root, as LightGBM describes it."""
        return [tree["tree_structure"] for tree in self._booster.dump_model()["tree_info"]]


def _as_forest(booster: lightgbm.Booster) -> Forest | None:
    """The same trees in the forests' format, which has no split on a category."""
    model = booster.dump_model()
    if len(model["feature_names"]) > FEATURE_MASK or any(each["values"] for each in model["feature_infos"].values()):
        return None
    trees = (_flattened(tree["tree_structure"], []) for tree in model["tree_info"])
    return Forest(stored_forest([packed_tree(*map(np.array, zip(*nodes, strict=True))) for nodes in trees]))


def _flattened(node: dict[str, Any], nodes: list[tuple[int, float, int]]) -> list[tuple[int, float, int]]:
    """Add a subtree's nodes, as `packed_tree` takes them."""
    place = len(nodes)
    nodes.append((0, node.get("leaf_value", 0.0), -1))
    if "split_feature" in node:
        # A split that only sets gaps apart has a threshold of 1e300.
        nodes[place] = (
            node["split_feature"],
            min(node["threshold"], _LARGEST),
            len(_flattened(node["left_child"], nodes)),
        )
        _flattened(node["right_child"], nodes)
    return nodes


class Boosting:
    def fit(self, sample: Sample, recipe: Recipe, seed: int) -> bytes:
        fewest = leaf_rows(len(sample.y))
        own = recipe.parameters or {"min_data_in_leaf": fewest, "min_data_per_group": fewest}

        def data(rows: NDArray[np.bool_] | slice) -> lightgbm.Dataset:
            x, y, weight = sample.x[rows], sample.y[rows], sample.weight[rows]
            return lightgbm.Dataset(x, y, weight=weight, categorical_feature=sample.categorical)

        held_out = sample.held_out
        learned, checks = (data(slice(None)), []) if held_out is None else (data(~held_out), [data(held_out)])
        booster = lightgbm.train({**PARAMETERS, **own, "seed": seed}, learned, recipe.trees, checks)
        return booster.model_to_string().encode()

    def load(self, fitted: Fitted) -> BoostedTrees:
        return BoostedTrees(fitted)
