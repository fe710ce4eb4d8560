"""Rows from the driver. `createDataFrame` would start Python workers of their own for a list."""

import json
from collections.abc import Iterable, Mapping

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F


def literal_rows(spark: SparkSession, rows: Iterable[Mapping[str, object]], ddl: str) -> DataFrame:
    """A few thousand rows at most, of any type that JSON or `str` can spell."""
    text = json.dumps(list(rows), default=str)
    return spark.range(1, numPartitions=1).select(
        F.inline(F.from_json(F.lit(text), f"array<struct<{ddl}>>", {"mode": "FAILFAST"}))
    )


def rows_from_pandas(spark: SparkSession, rows: pd.DataFrame, ddl: str) -> DataFrame:
    """Any number of rows. They travel as JSON, since versions of Spark differ on maps and gaps from pandas."""
    plain = rows.astype(object).where(rows.notna(), None)
    texts = [json.dumps(row, ensure_ascii=False) for row in plain.to_dict("records")]
    lines = (
        spark.createDataFrame(pd.DataFrame({"line": texts}), "line string")
        if texts
        else spark.range(0).select(F.lit("").alias("line"))
    )
    return lines.select(F.inline(F.array(F.from_json("line", ddl, {"mode": "FAILFAST"}))))
