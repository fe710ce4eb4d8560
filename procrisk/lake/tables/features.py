"""The tables that the features step writes."""

from procrisk.lake.tables.schema import (
    BUYER,
    CATEGORIES,
    CONTRACT,
    SUPPLIER,
    Column,
    Table,
    number,
)

CONTRACT_FEATURES = Table(
    "contract_features",
    "The hyper-forest paper's 19 variables. A pair is one buyer and one supplier in one year.",
    {
        **CONTRACT,
        "buyer_id": BUYER["buyer_id"],
        "supplier_id": SUPPLIER["supplier_id"],
        **CATEGORIES,
        "beginning_week": Column("int", "Block of seven days from 1 January in which the contract starts, 1 to 53"),
        "ending_week": Column("int", "Block of seven days from 1 January in which the contract ends, 1 to 53"),
        "eb_weeks": Column("int", "Inclusive duration in days, divided by seven and rounded up"),
        "spending": Column("double", "The amount in the lake's currency; in PPP dollars under the paper preset"),
        "t_cont": Column("bigint", "The pair's contracts"),
        "t_spending": Column("double", "The pair's spending"),
        "t_ad": Column("bigint", "The pair's direct awards"),
        "active_weeks": Column("int", "The pair's distinct beginning weeks"),
        "t_cont_max": Column("bigint", "The buyer's largest t_cont that year"),
        "t_spending_max": Column("double", "The buyer's largest t_spending that year"),
        "rad": Column("double", "Share of direct awards: t_ad / t_cont"),
        "fav": Column("double", "Favouritism: 0.33 t_cont / t_cont_max + 0.66 t_spending / t_spending_max"),
        "cpw": Column("double", "Contracts per active week"),
        "spw": Column("double", "Spending per active week"),
    },
    partition_by=("year",),
)

# A flag's place here is its stored bit, so a new one goes at the end.
FLAG_NUMBERS = (2, 3, 10, 11, 13, 16, 18, 24, 25, 28, 29, 30, 35, 36, 38, 40, 46, 48, 49, 50, 51, 52, 55, 58, 61, 62)
# R046 is the label.
FLAG_FEATURES = {f"R{number:03}": f"flag_r{number:03}" for number in FLAG_NUMBERS if number != 46}

SUPPLIER_FEATURES = Table(
    "supplier_features",
    "A supplier in a year in which it won a contract, described from that year and the two before.",
    {
        "supplier_id": SUPPLIER["supplier_id"],
        "year": Column("int", "The last year of the window"),
        "first_year": Column("int", "The first year of the window that has any contract"),
        "contracts_that_year": Column("bigint", "Its contracts in the last year alone"),
        "contracts": number("Its contracts"),
        "spending": number("Its spending, in the lake's currency"),
        "largest_contract": number("Its largest contract"),
        "buyers": number("Its buyers: its degree in the buyer-supplier network"),
        "core_number": number("The largest k for which it is in the network's k-core"),
        "centrality": number("Its PageRank in the network, as a multiple of the average supplier's"),
        "size_class": number("Its largest published size: 1 micro, 2 small, 3 medium, 4 large"),
        "main_buyer_share": number("The share of its spending that comes from its main buyer"),
        "income_concentration": number("The sum of the squared shares of its buyers"),
        "market_share": number("Its largest share of one buyer's spending"),
        "favouritism": number("Its highest fav with any buyer, over the window"),
        "most_from_one_buyer": number("The most contracts that it won from one buyer"),
        "usual_amount": number("The geometric mean of its contracts"),
        "amount_spread": number("The geometric standard deviation of its contracts"),
        "price_ratio": number("Its contracts as a multiple of their buyer's usual one, as a geometric mean"),
        "highest_price_ratio": number("The largest such multiple"),
        "round_share": number("The share of its published amounts that are whole thousands"),
        "repeated_share": number("The share of its contracts whose amount recurs with that buyer in that year"),
        "shared_share": number("The share of its contracts from procedures with several winners"),
        "co_winners": number("The other winners of its procedures, added up"),
        "direct_share": number("The share of direct awards, among contracts whose procedure is known"),
        "most_direct_awards": number("The most direct awards from one buyer in one year"),
        "direct_award_weeks": number("The distinct weeks in which those awards began"),
        "buyers_suppliers": number("How many suppliers its buyers have, as a geometric mean"),
        "buyers_concentration": number("Its buyers' mean sum of squared supplier shares"),
        "buyers_overlap": number("The mean share of its buyers' suppliers that have other buyers too"),
        "buyers_shared_share": number("The mean share of its buyers' contracts from procedures with several winners"),
        "buyers_repeat_rate": number("Its buyers' mean contracts per supplier"),
        "buyers_usual_amount": number("Its buyers' usual contract, as a geometric mean"),
        "is_new": number("1 if it won nothing earlier in the window; null in the lake's first year"),
        "growth": number("Its share of all spending, as a multiple of its share the year before"),
        **{
            name: number(f"The share that raise {code}, of its judged contracts of the last year")
            for code, name in FLAG_FEATURES.items()
        },
    },
    partition_by=("year",),
)
