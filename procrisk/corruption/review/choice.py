"""Which contracts go on a review list, and in what order."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from procrisk.parties.debarment import DEBARMENT, began_within, debarments


def with_debarment(contracts: DataFrame, matches: DataFrame) -> DataFrame:
    """Add `debarment`, in words, where a contract began during one."""
    bans = debarments(matches).select("supplier_id", "list", "starts_on", "ends_on")
    words = F.format_string(
        "It began while the %s list barred the supplier, from %s to %s.",
        *(F.col(name).cast("string") for name in ("list", "starts_on", "ends_on")),
    )
    barred = contracts.join(F.broadcast(bans), "supplier_id", "inner").where(
        began_within(F.col("starts_on"), F.col("ends_on"))
    )
    found = barred.groupBy("contract_id").agg(F.min(words).alias(DEBARMENT))
    return contracts.join(found, "contract_id", "left").withColumn("during_debarment", F.col(DEBARMENT).isNotNull())


def first_to_review(candidates: DataFrame, budget: int, max_per_supplier: int) -> DataFrame:
    """Awards during a debarment, then by score, then by spending."""
    order = (F.desc("during_debarment"), F.desc("risk_score"), F.desc("spending"), F.col("contract_id"))
    of_supplier = F.row_number().over(Window.partitionBy("supplier_id").orderBy(*order))
    capped = candidates.withColumn("of_supplier", of_supplier).where(F.col("of_supplier") <= max_per_supplier)
    place = F.row_number().over(Window.partitionBy(F.lit(0)).orderBy(*order))
    return capped.orderBy(*order).limit(budget).withColumn("place", place)
