"""Judging scores: at both levels, beside the rankings that need no model, and within subsets."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.dataset import Dataset
from procrisk.evaluation.figures import Figure, evaluate
from procrisk.evaluation.validation import CHAMPION_BASELINE
from procrisk.spark.expressions import total

UNSEEN, PAPER_TEST = "unseen_suppliers", "paper_test"
FLAG_INDEX = "baseline_flag_index"
BASELINES = {
    "baseline_spending": "Sort by spending",
    "baseline_buyers_then_spending": "Sort by buyers, then spending",
    FLAG_INDEX: "Index of red flags",
}
COMPANIES = "companies"
_SIZE_BANDS = {"1 contract": (1, 1), "2-9 contracts": (2, 9), "10+ contracts": (10, 2**62)}
_MOST_LISTS = 10


def judge(
    dealings: DataFrame, totals: DataFrame, data: Dataset, model: str, seed: int, with_subsets: bool = True
) -> list[Figure]:
    """The figures of scored dealings, without the paper's training and calibration sets.

    `totals` are the suppliers' over all their contracts, with the champion's score if that is to be compared too.
    """
    held_out = dealings.where(~F.col("split").isin("train", "calibration"))
    ties = held_out.groupBy("split", "supplier_id", "risk_score", "flagged").agg(
        F.sum("contracts").alias("rows"), total("spending").alias("money")
    )
    cases = (
        ties.join(_judged(totals, data), "supplier_id", "inner")
        .withColumnRenamed("supplier_id", "group")
        .replace({"test": PAPER_TEST}, subset=["split"])
    )
    baselines = [name for name in (*BASELINES, CHAMPION_BASELINE) if name in cases.columns]
    return evaluate(cases, model, baselines, _subsets(data) if with_subsets else {}, seed)


def _judged(totals: DataFrame, data: Dataset) -> DataFrame:
    sizes = totals.select(
        "supplier_id",
        "contracts",
        "is_person",
        *(name for name in (FLAG_INDEX, CHAMPION_BASELINE) if name in totals.columns),
        F.col("spending").alias("baseline_spending"),
        # The second term stays below 1, so it only breaks ties.
        (F.col("buyers") + F.log1p("spending") / 100).alias("baseline_buyers_then_spending"),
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
