"""From transactions to one row per award, with what has become of it."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from procrisk.awards.ledgers import LEDGER, ledgers
from procrisk.lake.tables.awards import AWARD_WATCHLIST

OVERRUN_RATIO = 1.25
AMBIGUOUS = "its id is on several rows that differ"
# Rounding must not count as growth.
_OVER_PLAN = 1.001
_NEAR_CEILING, _EARLY = 0.9, 0.45
# A task holds this many at once.
_TRANSACTIONS_PER_TASK = 500_000


def awards_from(transactions: DataFrame, count: int, min_planned_value: float) -> DataFrame:
    """Every id in the `count` transactions, with the reason in `left_out` if it is no new award to score."""

    def add_up(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if every_batch := list(batches):
            yield from ledgers(pa.Table.from_batches(every_batch)).to_batches(max_chunksize=50_000)

    rows = transactions.withColumn("file", F.xxhash64("source_file")).drop("source_file")
    tasks = 2 * (1 + count // (2 * _TRANSACTIONS_PER_TASK))
    awards = rows.repartition(tasks, "award_id").mapInArrow(add_up, from_arrow_schema(LEDGER))
    from_changes = F.when(F.col("reports_changes") & ~F.col("reports_value"), F.col("dated_value"))
    awards = awards.withColumn("final_value", F.coalesce("reported_value", from_changes))
    at_award = (
        F.when(F.col("award_date").isNull(), "modifications of an award that is not in the files")
        .when(F.col("is_vehicle"), "a vehicle to order from")
        .when(F.col("is_ambiguous"), AMBIGUOUS)
        .when(F.col("planned_value").isNull(), "no planned value")
        .when(F.col("planned_value") < min_planned_value, f"planned below {min_planned_value:,.10g}")
    )
    # In a table without changes, a blank total is an open order, and gets a score.
    later = F.when(F.col("has_ambiguous_rows"), AMBIGUOUS).when(
        F.col("final_value").isNull() & F.col("reports_changes"), "no final value"
    )
    above_plan = F.filter("changes", lambda change: change["value"] > _OVER_PLAN * F.col("planned_value"))
    return awards.withColumns(
        {
            "left_out": F.coalesce(at_award, later),
            "is_new_award": at_award.isNull(),
            "passed_plan_on": F.when(F.col("has_history"), F.get(above_plan, 0)["known_on"]),
            "last_change_on": _last("changes")["known_on"],
            "overrun": excess(F.col("final_value")) > 0,
            "overrun_amount": excess(F.col("final_value")),
        }
    )


def excess(value: Column) -> Column:
    """The value above the threshold of an overrun, to the cent."""
    return F.when(value.isNotNull(), F.greatest(F.round(value - OVERRUN_RATIO * F.col("planned_value"), 2), F.lit(0.0)))


def value_after(days: int) -> Column:
    """The value when the award was so many days old, or its final value if the input cannot tell."""
    day = F.date_add("award_date", days)
    by_then = _last(F.filter("changes", lambda change: change["known_on"] <= day))["value"]
    can_tell = F.col("has_history") & (F.col("reports_changes") | (F.col("last_change_on") > day))
    return F.when(can_tell, F.coalesce(by_then, "value_at_award")).otherwise(F.col("final_value"))


def watchlist(awards: DataFrame) -> DataFrame:
    """Options alone take an award to its ceiling, so coming near it counts only early in the planned time."""
    planned, value = F.col("planned_value"), F.col("final_value")
    is_early = F.datediff("last_change_on", "award_date") < _EARLY * F.col("planned_days")
    has_come_near = (value >= _NEAR_CEILING * planned) & (F.col("value_at_award") < _NEAR_CEILING * planned)
    status = (
        F.when(excess(value) > 0, "overrun")
        .when(value > _OVER_PLAN * planned, "past_ceiling")
        .when(F.col("ceiling") > _OVER_PLAN * planned, "ceiling_raised")
        .when(has_come_near & is_early, "near_ceiling")
    )
    end = F.col("latest_end_date")
    columns = {"status": status, "end_date": end, "is_running": end > F.col("observed_until")}
    listed = awards.withColumns(columns).where(F.col("status").isNotNull())
    return listed.select(*(name for name in AWARD_WATCHLIST.columns if name in listed.columns))


def _last(items: str | Column) -> Column:
    return F.try_element_at(items, F.lit(-1))
