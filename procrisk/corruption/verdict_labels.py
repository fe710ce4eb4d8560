"""Auditors' verdicts as labels. A confirmed supplier is learned from, but never shown as sanctioned."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.lake.tables.reviews import CONFIRMED, VERDICTS


def with_verdicts(labels: DataFrame, verdicts: DataFrame, aliases: DataFrame, contracts: DataFrame) -> DataFrame:
    """A confirmed contract confirms its supplier, unless that was cleared later. Clearing also ends a near miss."""
    current = verdicts.withColumnRenamed("supplier_id", "alias").join(aliases, "alias", "left")
    # A correction may have given a contract to another supplier since.
    owners = contracts.select("contract_id", F.col("supplier_id").alias("owner"))
    current = current.withColumn("contract_id", F.when(F.col("subject_type") == "contract", F.col("subject_id")))
    current = current.join(owners, "contract_id", "left").withColumn(
        "supplier_id", F.coalesce("owner", "supplier_id", "alias")
    )
    latest = current.groupBy("supplier_id", "contract_id").agg(
        F.max_by("verdict", "recorded_at").alias("verdict"), F.max("recorded_at").alias("recorded_at")
    )
    is_telling = (F.col("verdict") == CONFIRMED) | ((F.col("verdict") == "cleared") & F.col("contract_id").isNull())
    found = (
        latest.where(is_telling)
        .groupBy("supplier_id")
        .agg((F.max_by("verdict", "recorded_at") == CONFIRMED).alias("found"))
    )
    joined = labels.join(found, "supplier_id", "outer").fillna(False, ["sanctioned", "namesake"])
    is_confirmed = F.coalesce("found", F.lit(False))
    lists = F.coalesce("lists", F.array().cast("array<string>"))
    return joined.where(F.col("sanctioned") | F.coalesce("found", F.lit(True))).select(
        "supplier_id",
        "sanctioned",
        "namesake",
        (F.col("sanctioned") | is_confirmed).alias("positive"),
        F.when(is_confirmed, F.array_append(lists, VERDICTS.name)).otherwise(lists).alias("lists"),
    )
