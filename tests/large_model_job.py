"""Submitted by test_cluster.py: scores with a model that is too large to travel inside a task."""

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession

from procrisk.ensembles.learners import Recipe, Sample, learner_named
from procrisk.ensembles.model import Ensemble, Feature
from procrisk.ensembles.scoring import scored
from procrisk.ensembles.shipping import INLINE_BYTES, spooled

random, recipe = np.random.default_rng(0), Recipe("random_forest", 100, unpruned=True)
noise = Sample(random.random((20_000, 1), np.float32), random.random(20_000) < 0.5, np.ones(20_000), [])
fitted = learner_named(recipe.learner).fit(noise, recipe, 0)
model = Ensemble(recipe, [Feature("x")], [spooled([fitted] * (INLINE_BYTES // len(fitted) + 1))])

rows = SparkSession.builder.getOrCreate().range(200, numPartitions=4).selectExpr("id / 200 AS x")
found = pd.DataFrame(scored(rows, model, ["x"]).toPandas())
np.testing.assert_array_equal(found["risk_score"], model.predict(found[["x"]])["risk_score"])
print("scores agree")
