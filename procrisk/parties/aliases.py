"""Keeping a supplier's id when new data show its tax id or another spelling."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from procrisk.parties.identity import id_from_name, is_person


def aliases_of(resolved: DataFrame) -> DataFrame:
    """Every id that a supplier could have had with other data: its own, and those of its unshared names and tax ids."""
    tax_key = F.min("supplier_tax_key").over(Window.partitionBy("supplier_id"))
    # A person's name says too little to lead to a tax id.
    name_id = F.when(~is_person() | F.col("supplier_tax_key").isNull(), id_from_name("S", F.col("supplier_name_key")))
    ids = F.array("supplier_id", "supplier_tax_key", name_id)
    offered = (
        resolved.withColumn("tax_key", tax_key)
        .select("supplier_id", "supplier_name", "tax_key", F.explode(ids).alias("alias"))
        .where(F.col("alias").isNotNull())
        .groupBy("alias", "supplier_id", "tax_key")
        .agg(F.min("supplier_name").alias("supplier_name"))
    )
    is_unshared = F.count("*").over(Window.partitionBy("alias")) == 1
    is_usable = is_unshared | (F.col("alias") == F.col("supplier_id"))
    return offered.withColumn("is_usable", is_usable).where("is_usable").drop("is_usable")


def taken_ids(resolved: DataFrame, earlier: DataFrame) -> list[str]:
    """The ids made from a name that have since become the id of one particular tax id, which is still here."""
    owners = earlier.where(F.col("alias") == F.col("tax_key")).select(F.col("supplier_id").alias("taken_id"), "tax_key")
    present = resolved.select(F.col("supplier_tax_key").alias("tax_key"), F.col("supplier_id").alias("owner_id"))
    taken = owners.where(F.col("taken_id") != F.col("tax_key")).join(present, "tax_key", "inner")
    taken = taken.where(F.col("taken_id") != F.col("owner_id"))
    claimed = resolved.select("supplier_id").join(taken, F.col("supplier_id") == F.col("taken_id"), "left_semi")
    return [row.supplier_id for row in claimed.distinct().collect()]


def without_taken_ids(resolved: DataFrame, taken: list[str]) -> DataFrame:
    own = F.col("supplier_id")
    return resolved.withColumn("supplier_id", F.when(own.isin(taken), F.concat(own, F.lit("-2"))).otherwise(own))


def inherited_ids(aliases: DataFrame, earlier: DataFrame) -> DataFrame:
    """Pair a newly resolved `supplier_id` with the `earlier_id` that it takes over. Neither occurs twice.

    An id that a supplier has by its own right is never taken from it, and none passes to another tax id.
    """
    known = earlier.select("alias", F.col("supplier_id").alias("earlier_id"), F.col("tax_key").alias("earlier_tax_key"))
    may_be_same = F.coalesce(F.col("tax_key") == F.col("earlier_tax_key"), F.lit(True))
    claims = aliases.join(known, "alias", "inner").where(may_be_same)
    own_ids = aliases.select(F.col("supplier_id").alias("earlier_id"))
    unchanged = claims.where(F.col("supplier_id") == F.col("earlier_id")).select("supplier_id")
    open_claims = claims.join(own_ids, "earlier_id", "left_anti").join(unchanged, "supplier_id", "left_anti")
    by_own_id_first = (F.col("alias") != F.col("supplier_id"), F.col("earlier_id"), F.col("supplier_id"))
    for side in ("earlier_id", "supplier_id"):
        place = F.row_number().over(Window.partitionBy(side).orderBy(*by_own_id_first))
        open_claims = open_claims.withColumn("place", place).where(F.col("place") == 1)
    return open_claims.select("supplier_id", "earlier_id")


def with_inherited_ids(rows: DataFrame, inherited: DataFrame) -> DataFrame:
    renamed = rows.join(inherited, "supplier_id", "left")
    return renamed.withColumn("supplier_id", F.coalesce("earlier_id", "supplier_id")).drop("earlier_id")


def updated_aliases(aliases: DataFrame, earlier: DataFrame) -> DataFrame:
    """Today's aliases, and the earlier ones that today's data do not mention, pointed at today's ids."""
    columns = aliases.columns
    successors = aliases.select(F.col("alias").alias("supplier_id"), F.col("supplier_id").alias("successor"))
    is_still_an_id = aliases.select("supplier_id")
    carried = (
        earlier.join(aliases, "alias", "left_anti")
        .join(successors.join(is_still_an_id, "supplier_id", "left_anti"), "supplier_id", "left")
        .withColumn("supplier_id", F.coalesce("successor", "supplier_id"))
    )
    tax_keys = earlier.groupBy("supplier_id").agg(F.min("tax_key").alias("earlier_tax_key"))
    current = aliases.join(tax_keys, "supplier_id", "left").withColumn(
        "tax_key", F.coalesce("tax_key", "earlier_tax_key")
    )
    return current.select(*columns).unionByName(carried.select(*columns))
