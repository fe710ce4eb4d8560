"""Rows from the driver. `createDataFrame` would start Python workers of their own for a list."""

import json
from collections.abc import Iterable, Mapping

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F


def literal_rows(spark: SparkSession, rows: Iterable[Mapping[str, object]], ddl: str) -> DataFrame:
    """A few thousand rows at most, of any type that JSON or `str` can spell."""
    text = json.dumps(list(rows), default=str)
    return spark.range(1, numPartitions=1).select(
        F.inline(F.from_json(F.lit(text), f"array<struct<{ddl}>>", {"mode": "FAILFAST"}))
    )
