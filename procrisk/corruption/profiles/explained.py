"""Choosing the profiles that get reasons, and explaining them on the executors."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from procrisk.corruption.profiles.reasons import explain_profiles
from procrisk.ensembles.model import FOLD, Ensemble
from procrisk.ensembles.shipping import parcel_of
from procrisk.spark.plans import slow_tasks

# Whether a profile's contracts are near enough to the top to repeat its long reasons.
FOR_CONTRACTS = "for_contracts"
_EXPLAINED_SHARE = 0.1
_SCORE_BINS = 2_000
_RESULT = pa.schema(
    [
        ("supplier_id", pa.string()),
        ("year", pa.int32()),
        (FOR_CONTRACTS, pa.bool_()),
        ("reasons", pa.string()),
        ("contributions", pa.map_(pa.string(), pa.float64())),
    ]
)


def top_profiles(units: DataFrame, suppliers: DataFrame, review_budget: float) -> DataFrame:
    """The profiles behind the top tenth of suppliers, of all contracts and of each year's, and all flagged ones."""
    score_bin = F.floor(F.col("risk_score") * _SCORE_BINS) / _SCORE_BINS
    [[lowest]] = units.agg(F.percentile(score_bin, 1 - _EXPLAINED_SHARE, F.col("contracts"))).collect()
    is_top_of_year = F.col("ahead") <= max(_EXPLAINED_SHARE, review_budget) * F.col("in_year")
    behind_contracts = units.where(is_top_of_year | (F.col("risk_score") >= lowest))
    behind_suppliers = suppliers.where(F.col("risk_rank") - 1 <= _EXPLAINED_SHARE * suppliers.count())
    chosen = behind_contracts.select("supplier_id", "year", FOLD, F.lit(True).alias(FOR_CONTRACTS)).union(
        behind_suppliers.select("supplier_id", "riskiest_year", FOLD, F.lit(False))
    )
    return chosen.groupBy("supplier_id", "year", FOLD).agg(F.max(FOR_CONTRACTS).alias(FOR_CONTRACTS))


def explained(profiles: DataFrame, model: Ensemble) -> DataFrame:
    """`reasons` and `contributions` for each profile, as `top_profiles` marks it."""
    parcel = parcel_of(replace(model, trained_on={}), profiles.sparkSession)

    def explain(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            reasons, contributions = zip(*explain_profiles(parcel.open(), batch.to_pandas()), strict=True)
            maps = pa.array([list(each.items()) for each in contributions], _RESULT.field("contributions").type)
            yield pa.RecordBatch.from_arrays(
                [batch["supplier_id"], batch["year"], batch[FOR_CONTRACTS], pa.array(reasons), maps], schema=_RESULT
            )

    spread = profiles.repartition(slow_tasks(profiles.sparkSession), "supplier_id")
    return spread.mapInArrow(explain, from_arrow_schema(_RESULT))
