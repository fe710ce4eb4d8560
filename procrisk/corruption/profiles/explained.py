"""Choosing the profiles that get reasons, and explaining them on the executors."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from procrisk.corruption.profiles.reasons import explain_profiles
from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.shipping import parcel_of

_EXPLAINED_SHARE = 0.1
_SCORE_BINS = 2_000
_RESULT = pa.schema(
    [
        ("supplier_id", pa.string()),
        ("year", pa.int32()),
        ("reasons", pa.string()),
        ("contributions", pa.map_(pa.string(), pa.float64())),
    ]
)
# Explaining is slow for its few bytes, which Spark would otherwise give to one task.
_TASKS = 8


def reasons_for_the_top(scored: DataFrame, model: Ensemble, review_budget: float) -> DataFrame:
    """Explain the profiles behind the top tenth of suppliers or of any year's contracts, and all flagged ones."""
    is_riskiest = F.col("risk_score") == F.max("risk_score").over(Window.partitionBy("supplier_id"))
    marked = scored.withColumn("is_riskiest", is_riskiest)
    bins = pd.DataFrame(
        marked.groupBy("year", (F.floor(F.col("risk_score") * _SCORE_BINS) / _SCORE_BINS).alias("floor"))
        .agg(F.sum("contracts_that_year").alias("contracts"), F.count_if("is_riskiest").alias("profiles"))
        .toPandas()
    )
    share = max(_EXPLAINED_SHARE, review_budget)
    lowest_contract = min(
        _cutoff(year, "contracts", share * year["contracts"].sum()) for _, year in bins.groupby("year")
    )
    # A supplier whose years tie counts more than once, so the count to reach is raised by the surplus.
    suppliers = scored.select("supplier_id").distinct().count()
    lowest_supplier = _cutoff(bins, "profiles", _EXPLAINED_SHARE * suppliers + bins["profiles"].sum() - suppliers)
    score = F.col("risk_score")
    chosen = marked.where((score >= lowest_contract) | (F.col("is_riskiest") & (score >= lowest_supplier)))

    parcel = parcel_of(replace(model, trained_on={}), scored.sparkSession)

    def explain(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            reasons, contributions = zip(*explain_profiles(parcel.open(), batch.to_pandas()), strict=True)
            maps = pa.array([list(each.items()) for each in contributions], _RESULT.field("contributions").type)
            yield pa.RecordBatch.from_arrays(
                [batch["supplier_id"], batch["year"], pa.array(reasons), maps], schema=_RESULT
            )

    return chosen.repartition(_TASKS, "supplier_id").mapInArrow(explain, from_arrow_schema(_RESULT))


def _cutoff(bins: pd.DataFrame, count: str, wanted: float) -> float:
    """A score low enough that more than `wanted` are at or above it."""
    from_top = bins.groupby("floor")[count].sum().sort_index(ascending=False).cumsum()
    return float(max(from_top.index[from_top > wanted], default=0.0))
