"""What was known of an award on the day that it was signed."""

from collections.abc import Callable

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

_NOT_COMPETED = (
    *("not competed", "not available for competition", "follow-on"),
    *("not competed under simplified procedures", "non-competitive order"),
)
_COMPETED = (
    *("full and open", "open after exclusion of sources", "competed under simplified procedures"),
    *("competitive order", "competed"),
)
_PARTIES = ("vehicle", "office", "vendor")
_OF_THE_PAST = (
    *("vendor_awards", "vendor_value", "vehicle_orders"),
    *(f"{party}_{name}" for party in _PARTIES for name in ("growth", "earlier", "passed")),
)


def fiscal_year_of(day: Column, first_month: int) -> Column:
    """A fiscal year is named after the calendar year that it ends in."""
    return F.year(F.add_months(day, (13 - first_month) % 12))


def with_own_features(awards: DataFrame, first_month: int) -> DataFrame:
    day, planned, competed = F.col("award_date"), F.col("planned_value"), F.col("extent_competed")
    year = fiscal_year_of(day, first_month)
    year_end = F.last_day(F.make_date(year, F.lit((first_month - 2) % 12 + 1), F.lit(1)))
    # FPDS writes 0 where it does not know.
    offers = F.when(F.col("offers") > 0, F.col("offers"))
    # On an award's only row, the end is most likely the one after all extensions.
    planned_end = F.coalesce("potential_end_date", F.when(F.col("has_history"), F.col("end_date")))
    days = F.datediff(planned_end, F.coalesce("start_date", day))
    features = {
        "not_competed": F.when(competed.isin(*_NOT_COMPETED), 1).when(competed.isin(*_COMPETED), 0),
        "offers": offers,
        "single_offer": offers == 1,
        "days_to_year_end": F.datediff(year_end, day),
        "last_month": F.last_day(day) == year_end,
        "option_share": F.when(F.col("has_base_value"), 1 - F.try_divide("value_at_award", planned)),
        "planned_days": F.when(days >= 0, days),
        "log_planned_value": F.log(planned),
        "funded_share": F.try_divide("obligated", planned),
        "roundness": sum(((planned % unit == 0).cast("int") for unit in (1, 100, 1000)), F.lit(0)),
        "days_to_start": F.datediff("start_date", day),
    }
    numbers = {name: value.cast("double") for name, value in features.items()}
    return awards.withColumns({**numbers, "fiscal_year": F.coalesce("published_year", year)})


def past_of(awards: DataFrame, keep: Callable[[DataFrame], DataFrame]) -> DataFrame:
    """For each `award_id`, its parties' records from the days before. An award of the same day is not yet known."""
    # Short rows make the joins quick.
    keys = (F.when(F.col(party).isNotNull(), F.xxhash64(party)).alias(party) for party in _PARTIES)
    awards = awards.select(
        "award_id", "award_date", "fiscal_year", "planned_value", "has_history", "passed_plan_on", *keys
    )
    past = keep(_record_by_day(awards))
    everyone = past.where(F.col("party") == "all").select(
        "award_date", F.coalesce(F.try_divide("passed", "dated"), F.lit(0.0)).alias("usual_rate")
    )
    awards = awards.join(F.broadcast(everyone), "award_date", "left")
    for party in _PARTIES:
        own = past.where(F.col("party") == party).drop("party").withColumnRenamed("key", party)
        # The ones pull a short record towards the usual.
        growth = (F.col("passed") + 1) / (F.col("dated") * F.col("usual_rate") + 1)
        record = {"growth": growth, "earlier": F.col("dated"), "passed": F.col("passed")}
        features = {f"{party}_{name}": F.when(F.col("has_history"), value) for name, value in record.items()}
        if party == "vehicle":
            features["vehicle_orders"] = F.col("earlier").cast("double")
        awards = (
            awards.join(own, [party, "award_date"], "left").withColumns(features).drop("earlier", "dated", "passed")
        )
    return _with_vendors_year(awards).select("award_id", *_OF_THE_PAST)


def _record_by_day(awards: DataFrame) -> DataFrame:
    """For each party and day with an award: its `earlier` awards, those with `dated` changes, and those `passed`."""
    keys = {"all": F.lit(0).cast("long"), **{party: F.col(party) for party in _PARTIES}}
    parties = F.array(*(F.struct(F.lit(party).alias("party"), key.alias("key")) for party, key in keys.items()))
    # A modification may be dated before its award.
    passed_on = F.when(F.col("passed_plan_on").isNotNull(), F.greatest("passed_plan_on", "award_date"))
    events = F.array(
        F.struct(F.col("award_date").alias("day"), F.lit(True).alias("is_award")),
        F.struct(passed_on.alias("day"), F.lit(False).alias("is_award")),
    )
    dated = awards.select("has_history", *_PARTIES, F.inline(events)).where(F.col("day").isNotNull())
    is_award = F.col("is_award")
    counts = {"earlier": is_award, "dated": is_award & F.col("has_history"), "passed": ~is_award}
    days = (
        dated.select("has_history", "day", "is_award", F.inline(parties))
        .where(F.col("key").isNotNull())
        .groupBy("party", "key", "day")
        .agg(*(F.count_if(condition).alias(name) for name, condition in counts.items()))
    )
    before = Window.partitionBy("party", "key").orderBy("day").rowsBetween(Window.unboundedPreceding, -1)
    sums = (F.coalesce(F.sum(name).over(before), F.lit(0)).alias(name) for name in counts)
    records = days.select("party", "key", F.col("day").alias("award_date"), F.col("earlier").alias("awards"), *sums)
    return records.where(F.col("awards") > 0).drop("awards")


def _with_vendors_year(awards: DataFrame) -> DataFrame:
    # Awards with no vendor must not all land in one task.
    year = Window.partitionBy(F.coalesce("vendor", F.xxhash64("award_id")), "fiscal_year").orderBy(
        F.unix_date("award_date")
    )
    before = year.rangeBetween(Window.unboundedPreceding, -1)
    sums = {"vendor_awards": F.count("*").over(before), "vendor_value": F.sum(F.rint("planned_value")).over(before)}
    is_known = F.col("vendor").isNotNull()
    return awards.withColumns({name: F.when(is_known, F.coalesce(value, F.lit(0.0))) for name, value in sums.items()})
