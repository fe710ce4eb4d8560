"""From transactions to one row per award, with what has become of it."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.awards.transaction_rows import BASE
from procrisk.lake.tables.awards import AWARD_TRANSACTIONS
from procrisk.spark.expressions import total

OVERRUN_RATIO = 1.25
AMBIGUOUS = "its id is on several rows that differ"
NO_VALUE = "no final value"
# Rounding must not count as growth.
_OVER_PLAN = 1.001
_NEAR_CEILING, _EARLY = 0.9, 0.45
_CHANGING = ("award_id", "modification", "action_date", "current_value", "value_change", "ceiling_change")
_AT_AWARD = [
    name for name in AWARD_TRANSACTIONS.columns if name not in (*_CHANGING, "transaction_number", "source_file")
]


def awards_from(transactions: DataFrame, min_planned_value: float) -> DataFrame:
    """Every id in the transactions, with the reason in `left_out` if it is no new award to score."""
    is_base = F.col("modification") == BASE
    # Only an award's own rows stay wide, which spares the sorts most of their bytes.
    narrow = transactions.select(
        *_CHANGING,
        *("transaction_number", "planned_value", "end_date", "precedence", "source_file"),
        F.when(is_base, F.coalesce("base_value", "planned_value")).otherwise(F.col("value_change")).alias("added"),
        F.when(is_base, F.struct(*_AT_AWARD)).alias("terms"),
    )
    timed = _with_running_values(_counted_once(narrow), is_base)
    is_change = ~is_base & (F.col("value") != F.coalesce("value_before", F.lit(0)))
    planned = F.round(total("planned_value"), 4)
    awards = timed.groupBy("award_id").agg(
        F.first(F.when(F.col("place") == 1, F.col("terms")), ignorenulls=True).alias("terms"),
        F.min(F.when(is_base, F.col("action_date"))).alias("award_date"),
        planned.alias("planned"),
        total(F.when(is_base, F.col("added"))).alias("value_at_award"),
        _latest("current_value").alias("final_value"),
        _latest("end_date").alias("latest_end_date"),
        (planned + total("ceiling_change")).alias("ceiling"),
        F.count_if(~is_base).alias("modifications"),
        F.max("is_ambiguous").alias("is_ambiguous"),
        F.sort_array(F.collect_list(F.when(is_change, F.struct("place", "action_date", "value")))).alias("changes"),
    )
    awards = awards.select("*", "terms.*").withColumn("planned_value", F.col("planned")).drop("terms", "planned")
    left_out = (
        F.when(F.col("award_date").isNull(), "modifications of an award that is not in the files")
        .when(F.col("is_vehicle"), "a vehicle to order from")
        .when(F.col("is_ambiguous"), AMBIGUOUS)
        .when(F.col("planned_value").isNull(), "no planned value")
        .when(F.col("planned_value") < min_planned_value, f"planned below {min_planned_value:,g}")
        .when(F.col("final_value").isNull() & F.col("has_history") & F.col("reports_value"), NO_VALUE)
    )
    above_plan = F.filter("changes", lambda change: change["value"] > _OVER_PLAN * F.col("planned_value"))
    return awards.withColumns(
        {
            "left_out": left_out,
            "passed_plan_on": F.get(above_plan, 0)["action_date"],
            "last_change_on": _last("changes")["action_date"],
            "overrun": excess(F.col("final_value")) > 0,
            "overrun_amount": excess(F.col("final_value")),
        }
    )


def excess(value: Column) -> Column:
    """The value above the threshold of an overrun, to the cent."""
    return F.when(value.isNotNull(), F.greatest(F.round(value - OVERRUN_RATIO * F.col("planned_value"), 2), F.lit(0.0)))


def value_after(days: int) -> Column:
    """The value when the award was so many days old. Where no later change is on record, that is its final value."""
    day = F.date_add("award_date", days)
    by_then = _last(F.filter("changes", lambda change: change["action_date"] <= day))["value"]
    return F.when(F.col("last_change_on") > day, F.coalesce(by_then, "value_at_award")).otherwise(F.col("final_value"))


def watchlist(awards: DataFrame) -> DataFrame:
    """Options alone take an award to its ceiling, so coming near it counts only early in the planned time."""
    planned, value = F.col("planned_value"), F.coalesce("final_value", _last("changes")["value"])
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
    return awards.withColumns(columns).where(F.col("status").isNotNull())


def _counted_once(rows: DataFrame) -> DataFrame:
    """Downloads overlap. But rows of one file that share a key and differ may be several awards under one id."""
    key = F.struct("modification", F.coalesce("transaction_number", F.lit("0")))
    content = F.struct("action_date", "planned_value", "current_value", "added")
    order = Window.partitionBy("award_id").orderBy(
        key, F.desc("precedence"), F.desc("source_file"), content, F.hash("terms")
    )
    following = F.lead(F.struct(key.alias("key"), "source_file", content.alias("content"))).over(order)
    is_rival = (following["key"] == key) & (following["source_file"] == F.col("source_file"))
    marked = rows.withColumns(
        {"is_repeat": F.lag(key).over(order) == key, "is_ambiguous": is_rival & (following["content"] != content)}
    )
    return marked.where(~F.coalesce("is_repeat", F.lit(False)))


def _with_running_values(rows: DataFrame, is_base: Column) -> DataFrame:
    """The value is added up from dated changes where a file has them: USAspending restates the totals of old rows."""
    in_number_order = (
        part for name in ("modification", "transaction_number") for part in (F.length(name), F.col(name))
    )
    order = Window.partitionBy("award_id").orderBy(~is_base, "action_date", *in_number_order)
    so_far = order.rowsBetween(Window.unboundedPreceding, Window.currentRow)
    value = F.when(F.col("added").isNotNull(), F.sum("added").over(so_far)).otherwise(F.col("current_value"))
    valued = rows.withColumns({"place": F.row_number().over(order), "value": value})
    return valued.withColumn("value_before", F.lag("value").over(order))


def _latest(name: str) -> Column:
    return F.max_by(name, F.when(F.col(name).isNotNull(), F.col("place")))


def _last(items: str | Column) -> Column:
    return F.try_element_at(items, F.lit(-1))
