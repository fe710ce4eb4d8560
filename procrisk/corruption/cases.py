"""The scored contracts and suppliers as cases to evaluate, with the rankings that need no model."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.spark.expressions import total

UNSEEN, PAPER_TEST = "unseen_suppliers", "paper_test"
BASELINES = {"baseline_spending": "Sort by spending", "baseline_buyers_then_spending": "Sort by buyers, then spending"}


def evaluation_cases(scores: DataFrame, suppliers: DataFrame) -> DataFrame:
    """The contracts that the model did not train on, and their suppliers."""
    held_out = scores.where(F.col("split").isin(UNSEEN, "test"))
    contracts = held_out.groupBy("split", "supplier_id", "risk_score", "flagged").agg(
        F.count("*").alias("rows"), total("spending").alias("money"), F.lit("contract").alias("level")
    )
    of_suppliers = held_out.groupBy("split", "supplier_id").agg(
        F.max("risk_score").alias("risk_score"),
        F.max("flagged").alias("flagged"),
        F.lit(1).alias("rows"),
        total("spending").alias("money"),
        F.lit("supplier").alias("level"),
    )
    sizes = suppliers.select(
        "supplier_id",
        F.col("sanctioned").alias("label"),
        F.col("spending").alias("baseline_spending"),
        # The second term stays below 1, so it only breaks ties.
        (F.col("buyers") + F.log1p("spending") / 100).alias("baseline_buyers_then_spending"),
    )
    return (
        contracts.unionByName(of_suppliers)
        .join(sizes, "supplier_id", "inner")
        .withColumnRenamed("supplier_id", "group")
        .withColumn("split", F.when(F.col("split") == "test", PAPER_TEST).otherwise(UNSEEN))
    )
