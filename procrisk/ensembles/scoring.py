"""Scoring rows on the executors, a batch at a time."""

from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from procrisk.ensembles.model import FOLD, Ensemble
from procrisk.ensembles.shipping import parcel_of

_ROWS_AT_ONCE = 100_000
_RESULTS = pa.schema([("risk_score", pa.float64()), ("probability", pa.float64()), (FOLD, pa.int32())])


def scored(rows: DataFrame, model: Ensemble, keep: list[str]) -> DataFrame:
    """The columns to keep, with those of `Ensemble.predict`."""
    inputs = [*model.inputs, *([FOLD] if FOLD in rows.columns else [])]
    parcel = parcel_of(model, rows.sparkSession)

    def score(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        opened = parcel.open()
        for batch in joined(batches, _ROWS_AT_ONCE):
            results = opened.predict(batch.select(inputs).to_pandas())
            arrays = [pa.array(results[field.name], field.type) for field in _RESULTS]
            yield pa.RecordBatch.from_arrays([*batch.select(keep).columns, *arrays], [*keep, *_RESULTS.names])

    schema = StructType([*(rows.schema[name] for name in keep), *from_arrow_schema(_RESULTS)])
    return rows.select(*dict.fromkeys([*keep, *inputs])).mapInArrow(score, schema)


def joined(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    """Larger batches than Spark's, since each one has to bring every tree in from memory."""
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= rows:
            yield pa.concat_batches(waiting)
            waiting = []
    if waiting:
        yield pa.concat_batches(waiting)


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
