"""From a method's scores to what auditors sort by: bands, and the scores of suppliers and buyers."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.spark.expressions import total

_MEDIUM_BAND_IN_BUDGETS = 10
_OF_THE_RISKIEST = ("probability", "fold")
_PARTIES = ("buyer_id", "buyer_name", "supplier_id", "supplier_name", "is_person")


def with_standing(units: DataFrame) -> DataFrame:
    """Add how many of the year's contracts score higher (`ahead`), the same (`tied`), and anything (`in_year`).

    A unit is a set of `contracts` with one score, so the default method has far fewer units to sort than contracts.
    """
    year = Window.partitionBy("year")
    down_to_here, tied, in_year = (
        F.sum("contracts").over(window)
        for window in (year.orderBy(F.desc("risk_score")), Window.partitionBy("year", "risk_score"), year)
    )
    return units.withColumns({"ahead": down_to_here - tied, "tied": tied, "in_year": in_year})


def with_bands(
    contracts_of: Callable[[Column], DataFrame],
    review_budget: float,
    threshold: float | None,
    keep: Callable[[DataFrame], DataFrame],
) -> DataFrame:
    """Every contract with its percentile, flag and band in its year. A threshold flags in place of the budget.

    `contracts_of` gives the contracts of the units that meet a condition, with the columns of `with_standing`.
    """

    def band(place: Column) -> Column:
        share_ahead = place / F.col("in_year")
        is_high = share_ahead < review_budget if threshold is None else F.col("risk_score") >= threshold
        is_medium = share_ahead < _MEDIUM_BAND_IN_BUDGETS * review_budget
        return F.when(is_high, "high").when(is_medium, "medium").otherwise("low")

    first, last = F.col("ahead"), F.col("ahead") + F.col("tied") - 1
    # The order within a tie matters only where a band ends.
    is_divided = band(first) != band(last)
    in_tie = Window.partitionBy("year", "risk_score").orderBy(F.desc("spending"), "contract_id")
    divided = keep(contracts_of(is_divided).withColumn("risk_band", band(first + F.row_number().over(in_tie) - 1)))
    banded = contracts_of(~is_divided).withColumn("risk_band", band(first)).unionByName(divided)
    return banded.withColumns(
        {
            "risk_percentile": 100 * (F.col("in_year") - first) / F.col("in_year"),
            "flagged": F.col("risk_band") == "high",
        }
    )


def dealings_in(contracts: DataFrame, *also: str) -> DataFrame:
    """The `contracts` and `spending` between each buyer and supplier, from which every wider total follows."""
    return contracts.groupBy(*_PARTIES, *also).agg(F.count("*").alias("contracts"), total("spending").alias("spending"))


def supplier_totals(dealings: DataFrame, *also: Column) -> DataFrame:
    return dealings.groupBy("supplier_id").agg(
        F.sum("contracts").alias("contracts"),
        total("spending").alias("spending"),
        F.size(F.collect_set("buyer_id")).alias("buyers"),
        F.min("is_person").alias("is_person"),
        *also,
    )


def scored_dealings(scores: DataFrame) -> DataFrame:
    return dealings_in(scores, "year", "risk_score", "flagged", "split", *_OF_THE_RISKIEST)


def supplier_scores(dealings: DataFrame) -> DataFrame:
    """A supplier scores as its riskiest contract."""
    riskiest = F.max(F.struct("risk_score", F.col("year").alias("riskiest_year"), *_OF_THE_RISKIEST))
    suppliers = supplier_totals(
        dealings, F.min("supplier_name").alias("supplier_name"), F.max("year").alias("last_year"), riskiest.alias("top")
    )
    return suppliers.select("*", "top.*").drop("top").withColumn("risk_rank", _rank("supplier_id"))


def buyer_scores(dealings: DataFrame) -> DataFrame:
    """A buyer scores as its average peso: the highest contract score would only rank buyers by size."""
    score, contracts = F.col("risk_score"), F.col("contracts")
    weighted_mean = F.try_divide(total(score * F.col("spending")), total("spending"))
    buyers = dealings.groupBy("buyer_id").agg(
        F.sum(contracts).alias("contracts"),
        total("spending").alias("spending"),
        F.sum(F.when(F.col("flagged"), contracts).otherwise(0)).alias("flagged_contracts"),
        F.coalesce(weighted_mean, total(score * contracts) / F.sum(contracts)).alias("risk_score"),
    )
    # Spark sorts to find the least of strings, so the rows are first made few.
    names = dealings.select("buyer_id", "buyer_name").distinct()
    named = buyers.join(names.groupBy("buyer_id").agg(F.min("buyer_name").alias("buyer_name")), "buyer_id", "inner")
    return named.withColumn("risk_rank", _rank("buyer_id"))


def with_reasons(scores: DataFrame, reasons: DataFrame | None, year: str) -> DataFrame:
    """Joined last, so that the long texts go through no shuffle."""
    if reasons is None:
        return scores.withColumns({"reasons": F.lit(None), "contributions": F.lit(None)})
    return scores.join(reasons.withColumnRenamed("year", year), ["supplier_id", year], "left")


def _rank(key: str) -> Column:
    return F.row_number().over(Window.partitionBy(F.lit(0)).orderBy(F.desc("risk_score"), F.desc("spending"), key))
