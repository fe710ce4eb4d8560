"""The 19 variables of the hyper-forest paper's Table 1."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.lake.tables.features import CONTRACT_FEATURES
from procrisk.spark.expressions import exact, share, total

VARIABLES = [
    name for name in CONTRACT_FEATURES.columns if name not in ("contract_id", "year", "buyer_id", "supplier_id")
]
CONTRACT_WEIGHT, SPENDING_WEIGHT = 0.33, 0.66


def paper_variables(contracts: DataFrame) -> DataFrame:
    """One row of variables per contract. What the input cannot support is null."""
    pairs = with_pair_totals(with_weeks(contracts)).join(buyer_maxima(contracts), ["buyer_id", "year"], "inner")
    return with_risk_factors(pairs).select(*CONTRACT_FEATURES.columns)


def with_weeks(contracts: DataFrame) -> DataFrame:
    days = F.datediff("end_date", "start_date") + 1
    return contracts.withColumns(
        {
            "beginning_week": _week("start_date"),
            "ending_week": _week("end_date"),
            "eb_weeks": F.when(days > 0, F.ceil(days / 7)),
        }
    )


def with_pair_totals(contracts: DataFrame) -> DataFrame:
    """Add what each buyer gave each supplier that year."""
    pair = Window.partitionBy("buyer_id", "year", "supplier_id")
    # Windows cannot count distinct values, but 53 weeks fit in the bits of one number.
    week_bits = F.expr("bit_or(shiftleft(1L, beginning_week))").over(pair)
    return contracts.withColumns(
        {
            "t_cont": F.count("*").over(pair),
            "t_spending": F.sum(exact("spending")).over(pair).cast("double"),
            "t_ad": F.sum((F.col("procedure_type") == "AD").cast("int")).over(pair),
            "active_weeks": F.bit_count(week_bits),
        }
    )


def buyer_maxima(contracts: DataFrame) -> DataFrame:
    """Grouped, because a window would put all of a large buyer's contracts into one task."""
    pairs = contracts.groupBy("buyer_id", "year", "supplier_id").agg(
        F.count("*").alias("count"), total("spending").alias("sum")
    )
    return pairs.groupBy("buyer_id", "year").agg(
        F.max("count").alias("t_cont_max"), F.max("sum").alias("t_spending_max")
    )


def with_risk_factors(pairs: DataFrame) -> DataFrame:
    contract_share = F.col("t_cont") / F.col("t_cont_max")
    spending_share = share(F.col("t_spending"), of=F.col("t_spending_max"))
    return pairs.withColumns(
        {
            "rad": F.col("t_ad") / F.col("t_cont"),
            "fav": CONTRACT_WEIGHT * contract_share + SPENDING_WEIGHT * spending_share,
            "cpw": F.col("t_cont") / F.col("active_weeks"),
            "spw": F.col("t_spending") / F.col("active_weeks"),
        }
    )


def _week(day: str) -> Column:
    return F.ceil(F.dayofyear(day) / 7).cast("int")
