"""Values that cannot be right, and the summary of all that is wrong with the input."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

_TIMES_THE_REST = 1_000
# Below these, a small buyer's one large contract would look like a slip.
_FEWEST_OTHERS, _LEAST_SHARE_OF_OTHERS = 10, 0.9
OUT_OF_SCALE = f"the amount is over {_TIMES_THE_REST:,} times all of the buyer's other contracts together"
LEFT_OUT = "left out"
ENDS_BEFORE_START = "the end is before the start"


def with_outliers_marked(rows: DataFrame) -> DataFrame:
    """Give a `reason` to the amounts that would dwarf every other supplier's share of their buyer and their year."""
    size, spending = F.floor(F.log10("spending")), F.col("spending")
    usable = rows.where(F.col("reason").isNull() & (spending > 0))
    sizes = usable.groupBy("buyer_id", size.alias("size")).agg(
        F.count("*").alias("rows"), F.sum(F.rint(spending)).alias("money"), F.min(spending).alias("least")
    )
    buyer = Window.partitionBy("buyer_id")
    # Against smaller amounts only, so that two slips do not hide each other.
    smaller = buyer.orderBy("size").rowsBetween(Window.unboundedPreceding, -1)
    enough = F.greatest(F.lit(_FEWEST_OTHERS), _LEAST_SHARE_OF_OTHERS * F.sum("rows").over(buyer))
    is_far = (F.sum("rows").over(smaller) >= enough) & (F.col("least") > _TIMES_THE_REST * F.sum("money").over(smaller))
    ceilings = sizes.withColumn("is_far", is_far).where("is_far").groupBy("buyer_id").agg(F.min("least")).collect()
    if not ceilings:
        return rows
    ceiling = F.try_element_at(F.create_map(*(F.lit(value) for pair in ceilings for value in pair)), F.col("buyer_id"))
    return rows.withColumn("reason", F.coalesce("reason", F.when(spending >= ceiling, OUT_OF_SCALE)))


def quality_summary(rejected: DataFrame, contracts: DataFrame | None) -> DataFrame:
    """The rows of `data_quality`."""
    problems = rejected.select(
        "source_file", "input", F.col("reason").alias("problem"), F.lit(LEFT_OUT).alias("effect")
    )
    if contracts is not None:
        remark = F.lit("contracts"), F.lit(ENDS_BEFORE_START), F.lit("kept, with no duration")
        problems = problems.union(
            contracts.where(F.col("end_date") < F.col("start_date")).select("source_file", *remark)
        )
    return problems.groupBy(problems.columns).agg(F.count("*").alias("rows"))
