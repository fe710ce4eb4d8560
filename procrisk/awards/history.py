"""From transactions to one row per award, with what has become of it."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.awards.transaction_rows import BASE
from procrisk.lake.tables.awards import AWARD_TRANSACTIONS, AWARD_WATCHLIST
from procrisk.spark.expressions import total

OVERRUN_RATIO = 1.25
AMBIGUOUS = "its id is on several rows that differ"
# Rounding must not count as growth.
_OVER_PLAN = 1.001
_NEAR_CEILING, _EARLY = 0.9, 0.45
_CHANGING = ("award_id", "modification", "action_date", "current_value", "ceiling_change", "transaction_number")
_SUMMED = ("planned_value", "obligated")
_FLAGS = ("has_history", "reports_value", "reports_changes", "is_vehicle")
_TERMS = [
    name
    for name in AWARD_TRANSACTIONS.columns
    if name not in (*_CHANGING, *_SUMMED, *_FLAGS, "value_change", "source_file")
]


def terms_from(transactions: DataFrame) -> DataFrame:
    """What describes each award, from the first row of its modification 0."""
    rows = transactions.where(F.col("modification") == BASE)
    order = Window.partitionBy("award_id").orderBy(
        F.desc("precedence"), "action_date", "transaction_number", F.xxhash64(*_TERMS)
    )
    return rows.withColumn("place", F.row_number().over(order)).where(F.col("place") == 1).select("award_id", *_TERMS)


def awards_from(transactions: DataFrame, min_planned_value: float) -> DataFrame:
    """The amounts of every id in the transactions, with the reason in `left_out` if it is no new award to score."""
    is_unmodified = F.col("modification") == BASE
    narrow = transactions.select(
        *(*_CHANGING, *_SUMMED, *_FLAGS, "end_date", "precedence"),
        F.hash("source_file").alias("source_file"),
        F.when(is_unmodified, F.coalesce("base_value", "planned_value"))
        .otherwise(F.col("value_change"))
        .alias("added"),
    )
    timed = _with_running_values(_dated_and_counted_once(narrow.repartition("award_id")))
    is_base = F.col("is_base")
    is_change = ~is_base & (F.col("value") != F.coalesce("value_before", F.lit(0)))
    sums = {
        "planned_value": F.round(total(F.when(is_base, F.col("planned_value"))), 4),
        "obligated": total(F.when(is_base, F.col("obligated"))),
        "value_at_award": total(F.when(is_base, F.col("added"))),
        "ceiling": total("planned_value") + F.coalesce(total("ceiling_change"), F.lit(0)),
        "dated_value": total("added"),
        # Without modifications, an award's rows are its lines.
        "reported_value": F.when(F.max("has_history"), _latest("current_value")).otherwise(total("current_value")),
    }
    awards = timed.groupBy("award_id").agg(
        *(value.alias(name) for name, value in sums.items()),
        *(F.max(F.when(is_base, F.col(name))).alias(name) for name in _FLAGS),
        F.min(F.when(is_base, F.col("action_date"))).alias("award_date"),
        _latest("end_date").alias("latest_end_date"),
        F.count_if(~is_unmodified).alias("modifications"),
        F.max(F.col("is_ambiguous") & is_unmodified).alias("is_ambiguous"),
        F.max("is_ambiguous").alias("has_ambiguous_rows"),
        F.sort_array(F.collect_list(F.when(is_change, F.struct("place", "known_on", "value")))).alias("changes"),
    )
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


def _in_number_order() -> list[Column]:
    numbers = F.col("modification"), F.coalesce("transaction_number", F.lit("0"))
    return [part for number in numbers for part in (F.length(number), number)]


def _dated_and_counted_once(rows: DataFrame) -> DataFrame:
    """Downloads overlap. But rows that share a key and differ may be several awards under one id.

    Modifications are sometimes backdated by years, so none is `known_on` a day before an earlier one of its series.
    """
    is_unmodified = F.col("modification") == BASE
    key = F.struct(*_in_number_order())
    content = F.struct("action_date", "planned_value", "current_value", "added")
    # P00001, A00001 and P90001 are numbered apart.
    rows = rows.withColumn(
        "series", F.when(is_unmodified, BASE).otherwise(F.regexp_extract("modification", r"^\D+9?", 0))
    )
    series = Window.partitionBy("award_id", "series")
    order = series.orderBy(*_in_number_order(), F.desc("precedence"), F.desc("source_file"), content)
    before = F.lag(F.struct(key.alias("key"), "source_file", "action_date", content.alias("content"))).over(order)
    is_repeat = F.coalesce(before["key"] == key, F.lit(False))
    is_rival = F.when(before["source_file"] == F.col("source_file"), before["content"] != content).otherwise(
        ~F.col("has_history") & (before["action_date"] != F.col("action_date"))
    )
    marked = rows.withColumns({"is_repeat": is_repeat, "is_rival": is_repeat & is_rival})
    day = F.when(~F.col("is_repeat"), F.col("action_date"))
    so_far = order.rowsBetween(Window.unboundedPreceding, Window.currentRow)
    whole = order.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    columns = {
        "is_ambiguous": F.max("is_rival").over(whole),
        # A line that was added to an order later was no part of its plan.
        "is_base": is_unmodified & (day == F.min(day).over(whole)),
        "known_on": F.when(is_unmodified, day).otherwise(F.max(day).over(so_far)),
    }
    return marked.withColumns(columns).where(~F.col("is_repeat"))


def _with_running_values(rows: DataFrame) -> DataFrame:
    """The value is added up from dated changes where a file has them: USAspending restates the totals of old rows."""
    order = Window.partitionBy("award_id").orderBy(~F.col("is_base"), "known_on", *_in_number_order())
    so_far = order.rowsBetween(Window.unboundedPreceding, Window.currentRow)
    value = F.when(F.col("added").isNotNull(), F.sum("added").over(so_far)).otherwise(F.col("current_value"))
    valued = rows.withColumns({"place": F.row_number().over(order), "value": value})
    return valued.withColumn("value_before", F.lag("value").over(order))


def _latest(name: str) -> Column:
    """By the published date. One number compares far faster than a struct."""
    day = F.when(F.col("is_base"), 0).otherwise(F.unix_date("action_date") + 2**20)
    order = day.cast("long") * 2**32 + F.col("place")
    return F.max_by(name, F.when(F.col(name).isNotNull(), order))


def _last(items: str | Column) -> Column:
    return F.try_element_at(items, F.lit(-1))
