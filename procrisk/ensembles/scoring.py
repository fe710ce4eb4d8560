"""Scoring rows on the executors, a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType, IntegerType, StructField, StructType

from procrisk.ensembles.learners import Vector
from procrisk.ensembles.model import FOLD, Ensemble, Scale
from procrisk.ensembles.sampling import WEIGHT
from procrisk.spark.expressions import draw

_REFERENCE_ROWS = 50_000
_SCALE_POINTS = 2_001


def scored(rows: DataFrame, model: Ensemble, keep: list[str]) -> DataFrame:
    """The columns to keep, with `risk_score` and the `fold` that gave it."""
    inputs = [*model.inputs, *([FOLD] if FOLD in rows.columns else [])]

    def score(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            features = batch.select(inputs).to_pandas()
            features[FOLD] = model.folds_of(features)
            results = [pa.array(model.predict(features)), pa.array(features[FOLD], pa.int32())]
            yield pa.RecordBatch.from_arrays([*batch.select(keep).columns, *results], [*keep, "risk_score", FOLD])

    added = [StructField("risk_score", DoubleType()), StructField(FOLD, IntegerType())]
    schema = StructType([*(rows.schema[name] for name in keep), *added])
    return rows.select(*dict.fromkeys([*keep, *inputs])).mapInArrow(score, schema)


def with_common_scale(model: Ensemble, rows: DataFrame, key: str, total_weight: float, seed: int) -> Ensemble:
    """Make each fold's score its quantile within that fold, judged on a weighted sample and without labels.

    Folds train on different positives, so their raw scores do not compare.
    """
    chance = F.least(F.col(WEIGHT) * (_REFERENCE_ROWS / total_weight), F.lit(1.0))
    sample = rows.where(draw(key, seed, "scale") < chance).withColumn(WEIGHT, F.col(WEIGHT) / chance)
    reference = pd.DataFrame(scored(sample, model, [WEIGHT]).toPandas()).sort_values(["risk_score", WEIGHT])
    by_fold = [reference[reference[FOLD] == fold] for fold in range(len(model.members))]
    return replace(
        model, scales=[quantile_scale(own["risk_score"].to_numpy(), own[WEIGHT].to_numpy()) for own in by_fold]
    )


def quantile_scale(scores: Vector, weights: Vector) -> Scale:
    """Map scores to their weighted mid-rank. The ends stay open, so that scores beyond the sample keep their order."""
    mass = pd.Series(weights).groupby(scores).sum()
    ranks = (mass.cumsum() - mass / 2) / mass.sum()
    ranks = ranks.iloc[np.unique(np.linspace(0, len(ranks) - 1, min(len(ranks), _SCALE_POINTS)).astype(int))]
    points = {0.0: 0.0, 1.0: 1.0, **ranks.to_dict()}
    return Scale(sorted(points), [points[raw] for raw in sorted(points)])


def with_recorded_folds(rows: DataFrame, model: Ensemble, aliases: DataFrame) -> DataFrame:
    """Add the `fold` that left a group out under any of its ids, since ids can change after training.

    Where groups of different folds have merged, that of a positive wins: its label is the one that could leak.
    """
    assert model.group is not None
    records = pd.DataFrame(
        [(alias, *record) for alias, record in model.trained_on.items()], columns=["alias", FOLD, "was_positive"]
    )
    recorded = rows.sparkSession.createDataFrame(records, f"alias string, {FOLD} int, was_positive boolean")
    is_own = F.col("alias") == F.col(model.group)
    preference = Window.partitionBy(model.group).orderBy(F.desc("was_positive"), is_own.desc(), "alias")
    folds = aliases.join(recorded, "alias", "inner").withColumn("place", F.row_number().over(preference))
    return rows.join(folds.where(F.col("place") == 1).select(model.group, FOLD), model.group, "left")
