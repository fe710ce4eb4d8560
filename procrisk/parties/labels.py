"""Which suppliers are sanctioned."""

from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F


def match_entries(contracts: DataFrame, sanctions: DataFrame) -> DataFrame:
    """Pair each supplier with the list entries that have its tax id, or its name and no other tax id."""
    suppliers = contracts.groupBy("supplier_id").agg(
        F.collect_set("supplier_name_key").alias("name_keys"), F.collect_set("supplier_tax_key").alias("tax_keys")
    )
    entries = sanctions.select("list", "status", "listed_on", "name_key", "tax_key")
    by_tax_id = suppliers.select("supplier_id", F.explode("tax_keys").alias("tax_key")).join(
        entries, "tax_key", "inner"
    )
    by_name = (
        suppliers.select("supplier_id", "tax_keys", F.explode("name_keys").alias("name_key"))
        .join(entries, "name_key", "inner")
        .where(F.col("tax_key").isNull() | (F.size("tax_keys") == 0))
    )
    return by_tax_id.unionByName(by_name.drop("tax_keys"))


def label_suppliers(contracts: DataFrame, sanctions: DataFrame) -> DataFrame:
    """One row per supplier: `supplier_id`, `contracts` and `sanctioned`.

    A list's last word counts. Where dates are missing, a clearing is taken to be the later one.
    """
    sanctioned_on = F.when(F.col("status") == "sanctioned", F.coalesce("listed_on", F.lit(date(1900, 1, 1))))
    cleared_on = F.when(F.col("status") == "cleared", F.coalesce("listed_on", F.lit(date(2200, 1, 1))))
    sanctioned = (
        match_entries(contracts, sanctions)
        .groupBy("supplier_id", "list")
        .agg(F.max(sanctioned_on).alias("sanctioned_on"), F.max(cleared_on).alias("cleared_on"))
        .where(F.coalesce(F.col("sanctioned_on") > F.col("cleared_on"), F.col("sanctioned_on").isNotNull()))
        .select("supplier_id", F.lit(True).alias("sanctioned"))
        .distinct()
    )
    suppliers = contracts.groupBy("supplier_id").agg(F.count("*").alias("contracts"))
    return suppliers.join(sanctioned, "supplier_id", "left").fillna({"sanctioned": False})
