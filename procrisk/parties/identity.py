"""Ids for buyers and suppliers."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.spark.expressions import digest


def id_from_name(prefix: str, *keys: Column) -> Column:
    return F.concat(F.lit(f"{prefix}-"), digest(*keys))


def with_supplier_id(contracts: DataFrame) -> DataFrame:
    """Fill `supplier_id` where the publisher gave none.

    A tax id identifies a supplier. A row without one takes the tax id that its name has on other rows, if there
    is exactly one; otherwise the name identifies it. So two different tax ids never merge.
    """
    sole_tax_ids = (
        contracts.groupBy("supplier_name_key")
        .agg(F.min("supplier_tax_key").alias("sole_tax_key"), F.max("supplier_tax_key").alias("last_tax_key"))
        .where(F.col("sole_tax_key") == F.col("last_tax_key"))
        .select("supplier_name_key", "sole_tax_key")
    )
    by_name = id_from_name("S", F.col("supplier_name_key"))
    return (
        contracts.join(sole_tax_ids, "supplier_name_key", "left")
        .withColumn("supplier_id", F.coalesce("supplier_id", "supplier_tax_key", "sole_tax_key", by_name))
        .drop("sole_tax_key")
    )


def supplier_aliases(contracts: DataFrame) -> DataFrame:
    """Every id that a supplier could have had with other data: its own, and those of its unshared names and tax ids."""
    ids = F.array("supplier_id", "supplier_tax_key", id_from_name("S", F.col("supplier_name_key")))
    spellings = contracts.select("supplier_id", "supplier_name_key", "supplier_tax_key").distinct()
    aliases = spellings.select("supplier_id", F.explode(ids).alias("alias")).dropna().distinct()
    is_unshared = F.count("*").over(Window.partitionBy("alias")) == 1
    is_own = F.col("alias") == F.col("supplier_id")
    return aliases.withColumn("is_usable", is_unshared | is_own).where("is_usable").select("supplier_id", "alias")
