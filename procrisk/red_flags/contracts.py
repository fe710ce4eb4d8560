"""Flags that need only contracts. Each looks at its contract's year and at earlier ones, never at later ones."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.parties.debarment import DEBARMENT, began_within
from procrisk.parties.names import BY_NAME
from procrisk.red_flags.fences import with_fences
from procrisk.red_flags.rules import Rule, flag, is_one_of
from procrisk.settings import RedFlagSettings

CONTRACT = "contract"
_THRESHOLD = "red_flags.competition_threshold"


def contract_facts(
    contracts: DataFrame, matches: DataFrame | None, has_markets: bool, settings: RedFlagSettings
) -> DataFrame:
    """Spark leaves out the windows and joins that no supported flag reads."""
    # Whole numbers add up to the same in any order.
    money, limit = F.rint("spending"), _legal_threshold(settings)
    if has_markets:
        contracts = with_fences(contracts, {"size": _size()}, settings, F.coalesce("category", "contract_type"))
    buyers = contracts.groupBy("year", "buyer_id").agg(
        F.count("*").alias("buyers_contracts"), F.sum(money).alias("buyers_money")
    )
    by_seller = contracts.where(F.col("category").isNotNull()).groupBy("year", "category", "supplier_id")
    sellers = by_seller.agg(F.count("*").alias("contracts"), F.sum(money).alias("sellers_money"))
    whole = Window.partitionBy("year", "category")
    sellers = sellers.withColumn("market_share", F.try_divide("sellers_money", F.sum("sellers_money").over(whole)))
    markets = {
        "markets_contracts": F.sum("contracts"),
        "concentration": F.sum(F.rint(F.col("market_share") ** 2 * 1e12)),
    }
    sellers = sellers.withColumns({name: value.over(whole) for name, value in markets.items()})

    rows = contracts.withColumns({"pair": F.xxhash64("buyer_id", "supplier_id"), "day": F.unix_date("start_date")})
    in_order = Window.partitionBy("pair").orderBy("day", F.desc("spending"), "contract_id")
    lately = Window.partitionBy("pair").orderBy("day").rangeBetween(-settings.split_days, 0)
    # The lots of one procedure are no split.
    procedure = F.xxhash64(F.coalesce("procedure_id", "contract_id"))
    is_piece = {
        "direct": _is_direct(),
        "small": (F.col("spending") < limit) & (F.col("procedure_type") != "LP"),
    }
    rows = rows.withColumns(
        {
            "earlier_day": F.lag("day").over(in_order),
            "earlier_spending": F.lag("spending").over(in_order),
            "is_second": F.lag("contract_id", 2).over(in_order).isNull() & F.lag("day").over(in_order).isNotNull(),
            **{
                f"{kind}_is_split": F.min(F.when(own, procedure)).over(lately)
                != F.max(F.when(own, procedure)).over(lately)
                for kind, own in is_piece.items()
            },
            **{f"{kind}_money": F.sum(F.when(own, money)).over(lately) for kind, own in is_piece.items()},
            "pairs_money": F.sum(money).over(Window.partitionBy("pair", "year")),
        }
    )
    rows = rows.join(F.broadcast(buyers), ["year", "buyer_id"], "left")
    if has_markets:
        rows = rows.join(sellers.drop("contracts"), ["year", "category", "supplier_id"], "left")
    if matches is not None:
        bans = (
            matches.where(F.col("kind") == DEBARMENT)
            .groupBy("supplier_id")
            .agg(F.collect_list(F.struct("starts_on", "ends_on")).alias("bans"))
        )
        rows = rows.join(F.broadcast(bans), "supplier_id", "left")
    return rows


@flag("R010", "Direct award", [CONTRACT], ["procedure_type"])
def direct_award(settings: RedFlagSettings) -> Rule:
    return Rule(
        "It was awarded without competition.", _is_direct().cast("int"), _is_direct(), exempt=_excluded(settings)
    )


@flag("R002", "Just under the competition threshold", [CONTRACT], [_THRESHOLD])
def just_under(settings: RedFlagSettings) -> Rule:
    return _just_under(settings, {"It was an open tender all the same.": F.col("procedure_type") == "LP"}, F.lit(True))


@flag("R049", "Direct award just under the threshold", [CONTRACT], [_THRESHOLD, "procedure_type"])
def direct_just_under(settings: RedFlagSettings) -> Rule:
    return _just_under(settings, {"It is no direct award.": ~_is_direct()}, _is_direct().isNotNull())


@flag("R011", "Split purchase", [CONTRACT], [_THRESHOLD, "start_date", "procedure_type"])
def split_purchase(settings: RedFlagSettings) -> Rule:
    exempt = {
        "It was an open tender.": F.col("procedure_type") == "LP",
        "It is over the threshold by itself.": F.col("spending") >= _legal_threshold(settings),
    }
    return _pieces(settings, "small", "purchases under the threshold", exempt, F.col("procedure_type").isNotNull())


@flag("R055", "Several direct awards within days", [CONTRACT], [_THRESHOLD, "start_date", "procedure_type"])
def repeated_direct_awards(settings: RedFlagSettings) -> Rule:
    return _pieces(
        settings, "direct", "direct awards", {"It is no direct award.": ~_is_direct()}, _is_direct().isNotNull()
    )


@flag("R016", "Unusually large for its category", [CONTRACT], ["market"])
def unusual_value(settings: RedFlagSettings) -> Rule:
    fence = F.col("size_high")
    return Rule(
        "It is for {value}, where its category's contracts stay under {threshold}.",
        F.col("spending"),
        _size() >= fence,
        F.round(F.pow(10, fence)),
        exempt={"It has no value.": F.col("spending") <= 0, "The year has too few contracts.": fence.isNull()},
        lacking={"Its category is not published.": F.coalesce("category", "contract_type").isNull()},
    )


@flag("R040", "One supplier dominates the buyer", [CONTRACT], ["spending"])
def dominates_buyer(settings: RedFlagSettings) -> Rule:
    share, exempt = F.try_divide("pairs_money", "buyers_money"), F.col("buyers_contracts") < settings.min_contracts
    says = "The supplier took {value} of the buyer's spending that year."
    limit = settings.dominant_share
    return Rule(says, share, share >= limit, limit, ".0%", {"The buyer has too few contracts that year.": exempt})


@flag("R050", "One supplier dominates the market", [CONTRACT], ["category"])
def dominates_market(settings: RedFlagSettings) -> Rule:
    share, limit = F.col("market_share"), settings.dominant_share
    says = "The supplier took {value} of its category's spending that year."
    return Rule(says, share, share >= limit, limit, ".0%", _thin_market(settings))


@flag("R051", "Concentrated market", [CONTRACT], ["category"])
def concentrated_market(settings: RedFlagSettings) -> Rule:
    index, limit = F.col("concentration") / 1e12, settings.concentration
    says = "Few suppliers share its category: the Herfindahl index is {value}."
    return Rule(says, index, index >= limit, limit, ".2f", _thin_market(settings))


@flag("R052", "Small first purchase, then a much larger one", [CONTRACT], ["start_date"])
def jump_after_first(settings: RedFlagSettings) -> Rule:
    ratio, is_dated = F.try_divide("spending", "earlier_spending"), F.col("day").isNotNull()
    return Rule(
        "It is {value} times the buyer's first purchase from this supplier.",
        ratio,
        ratio >= settings.jump,
        settings.jump,
        exempt={
            "It is not the pair's second purchase.": is_dated
            & ~(F.col("is_second") & (F.col("earlier_day") < F.col("day")))
        },
    )


@flag("R046", "Awarded during a debarment", [CONTRACT], ["debarment"])
def while_debarred(settings: RedFlagSettings) -> Rule:
    day = F.coalesce("awarded_on", "start_date")
    is_barred = F.coalesce(
        F.exists("bans", lambda ban: began_within(ban["starts_on"], ban["ends_on"], day)), F.lit(False)
    )
    may_be_barred = F.exists(
        "bans",
        lambda ban: (
            ~F.coalesce(
                (F.coalesce(day < ban["starts_on"], F.col("year") < F.year(ban["starts_on"])))
                | (F.coalesce(day > ban["ends_on"], F.col("year") > F.year(ban["ends_on"]))),
                F.lit(False),
            )
        ),
    )
    return Rule(
        "It was awarded or, with no such date, began while the supplier was debarred.",
        is_barred.cast("int"),
        is_barred,
        lacking={"The supplier was debarred, but a date is missing.": ~is_barred & may_be_barred},
    )


def party_id() -> Column:
    """The id under which the contract's supplier is a subject of flags."""
    in_ocds = F.coalesce("published_supplier_id", F.concat(F.lit(BY_NAME), "supplier_name_key"))
    return F.when(F.col("ocid").isNull(), F.col("supplier_id")).otherwise(in_ocds)


