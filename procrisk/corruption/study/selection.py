"""Which variables matter: permutation importance and recursive elimination (the paper's Figure 6 and Table 6)."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.study.thresholds import threshold_sweep
from procrisk.ensembles.model import Ensemble, Feature, encode
from procrisk.ensembles.sampling import LABEL
from procrisk.ensembles.scoring import scored
from procrisk.ensembles.shipping import parcel_of
from procrisk.spark.expressions import draw

_ROWS_PER_CLASS = 5_000
_SHUFFLES = 3
_ACCURACIES = ["balanced_accuracy", "specificity", "recall"]


def calibration_sample(rows: DataFrame, seed: int) -> DataFrame:
    """Enough of each class to judge on. Rates within a class do not depend on the classes' sizes."""
    ordered = rows.where(F.col("split") == "calibration").withColumn("draw", draw("contract_id", seed, "study"))
    positives, negatives = (
        ordered.where(F.col(LABEL) == label).orderBy("draw").limit(_ROWS_PER_CLASS) for label in (True, False)
    )
    return positives.unionByName(negatives)


def permutation_importance(model: Ensemble, sample: DataFrame, seed: int) -> pd.Series:
    """The fall in each forest's balanced accuracy when one variable is shuffled, averaged; most important first."""
    names, parcel = [feature.name for feature in model.features], parcel_of(model, sample.sparkSession)

    def measure(rows: pd.DataFrame) -> pd.DataFrame:
        rows, model = rows.sort_values("draw"), parcel.open()
        x, y = encode(rows, model.features), rows[LABEL].to_numpy(bool)
        column, random = x[:, rows["place"].iloc[0]], np.random.default_rng(seed)

        def accuracy() -> float:
            is_right = np.mean([member.vote(x) == y for member in model.parsed_members()[0]], axis=0)
            return float(is_right[y].mean() + is_right[~y].mean()) / 2

        before, after = accuracy(), []
        for _ in range(_SHUFFLES):
            random.shuffle(column)
            after.append(accuracy())
        return pd.DataFrame({"variable": [names[rows["place"].iloc[0]]], "importance": [before - np.mean(after)]})

    places = F.explode(F.sequence(F.lit(0), F.lit(len(names) - 1)))
    tasks = sample.withColumn("place", places).repartition(len(names), "place").groupBy("place")
    found = pd.DataFrame(tasks.applyInPandas(measure, "variable string, importance double").toPandas())
    return found.sort_values(["importance", "variable"], ascending=[False, True]).set_index("variable")["importance"]


def eliminate(
    fit: Callable[[list[Feature]], Ensemble], model: Ensemble, sample: DataFrame, order: Sequence[str]
) -> pd.DataFrame:
    """Retrain without the least important variable, again and again. A row is the model of it and all above it."""
    stages = {}
    for count in range(len(order), 0, -1):
        if count < len(order):
            model = fit([feature for feature in model.features if feature.name in order[:count]])
        sweep = threshold_sweep(scored(sample, model, [LABEL]))
        stages[order[count - 1]] = sweep.loc[sweep["is_nearest_corner"], _ACCURACIES].iloc[0]
    return pd.DataFrame(stages).T.loc[list(order)].rename_axis("variable")


def best_set(stages: pd.DataFrame) -> list[str]:
    """The smallest set with the best balanced accuracy."""
    return list(stages.index[: stages["balanced_accuracy"].to_numpy().argmax() + 1])
