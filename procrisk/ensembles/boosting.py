"""LightGBM members."""

import lightgbm
import numpy as np
from numpy.typing import NDArray

from procrisk.ensembles.learners import Matrix, Recipe, Sample, Vector

# Small, slow-learning trees, since there are seldom more than a few hundred distinct positives.
_PARAMETERS = {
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


class BoostedTrees:
    def __init__(self, fitted: bytes) -> None:
        self._booster = lightgbm.Booster(model_str=fitted.decode())

    def predict(self, x: Matrix) -> Vector:
        return np.asarray(self._booster.predict(x, num_threads=1), dtype=np.float64)

    def vote(self, x: Matrix) -> NDArray[np.bool_]:
        return self.predict(x) > 0.5


class Boosting:
    def fit(self, sample: Sample, recipe: Recipe, seed: int) -> bytes:
        # LightGBM's usual 20 rows a leaf would leave a small sample without a single split.
        leaf_rows = int(np.clip(len(sample.y) // 20, 2, 20))
        parameters = {**_PARAMETERS, "seed": seed, "min_data_in_leaf": leaf_rows, "min_data_per_group": leaf_rows}
        data = lightgbm.Dataset(sample.x, sample.y, weight=sample.weight, categorical_feature=sample.categorical)
        return lightgbm.train(parameters, data, num_boost_round=recipe.trees).model_to_string().encode()

    def load(self, fitted: bytes) -> BoostedTrees:
        return BoostedTrees(fitted)
