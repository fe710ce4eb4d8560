"""Judging scores: at both levels, beside the rankings that need no model, and within subsets."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.dataset import Dataset
from procrisk.evaluation.figures import Figure, evaluate
from procrisk.parties.identity import is_person
from procrisk.spark.expressions import total

UNSEEN, PAPER_TEST = "unseen_suppliers", "paper_test"
BASELINES = {"baseline_spending": "Sort by spending", "baseline_buyers_then_spending": "Sort by buyers, then spending"}
COMPANIES = "companies"
_SIZE_BANDS = {"1 contract": (1, 1), "2-9 contracts": (2, 9), "10+ contracts": (10, 2**62)}
_MOST_LISTS = 10


def judge(scores: DataFrame, data: Dataset, model: str, seed: int, with_subsets: bool = True) -> list[Figure]:
    """The figures of contract scores, leaving out the paper's training and calibration sets."""
    held_out = scores.where(~F.col("split").isin("train", "calibration"))
    ties = held_out.groupBy("split", "supplier_id", "risk_score", "flagged").agg(
        F.count("*").alias("rows"), total("spending").alias("money")
    )
    cases = (
        ties.join(_suppliers(data), "supplier_id", "inner")
        .withColumnRenamed("supplier_id", "group")
        .replace({"test": PAPER_TEST}, subset=["split"])
    )
    return evaluate(cases, model, list(BASELINES), _subsets(data) if with_subsets else {}, seed)


def _suppliers(data: Dataset) -> DataFrame:
    sizes = data.contracts.groupBy("supplier_id").agg(
        F.count("*").alias("contracts"),
        total("spending").alias("baseline_spending"),
        # The second term stays below 1, so it only breaks ties.
        (F.size(F.collect_set("buyer_id")) + F.log1p(total("spending")) / 100).alias("baseline_buyers_then_spending"),
        F.min(is_person()).alias("is_person"),
    )
    outcomes = data.outcomes.withColumn("is_left_out", F.col("label").isNull())
    judged = sizes.join(F.broadcast(outcomes), "supplier_id", "left").fillna({"label": False, "is_left_out": False})
    return judged.where(~F.col("is_left_out"))


def _subsets(data: Dataset) -> dict[str, Column]:
    lists = data.outcomes.select(F.explode("lists").alias("list")).groupBy("list").count()
    largest = [row.list for row in lists.orderBy(F.desc("count"), "list").take(_MOST_LISTS)]
    return {
        COMPANIES: ~F.col("is_person"),
        **{name: F.col("contracts").between(*band) for name, band in _SIZE_BANDS.items()},
        **{f"list {name}": ~F.col("label") | F.array_contains("lists", name) for name in largest},
    }