def _is_direct() -> Column:
    return F.col("procedure_type") == "AD"


def _size() -> Column:
    return F.round(F.log10("spending"), 2)


def _legal_threshold(settings: RedFlagSettings) -> Column:
    found = F.lit(None).cast("double")
    for each in settings.competition_threshold:
        is_of_type = F.col("contract_type") == each.contract_type if each.contract_type else F.lit(True)
        found = F.when((F.col("year") >= each.from_year) & is_of_type, each.amount).otherwise(found)
    return found


def _excluded(settings: RedFlagSettings) -> dict[str, Column]:
    return {"The settings exclude its method.": is_one_of("method_details", settings.excluded_methods)}


def _no_threshold(settings: RedFlagSettings) -> dict[str, Column]:
    return {"The settings give no threshold for its year and type.": _legal_threshold(settings).isNull()}


def _thin_market(settings: RedFlagSettings) -> dict[str, Column]:
    return {"Its category has too few contracts that year.": F.col("markets_contracts") < settings.min_market}


def _just_under(settings: RedFlagSettings, exempt: dict[str, Column], is_known: Column) -> Rule:
    spending, limit = F.col("spending") * F.col("parts"), _legal_threshold(settings)
    is_close = F.when(is_known, (spending >= limit * (1 - settings.just_under)) & (spending < limit))
    says = "It is for {value}, just under the threshold of {threshold}."
    return Rule(says, spending, is_close, limit, exempt=_excluded(settings) | exempt, lacking=_no_threshold(settings))


def _pieces(settings: RedFlagSettings, kind: str, noun: str, exempt: dict[str, Column], is_known: Column) -> Rule:
    money, limit = F.col(f"{kind}_money"), _legal_threshold(settings)
    return Rule(
        f"With it, the buyer's {noun} with this supplier in {settings.split_days} days add up to "
        "{value}; the threshold is {threshold}.",
        money,
        F.when(is_known & F.col("day").isNotNull(), F.col(f"{kind}_is_split") & (money >= limit)),
        limit,
        exempt=_excluded(settings) | exempt,
        lacking=_no_threshold(settings),
    )
