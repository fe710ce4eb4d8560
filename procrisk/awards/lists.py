"""What a run shows of the lists that it writes."""

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.awards.design import TRAIN
from procrisk.reports.page import Section
from procrisk.reports.wording import rounded_score

_TOP_AWARDS = 10


def riskiest(awards: DataFrame) -> Section | None:
    open_to_review = awards.where(F.col("risk_score").isNotNull() & (F.col("split") != TRAIN))
    columns = ("award_id", "award_date", "risk_score", "planned_value", "final_value")
    top = open_to_review.select(*columns).orderBy(F.desc("risk_score"), "award_id").take(_TOP_AWARDS)
    rows = [
        (id, day, rounded_score(score), *("" if v is None else f"{v:,.0f}" for v in values))
        for id, day, score, *values in top
    ]
    table = pd.DataFrame(rows, columns=["Award", "Signed", "Score", "Planned", "Value so far"])
    return Section("riskiest", "The riskiest awards outside training", table=table, is_printed=True) if rows else None


def watched(watchlist: DataFrame) -> Section | None:
    rows = sorted(watchlist.groupBy("status").agg(F.count("*"), F.count_if("is_running")).collect())
    table = pd.DataFrame(rows, columns=["Status", "Awards", "Known to be running"])
    title, text = "Towards or past their ceiling", "The table award_watchlist has them."
    return Section("watchlist", title, text, table, is_printed=True) if rows else None


def excluded(matches: DataFrame) -> Section:
    """By timing and evidence: the awards, their vendors, and where their scores stand."""
    percentile = F.col("risk_percentile")
    totals = matches.groupBy("timing", "strength", "evidence").agg(
        F.count("*"), F.count_distinct("vendor"), F.avg(percentile), F.avg((percentile > 75).cast("int"))
    )
    rows = [
        (timing, evidence, awards, vendors, *(("", "") if mean is None else (f"{mean:.0f}", f"{top:.0%}")))
        for timing, _, evidence, awards, vendors, mean, top in sorted(totals.collect())
    ]
    if not rows:
        return Section("exclusions", "Excluded vendors", "No award matches the list.", is_printed=True)
    table = pd.DataFrame(rows, columns=["Excluded", "Match", "Awards", "Vendors", "Mean percentile", "In top quarter"])
    text = "The table award_exclusions has them. Only a UEI is sure to be the same firm. Chance gives 50, and 25%."
    return Section("exclusions", "Excluded vendors", text, table, is_printed=True)
