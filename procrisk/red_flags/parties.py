"""Flags of a buyer, a procuring entity or a supplier, each in one year."""

import math

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.red_flags.fences import with_fences
from procrisk.red_flags.lots import is_disqualified, is_settled, is_valid
from procrisk.red_flags.rules import Rule, any_of, flag
from procrisk.red_flags.tenders import left_out
from procrisk.settings import RedFlagSettings

BUYER, BIDDING, SELLER = "buyer", "bidding", "seller"
_BENFORD = {digit: math.log10(1 + 1 / digit) for digit in range(1, 10)}
# A small sample strays far by chance, so chi-square must pass its 0.1% point too.
_CHI_SQUARE, _FEWEST_AMOUNTS = 26.12, 100


def buyer_facts(contracts: DataFrame) -> DataFrame:
    amount = F.when((F.col("amount") >= 10) & (F.col("parts") == 1), F.col("amount"))
    digit = F.substring(F.floor(amount).cast("string"), 1, 1).cast("int")
    return contracts.groupBy("year", F.col("buyer_id").alias("subject_id")).agg(
        F.count("procedure_type").alias("contracts"),
        F.count_if(F.col("procedure_type") == "AD").alias("direct"),
        F.count(amount).alias("amounts"),
        *(F.count_if(digit == each).alias(f"digit_{each}") for each in _BENFORD),
    )


def with_buyer_fences(buyers: DataFrame, settings: RedFlagSettings) -> DataFrame:
    return with_fences(
        buyers,
        {"direct": F.when(F.col("contracts") >= settings.min_contracts, _share("direct", "contracts"))},
        settings,
    )


def bidding_facts(bids: DataFrame, settings: RedFlagSettings) -> DataFrame:
    """Of tenderers, and of those who judge their bids."""
    is_contest = is_settled() & is_valid() & ~F.col("is_repeat")
    counts = {
        "submitted": F.col("bid_status").isNotNull(),
        "disqualified": is_disqualified(),
        "contests": is_contest,
        "wins": is_contest & F.col("won"),
    }
    roles = {
        "supplier": F.when(~F.col("is_joint"), F.col("tenderer_id")),
        "buyer": F.col("buyer_id"),
        "procuring_entity": F.col("procuring_entity_id"),
    }
    subjects = F.array(
        *(F.struct(F.lit(role).alias("subject_type"), id.alias("subject_id")) for role, id in roles.items())
    )
    rows = bids.where(F.col("won").isNotNull() & ~any_of(left_out(settings).values()))
    rows = rows.select("year", *(own.alias(name) for name, own in counts.items()), F.inline(subjects))
    return (
        rows.where(F.col("subject_id").isNotNull())
        .groupBy("year", "subject_type", "subject_id")
        .agg(*(F.count_if(name).alias(name) for name in counts))
    )


def with_bidding_fences(parties: DataFrame, settings: RedFlagSettings) -> DataFrame:
    contests = F.when(F.col("contests") > 0, F.col("contests"))
    measures = {
        "disqualified": _share("disqualified", "submitted"),
        "wins": _share("wins", "contests"),
        "contests": contests,
    }
    return with_fences(parties, measures, settings, F.col("subject_type"), is_apart=True)


def seller_facts(contracts: DataFrame, procedures: DataFrame | None, settings: RedFlagSettings) -> DataFrame:
    """Outside OCDS, each contract counts as a process."""
    wins = contracts.where(F.col("ocid").isNull() & F.col("category").isNotNull())
    wins = wins.select("year", "supplier_id", F.col("category").alias("division"), F.lit(True).alias("is_first"))
    if procedures is not None:
        won = procedures.where(~any_of(left_out(settings).values())).select("year", F.inline("divisions_won"))
        each = won.select("year", "supplier_id", F.posexplode("divisions").alias("place", "division"))
        wins = wins.unionByName(each.withColumn("is_first", F.col("place") == 0).drop("place"))
    divisions = wins.groupBy("year", F.col("supplier_id").alias("subject_id"), "division").agg(
        F.count_if("is_first").alias("won")
    )
    return divisions.groupBy("year", "subject_id").agg(F.sum("won").alias("processes"), F.count("*").alias("divisions"))


def with_seller_fences(sellers: DataFrame, settings: RedFlagSettings) -> DataFrame:
    return with_fences(
        sellers, {"divisions": F.when(F.col("processes") >= settings.min_processes, F.col("divisions"))}, settings
    )


@flag("R013", "The buyer seldom uses competition", [BUYER], ["procedure_type"])
def many_direct_awards(settings: RedFlagSettings) -> Rule:
    says = "{value} of its contracts were direct awards; other buyers stay under {threshold}."
    return _over_fence(
        says, _share("direct", "contracts"), "direct", F.col("contracts") < settings.min_contracts, ".0%"
    )


@flag("R029", "The buyer's amounts depart from Benford's law", [BUYER], ["spending"])
def benford(settings: RedFlagSettings) -> Rule:
    amounts = F.col("amounts")
    gaps = {usual: F.try_divide(F.col(f"digit_{digit}"), amounts) - usual for digit, usual in _BENFORD.items()}
    deviation = sum(map(F.abs, gaps.values()), F.lit(0)) / len(gaps)
    chi_square = amounts * sum((gap * gap / usual for usual, gap in gaps.items()), F.lit(0))
    return Rule(
        "The first digits of its amounts stray from Benford's law by {value} on average.",
        deviation,
        (deviation > settings.benford_deviation) & (chi_square > _CHI_SQUARE),
        settings.benford_deviation,
        ".3f",
        {"It has too few contracts that year.": amounts < _FEWEST_AMOUNTS},
    )


@flag("R038", "Many bids disqualified", [BIDDING], ["bid_status"])
def many_disqualified(settings: RedFlagSettings) -> Rule:
    says = "{value} of the bids were disqualified; others stay under {threshold}."
    return _over_fence(
        says, _share("disqualified", "submitted"), "disqualified", F.col("submitted") < settings.min_bids, ".0%"
    )


@flag("R025", "Bids often and seldom wins", [BIDDING], ["bid_status"])
def habitual_loser(settings: RedFlagSettings) -> Rule:
    share, fence, contests = _share("wins", "contests"), F.col("wins_low"), F.col("contests")
    return Rule(
        "It bid often, and won {value} of the time; others win over {threshold}.",
        share,
        (contests >= F.col("contests_q3")) & (share <= fence),
        fence,
        ".0%",
        {
            "It has too few bids that year.": contests < settings.min_bids,
            "The year's win ratios give no fence.": fence.isNull(),
        },
        concerns=F.col("subject_type") == "supplier",
    )


@flag("R048", "The supplier sells very different things", [SELLER], ["won_category"])
def sells_everything(settings: RedFlagSettings) -> Rule:
    says = "It won in {value} categories; suppliers as busy stay under {threshold}."
    return _over_fence(says, F.col("divisions"), "divisions", F.col("processes") < settings.min_processes, ",.1f")


def _share(part: str, whole: str) -> Column:
    return F.round(F.try_divide(F.col(part), F.col(whole)), 3)


def _over_fence(says: str, value: Column, measure: str, has_too_few: Column, shown: str) -> Rule:
    fence = F.col(f"{measure}_high")
    exempt = {"It has too few to judge that year.": has_too_few, "The year's figures give no fence.": fence.isNull()}
    return Rule(says, value, value >= fence, fence, shown, exempt)
