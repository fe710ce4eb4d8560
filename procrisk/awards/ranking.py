"""Scoring and explaining awards on the executors."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from procrisk.awards.reasons import explain_awards
from procrisk.awards.signals import COLUMNS
from procrisk.awards.training import expected_overrun
from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.scoring import joined, scored
from procrisk.ensembles.shipping import parcel_of
from procrisk.lake.tables.awards import AWARD_SCORES
from procrisk.spark.plans import broadcast_if_few

# Of each fiscal year, whichever is more.
_EXPLAINED_SHARE, _ALWAYS_EXPLAINED = 0.1, 20_000
_SCORES = ("risk_score", "risk_percentile", "probability", "expected_overrun")
_REASONS = pa.schema(
    [("award_id", pa.string()), ("reasons", pa.string()), ("contributions", pa.map_(pa.string(), pa.float64()))]
)


def with_scores(awards: DataFrame, features: DataFrame, model: Ensemble | None) -> DataFrame:
    if model is None:
        return _with_nulls(awards, _SCORES)
    year = Window.partitionBy("fiscal_year").orderBy("risk_score")
    in_year = F.count("*").over(year.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing))
    standing = F.cume_dist().over(year)
    scores = scored(features, model, ["award_id", "fiscal_year"]).select(
        *("award_id", "risk_score", "probability"),
        (100 * standing).alias("risk_percentile"),
        ((1 - standing) * in_year < F.greatest(_EXPLAINED_SHARE * in_year, F.lit(_ALWAYS_EXPLAINED))).alias(
            "is_explained"
        ),
    )
    expected = expected_overrun(model, F.col("probability"), F.col("planned_value"))
    return awards.join(scores, "award_id", "inner").withColumn("expected_overrun", expected)


def with_reasons(awards: DataFrame, features: DataFrame, model: Ensemble | None) -> DataFrame:
    if model is None:
        return _with_nulls(awards, _REASONS.names[1:])
    parcel = parcel_of(model, awards.sparkSession)

    def explain(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in joined(batches, _ALWAYS_EXPLAINED):
            reasons, parts = zip(*explain_awards(parcel.open(), batch.to_pandas()), strict=True)
            maps = pa.array([list(each.items()) for each in parts], _REASONS.field("contributions").type)
            yield pa.RecordBatch.from_arrays([batch["award_id"], pa.array(reasons), maps], schema=_REASONS)

    ids = awards.where("is_explained").select("award_id")
    chosen = features.select("award_id", *COLUMNS).join(broadcast_if_few(ids, ids.count()), "award_id", "semi")
    return awards.join(chosen.mapInArrow(explain, from_arrow_schema(_REASONS)), "award_id", "left")


def _with_nulls(awards: DataFrame, names: Iterable[str]) -> DataFrame:
    return awards.withColumns({name: F.lit(None).cast(AWARD_SCORES.columns[name].type) for name in names})
