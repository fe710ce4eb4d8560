"""What each buyer gave each supplier in each year. Every sum is exact, so partitioning cannot change it."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.corruption.variables import with_weeks
from procrisk.spark.expressions import exact

# Logarithms are summed as whole numbers of this unit.
LOG_UNIT = 1e-4
_ROUND_AMOUNT = 1_000
_SIZE_CLASSES = ("MIC", "PEQ", "MED", "NOM")
_PAIR = ("buyer_id", "year", "supplier_id")
_ADDED_UP = ("contracts", "money", "log_sum", "log_squares", "round", "repeated", "known_procedure", "direct")


def pair_years(contracts: DataFrame) -> DataFrame:
    """One row per buyer, supplier and year, with sums that can be added over years."""
    # Everything below lies within a buyer's year, so this one shuffle serves it all.
    rows = with_weeks(contracts).repartition("buyer_id", "year")
    winners = F.count("*").over(Window.partitionBy("buyer_id", "year", "procedure_id"))
    other_winners = F.when(F.col("procedure_id").isNotNull(), winners - 1)
    return (
        _by_procedure(rows)
        .withColumn("other_winners", other_winners)
        .groupBy(*_PAIR)
        .agg(
            *(F.sum(name).alias(name) for name in _ADDED_UP),
            *(F.max(name).alias(name) for name in ("largest", "size_class")),
            F.sum(F.when(F.col("other_winners").isNotNull(), F.col("contracts"))).alias("in_procedure"),
            F.sum(F.when(F.col("other_winners") > 0, F.col("contracts"))).alias("shared"),
            F.sum("other_winners").alias("co_winners"),
            F.bit_count(F.bit_or("direct_week_bits")).alias("direct_weeks"),
        )
        .withColumn("money", F.col("money").cast("double"))
    )


def _by_procedure(rows: DataFrame) -> DataFrame:
    log_amount = F.round(F.log1p("spending") / LOG_UNIT).cast("bigint")
    is_direct = F.col("procedure_type") == "AD"
    is_repeated = F.count("*").over(Window.partitionBy(*_PAIR, "spending")) > 1
    return (
        rows.withColumn("is_repeated", is_repeated)
        .groupBy(*_PAIR, "procedure_id")
        .agg(
            F.count("*").alias("contracts"),
            F.sum(exact("spending")).alias("money"),
            F.max("spending").alias("largest"),
            F.sum(log_amount).alias("log_sum"),
            F.sum(log_amount * log_amount).alias("log_squares"),
            F.count_if((F.col("amount") > 0) & (F.col("amount") % _ROUND_AMOUNT == 0)).alias("round"),
            F.count_if("is_repeated").alias("repeated"),
            F.count("procedure_type").alias("known_procedure"),
            F.count_if(is_direct).alias("direct"),
            F.bit_or(F.when(is_direct, F.expr("shiftleft(1L, beginning_week)"))).alias("direct_week_bits"),
            F.max(_size_class()).alias("size_class"),
        )
    )


def _size_class() -> Column:
    return F.coalesce(*(F.when(F.col("supplier_size") == code, place) for place, code in enumerate(_SIZE_CLASSES, 1)))
