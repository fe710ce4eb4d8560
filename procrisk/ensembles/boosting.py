"""LightGBM members."""

import lightgbm
import numpy as np
from numpy.typing import NDArray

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


def leaf_rows(sample_rows: int) -> int:
    """LightGBM's usual 20 rows a leaf would leave a small sample without a single split."""
    return int(np.clip(sample_rows // 20, 2, 20))


class BoostedTrees:
    def __init__(self, fitted: Fitted) -> None:
        self._booster = lightgbm.Booster(model_str=bytes(fitted).decode())

    def predict(self, x: Matrix) -> Vector:
        return np.asarray(self._booster.predict(x, num_threads=1), dtype=np.float64)

    def vote(self, x: Matrix) -> NDArray[np.bool_]:
        return self.predict(x) > 0.5


class Boosting:
    def fit(self, sample: Sample, recipe: Recipe, seed: int) -> bytes:
        fewest = leaf_rows(len(sample.y))
        parameters = {**PARAMETERS, "seed": seed, "min_data_in_leaf": fewest, "min_data_per_group": fewest}
        data = lightgbm.Dataset(sample.x, sample.y, weight=sample.weight, categorical_feature=sample.categorical)
        return lightgbm.train(parameters, data, num_boost_round=recipe.trees).model_to_string().encode()

    def load(self, fitted: Fitted) -> BoostedTrees:
        return BoostedTrees(fitted)
