"""Flags of a tender's terms. They judge OCDS processes, and the contracts of any other input."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.red_flags.rules import Rule, flag, is_one_of
from procrisk.settings import RedFlagSettings

TENDER = "tender"
_METHODS = {"LP": "open", "I3P": "selective", "AD": "direct"}


def with_tender_terms(contracts: DataFrame) -> DataFrame:
    """A contract's own columns, as `procedures` has them."""
    return contracts.withColumns(
        {
            "status": F.lit(None).cast("string"),
            "method": F.coalesce(*(F.when(F.col("procedure_type") == code, name) for code, name in _METHODS.items())),
            "published_at": F.col("published_on").cast("timestamp"),
            "deadline": F.col("deadline").cast("timestamp"),
            "decision_days": F.datediff("awarded_on", "deadline"),
        }
    )


def left_out(settings: RedFlagSettings) -> dict[str, Column]:
    return {
        "The tender was cancelled.": F.col("status") == "cancelled",
        "The settings exclude its method.": is_one_of("method_details", settings.excluded_methods),
    }


@flag("R003", "Short tender period", [TENDER], ["published_at", "deadline"])
def short_tender_period(settings: RedFlagSettings) -> Rule:
    own = (F.when(is_one_of("method_details", [name]), days) for name, days in settings.tender_days_by_method.items())
    days, least = _days("published_at", "deadline"), F.coalesce(*own, F.lit(settings.tender_days))
    is_other = ~is_one_of("method", settings.tender_methods) & F.lit(bool(settings.tender_methods))
    return Rule(
        "Days open for bids: {value}, which is under {threshold}.",
        days,
        days < least,
        least,
        exempt={**left_out(settings), "The settings check other methods only.": is_other},
        lacking={"The deadline is before the call.": days < 0},
    )


@flag("R018", "Single bidder", [TENDER], ["tenderers", "method"])
def single_bidder(settings: RedFlagSettings) -> Rule:
    tenderers = F.col("tenderers")
    return Rule(
        "A competitive procedure had one tenderer.",
        tenderers,
        tenderers == 1,
        1,
        exempt={
            **left_out(settings),
            "The procedure is not open or selective.": ~F.col("method").isin("open", "selective"),
            "Nobody has bid.": tenderers == 0,
        },
        lacking={"The method is not published.": F.col("method").isNull()},
    )


@flag("R061", "Very short decision period", [TENDER], ["deadline", "decision_days"])
def quick_decision(settings: RedFlagSettings) -> Rule:
    return _decision(settings, "under", settings.shortest_decision_days)


@flag("R062", "Very long decision period", [TENDER], ["deadline", "decision_days"])
def slow_decision(settings: RedFlagSettings) -> Rule:
    return _decision(settings, "over", settings.longest_decision_days)


def _decision(settings: RedFlagSettings, side: str, limit: int) -> Rule:
    days = F.col("decision_days")
    return Rule(
        f"Days from the deadline to the award: {{value}}, which is {side} {{threshold}}.",
        days,
        days < limit if side == "under" else days > limit,
        limit,
        exempt={**left_out(settings), "A direct award has no bids to judge.": F.col("method") == "direct"},
        lacking={"The award is dated before the deadline.": days < 0},
    )


def _days(start: str, end: str) -> Column:
    return F.floor((F.col(end).cast("long") - F.col(start).cast("long")) / 86_400)
