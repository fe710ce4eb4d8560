"""What each buyer gave each supplier in each year. Every sum is exact, so partitioning cannot change it."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.corruption.variables import PAIR, distinct_weeks, with_weeks
from procrisk.spark.expressions import total

# Logarithms are summed as whole numbers of this unit.
LOG_UNIT = 1e-4
_ROUND_AMOUNT = 1_000
_SIZE_CLASSES = ("MIC", "PEQ", "MED", "NOM")


def pair_years(contracts: DataFrame) -> DataFrame:
    """One row per buyer, supplier and year, with sums that can be added over years."""
    log_amount = F.rint(F.log1p("spending") / LOG_UNIT).cast("bigint")
    is_direct = F.col("procedure_type") == "AD"
    pairs = (
        with_weeks(contracts)
        .groupBy(*PAIR)
        .agg(
            F.count("*").alias("contracts"),
            total("spending").alias("money"),
            F.max("spending").alias("largest"),
            F.sum(log_amount).alias("log_sum"),
            F.sum(log_amount * log_amount).alias("log_squares"),
            F.count_if((F.col("amount") > 0) & (F.col("amount") % _ROUND_AMOUNT == 0)).alias("round"),
            F.count("procedure_type").alias("known_procedure"),
            F.count_if(is_direct).alias("direct"),
            distinct_weeks(is_direct).alias("direct_weeks"),
            F.max(_size_class()).alias("size_class"),
            F.count("procedure_id").alias("in_procedure"),
        )
    )
    return pairs.join(_repeated_amounts(contracts), PAIR, "left").join(_shared_procedures(contracts), PAIR, "left")


def _repeated_amounts(contracts: DataFrame) -> DataFrame:
    amounts = contracts.groupBy(*PAIR, "spending").count()
    return amounts.where(F.col("count") > 1).groupBy(*PAIR).agg(F.sum("count").alias("repeated"))


def _shared_procedures(contracts: DataFrame) -> DataFrame:
    """For the pairs that won beside other suppliers: in how many contracts, and beside how many."""
    # Spark sorts one number several times as fast as three columns.
    wins = (
        contracts.where(F.col("procedure_id").isNotNull())
        .select(*PAIR, F.xxhash64("buyer_id", "year", "procedure_id").alias("procedure"))
        .repartition("procedure")
        .groupBy("procedure", *PAIR)
        .count()
    )
    shared = wins.withColumn("others", F.count("*").over(Window.partitionBy("procedure")) - 1).where(
        F.col("others") > 0
    )
    return shared.groupBy(*PAIR).agg(F.sum("count").alias("shared"), F.sum("others").alias("co_winners"))


def _size_class() -> Column:
    return F.coalesce(*(F.when(F.col("supplier_size") == code, place) for place, code in enumerate(_SIZE_CLASSES, 1)))
