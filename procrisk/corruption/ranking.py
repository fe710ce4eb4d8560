"""From raw contract scores to what auditors sort by: bands, and the scores of suppliers and buyers."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.spark.expressions import exact, total

_MEDIUM_BAND_IN_BUDGETS = 10
_OF_THE_RISKIEST = ("probability", "fold")


def with_bands(scores: DataFrame, review_budget: float, threshold: float | None) -> DataFrame:
    """Add the percentile, flag and band within each year. A threshold, if given, flags in place of the budget."""
    year = Window.partitionBy("year")
    queue = year.orderBy(F.desc("risk_score"), F.desc("spending"), "contract_id")
    contracts = F.count("*").over(year)
    share_ahead = (F.row_number().over(queue) - 1) / contracts
    scoring_higher = F.rank().over(year.orderBy(F.desc("risk_score"))) - 1
    flagged = share_ahead < review_budget if threshold is None else F.col("risk_score") >= threshold
    is_medium = share_ahead < _MEDIUM_BAND_IN_BUDGETS * review_budget
    return scores.withColumns(
        {
            "risk_percentile": 100 * (contracts - scoring_higher) / contracts,
            "flagged": flagged,
            "risk_band": F.when(flagged, "high").when(is_medium, "medium").otherwise("low"),
        }
    )


def supplier_scores(scores: DataFrame) -> DataFrame:
    """A supplier scores as its riskiest contract."""
    suppliers = scores.groupBy("supplier_id").agg(
        F.min("supplier_name").alias("supplier_name"),
        F.count("*").alias("contracts"),
        total("spending").alias("spending"),
        F.size(F.collect_set("buyer_id")).alias("buyers"),
        F.max("risk_score").alias("risk_score"),
        F.max("sanctioned").alias("sanctioned"),
        F.max("year").alias("last_year"),
        F.max_by(
            F.struct(F.col("year").alias("riskiest_year"), *_OF_THE_RISKIEST), F.struct("risk_score", "year")
        ).alias("top"),
    )
    return suppliers.select("*", "top.*").drop("top").withColumn("risk_rank", _rank("supplier_id"))


def buyer_scores(scores: DataFrame) -> DataFrame:
    """A buyer scores as its average peso: the highest contract score would only rank buyers by size."""
    weighted = scores.withColumn("at_risk", F.col("risk_score") * F.col("spending"))
    plain_mean = F.avg(exact("risk_score")).cast("double")
    buyers = weighted.groupBy("buyer_id").agg(
        F.min("buyer_name").alias("buyer_name"),
        F.count("*").alias("contracts"),
        total("spending").alias("spending"),
        F.count_if("flagged").alias("flagged_contracts"),
        F.coalesce(F.try_divide(total("at_risk"), total("spending")), plain_mean).alias("risk_score"),
    )
    return buyers.withColumn("risk_rank", _rank("buyer_id"))


def with_reasons(scores: DataFrame, reasons: DataFrame | None, year: str) -> DataFrame:
    """Joined last, so that the long texts go through no sort."""
    if reasons is None:
        return scores.withColumns({"reasons": F.lit(None), "contributions": F.lit(None)})
    return scores.join(reasons.withColumnRenamed("year", year), ["supplier_id", year], "left")


def _rank(key: str) -> Column:
    return F.row_number().over(Window.partitionBy(F.lit(0)).orderBy(F.desc("risk_score"), F.desc("spending"), key))
