"""Flags of the bids for one lot. A process has a flag if any of its lots does."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.red_flags.fences import with_fences
from procrisk.red_flags.rules import Rule, any_of, flag, is_one_of
from procrisk.red_flags.tenders import left_out
from procrisk.settings import RedFlagSettings

LOT = "lot"
_OF_THE_PROCESS = (
    *("ocid", "year", "status", "method", "method_details", "category", "buyer_id", "procuring_entity_id"),
    *("published_at", "deadline", "decision_days", "tenderers"),
)


def is_valid() -> Column:
    return F.col("bid_status").eqNullSafe("valid")


def is_disqualified() -> Column:
    return F.col("bid_status").eqNullSafe("disqualified")


def is_settled() -> Column:
    return (F.col("lot_awards") == 1) & (F.col("lot_winners") == 1) & ~F.col("is_lot_pending")


def bid_facts(procedures: DataFrame, bids: DataFrame) -> DataFrame:
    """A row per submitted bid with the facts of its lot, and one for each process that has none."""
    submitted = bids.where(~is_one_of("status", ["invited", "withdrawn"])).withColumnRenamed("status", "bid_status")
    rows = procedures.select(*_OF_THE_PROCESS).join(
        submitted.drop("bid_id", "tenderer_name").hint("shuffle_hash"), "ocid", "left"
    )
    amount, won, tenderer = F.col("amount"), F.col("won"), F.col("tenderer_id")
    # Equal amounts come together, with the bids that name nobody at their end.
    by_price = Window.partitionBy("ocid", "lot").orderBy("currency", "amount", tenderer.asc_nulls_last())
    lot = by_price.rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)
    facts = {
        "bids": F.count("won"),
        "winning": F.min(F.when(is_valid() & won, amount)),
        "losing": F.min(F.when(is_valid() & ~won & tenderer.isNotNull(), amount)),
        "least_disqualified": F.min(F.when(is_disqualified(), amount)),
        "least_admitted": F.min(F.when(F.col("bid_status").isin("valid", "pending"), amount)),
        "statuses": F.count("bid_status"),
        "valid_winning": F.count_if(is_valid() & won),
        "valid_losing": F.count_if(is_valid() & ~won),
        "others_disqualified": F.count_if(is_disqualified() & ~won & ~F.col("is_repeat") & tenderer.isNotNull()),
        "has_joint_bid": F.max(is_valid() & F.col("is_joint")),
        "prices": F.count(F.when(tenderer.isNotNull(), amount)),
    }
    currency = F.when(amount.isNotNull(), F.xxhash64("currency"))
    is_tied = [
        (amount == beside(amount).over(by_price))
        & F.col("currency").eqNullSafe(beside("currency").over(by_price))
        & (tenderer != beside(tenderer).over(by_price))
        for beside in (F.lag, F.lead)
    ]
    return rows.withColumns(
        {
            **{name: value.over(lot) for name, value in facts.items()},
            "currencies_differ": F.min(currency).over(lot) != F.max(currency).over(lot),
            "is_tied": F.coalesce(is_tied[0] | is_tied[1], F.lit(False)),
        }
    )


def with_gap_fences(bids: DataFrame, settings: RedFlagSettings) -> DataFrame:
    """The fences count each lot once, by its winning bid."""
    is_counted = F.col("won") & is_valid() & ~F.col("is_repeat") & ~any_of(_incomparable(settings).values())
    return with_fences(bids, {"gap": F.when(is_counted, _gap())}, settings, F.col("category"))


@flag("R024", "Runner-up very close to the winner", [LOT], ["bid_amount", "bid_status"])
def close_prices(settings: RedFlagSettings) -> Rule:
    says = "The runner-up was only {value} above the winner; the usual gap is over {threshold}."
    is_runner_up = F.col("amount") == F.col("losing")
    return _gap_rule(
        settings, says, _gap() <= F.col("gap_low"), F.col("gap_low"), is_valid() & (F.col("won") | is_runner_up)
    )


@flag("R058", "Winner far below the runner-up", [LOT], ["bid_amount", "bid_status"])
def heavy_discount(settings: RedFlagSettings) -> Rule:
    says = "The runner-up was {value} above the winner; the usual gap is under {threshold}."
    return _gap_rule(settings, says, _gap() >= F.col("gap_high"), F.col("gap_high"), is_valid() & F.col("won"))


@flag("R028", "Identical prices", [LOT], ["bid_amount"])
def identical_prices(settings: RedFlagSettings) -> Rule:
    is_tied = F.col("is_tied")
    return Rule(
        "Different tenderers bid the same amount.",
        is_tied.cast("int"),
        F.when(F.col("prices") > 1, is_tied),
        exempt={**_without_prices(settings), "There was one bid.": F.col("bids") == 1},
        lacking=_no_bids(),
        blames=is_tied,
    )


@flag("R030", "A late bid won", [LOT], ["bid_date", "deadline", "bid_status"])
def late_winner(settings: RedFlagSettings) -> Rule:
    hours = (F.col("submitted_at").cast("long") - F.col("deadline").cast("long")) / 3_600
    return Rule(
        "The winning bid is dated {value} hours after the deadline.",
        hours,
        hours > 0,
        0,
        ",.1f",
        exempt={**left_out(settings), "No valid bid has won.": (F.col("bids") > 0) & (F.col("valid_winning") == 0)},
        # Any other bid says nothing, and comes last so that the winner's state is the process's.
        lacking={**_no_bids(), "The winning bid or the deadline has no date.": ~(F.col("won") & is_valid())},
        blames=F.lit(True),
    )


@flag("R035", "All but the winner disqualified", [LOT], ["bid_status"])
def only_winner_valid(settings: RedFlagSettings) -> Rule:
    others = F.col("others_disqualified")
    return Rule(
        "Only the winner's bid was valid. Tenderers disqualified: {value}.",
        others,
        (others > 0) & (F.col("valid_winning") > 0) & (F.col("valid_losing") == 0),
        1,
        exempt={
            **left_out(settings),
            "It has no single, final winner.": (F.col("lot_winners") != 1) | F.col("is_lot_pending"),
        },
        lacking={**_no_bids(), "The bids have no status.": F.col("statuses") == 0},
        blames=F.col("won") & is_valid(),
    )


@flag("R036", "Lowest bid disqualified", [LOT], ["bid_amount", "bid_status"])
def lowest_disqualified(settings: RedFlagSettings) -> Rule:
    lowest, admitted = F.col("least_disqualified"), F.col("least_admitted")
    return Rule(
        "The lowest bid, of {value}, was disqualified; the next was {threshold}.",
        lowest,
        F.when(admitted.isNotNull(), F.coalesce(lowest <= admitted, F.lit(False))),
        admitted,
        exempt={
            **_without_prices(settings),
            **_mixed_currencies(),
            "There is no active award.": F.col("lot_awards") == 0,
        },
        lacking=_no_bids(),
    )


def _gap() -> Column:
    return F.round(F.try_divide(F.col("losing") - F.col("winning"), F.col("winning")), 3)


def _incomparable(settings: RedFlagSettings) -> dict[str, Column]:
    return {
        **_without_prices(settings),
        **_mixed_currencies(),
        "It has no single, final award to one supplier.": ~is_settled(),
        "It has a joint bid.": F.col("has_joint_bid"),
        "No valid bid lost.": (F.col("statuses") > 0) & (F.col("valid_losing") == 0),
        "The lowest bid did not win.": F.col("losing") < F.col("winning"),
    }


def _gap_rule(settings: RedFlagSettings, says: str, is_raised: Column, fence: Column, blames: Column) -> Rule:
    exempt = {**_incomparable(settings), "The year's gaps give no fence.": _gap().isNotNull() & fence.isNull()}
    return Rule(says, _gap(), is_raised, fence, ",.1%", exempt, _no_bids(), blames)


def _without_prices(settings: RedFlagSettings) -> dict[str, Column]:
    return {
        **left_out(settings),
        "The settings compare no prices for its method.": is_one_of("method_details", settings.no_price_comparison),
    }


def _mixed_currencies() -> dict[str, Column]:
    return {"The bids are in different currencies.": F.col("currencies_differ")}


def _no_bids() -> dict[str, Column]:
    return {"No bid is published.": F.col("bids") == 0}
