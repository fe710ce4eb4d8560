"""The 19 variables of the hyper-forest paper's Table 1."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.lake.tables.features import CONTRACT_FEATURES
from procrisk.spark.expressions import share, total

VARIABLES = [
    name for name in CONTRACT_FEATURES.columns if name not in ("contract_id", "year", "buyer_id", "supplier_id")
]
CONTRACT_WEIGHT, SPENDING_WEIGHT = 0.33, 0.66
PAIR = ["buyer_id", "year", "supplier_id"]


def paper_variables(contracts: DataFrame) -> DataFrame:
    """One row of variables per contract. What the input cannot support is null."""
    contracts = with_weeks(contracts)
    pairs = pair_totals(contracts)
    pairs = with_risk_factors(pairs.join(F.broadcast(buyer_maxima(pairs)), ["buyer_id", "year"], "inner"))
    return contracts.join(pairs, PAIR, "inner").select(*CONTRACT_FEATURES.columns)


def with_weeks(contracts: DataFrame) -> DataFrame:
    days = F.datediff("end_date", "start_date") + 1
    return contracts.withColumns(
        {
            "beginning_week": _week("start_date"),
            "ending_week": _week("end_date"),
            "eb_weeks": F.when(days > 0, F.ceil(days / 7)),
        }
    )


def distinct_weeks(among: Column) -> Column:
    """The number of weeks in which those contracts begin. 53 weeks fit in the bits of one number."""
    return F.bit_count(F.bit_or(F.when(among, F.expr("shiftleft(1L, beginning_week)"))))


def pair_totals(contracts: DataFrame) -> DataFrame:
    """What each buyer gave each supplier in each year. Unlike a window, groups shrink a large pair before it moves."""
    return contracts.groupBy(*PAIR).agg(
        F.count("*").alias("t_cont"),
        total("spending").alias("t_spending"),
        F.sum((F.col("procedure_type") == "AD").cast("int")).alias("t_ad"),
        distinct_weeks(F.lit(True)).alias("active_weeks"),
    )


def buyer_maxima(pairs: DataFrame) -> DataFrame:
    return pairs.groupBy("buyer_id", "year").agg(
        F.max("t_cont").alias("t_cont_max"), F.max("t_spending").alias("t_spending_max")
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
