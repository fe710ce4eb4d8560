"""The lake's buyers as units, with their contracts and their suppliers as related tables."""

from pyspark.sql import Window
from pyspark.sql import functions as F

from procrisk.lake.job import Job
from procrisk.lake.tables.inputs import CONTRACTS
from procrisk.lake.tables.schema import CATEGORIES
from procrisk.spark.expressions import share, total
from procrisk.units.tables import OWN, Tables, collected, key_of, typed_cells


def buyers_as_units(job: Job) -> Tables:
    contracts = job.lake.read(CONTRACTS, "ingest --contracts").withColumn("key", key_of(F.col("buyer_id")))
    is_by_unit = job.lake.facts(CONTRACTS).get("buyer_level") == "purchasing_unit"
    buyers = job.keep(
        contracts.groupBy("key").agg(
            F.min("buyer_id").alias("unit_id"),
            F.min("buyer_name").alias("unit_name"),
            F.min("institution" if is_by_unit else "government_order").alias("agency"),
            F.count_distinct("year").alias("years active"),
        )
    )
    each_contract = contracts.select(
        *("key", "spending", *CATEGORIES),
        F.datediff("end_date", "start_date").alias("days"),
        (F.col("amount") % 1_000 == 0).alias("round amount"),
        (F.month("start_date") == 12).alias("starts in December"),
    )
    pairs = job.keep(
        contracts.groupBy("key", "supplier_id").agg(
            F.count("*").alias("contracts"), total("spending").alias("spending")
        )
    )
    spent = pairs.groupBy("key").agg(total("spending").alias("of_buyer"))
    each_supplier = pairs.join(F.broadcast(spent), "key", "inner").select(
        *("key", "contracts", "spending"),
        share(F.col("spending"), of=F.col("of_buyer")).alias("share of spending"),
        F.count("*").over(Window.partitionBy("supplier_id")).alias("buyers"),
    )
    units = collected(buyers.select("key", "unit_id", "unit_name", "agency", F.lit(None).cast("string").alias("label")))
    tables = {OWN: buyers.select("key", "years active"), "contracts": each_contract, "suppliers": each_supplier}
    return Tables(units, {name: typed_cells(rows) for name, rows in tables.items()})
