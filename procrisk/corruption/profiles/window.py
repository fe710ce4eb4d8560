"""Each supplier's profile in a year, from that year and the two before.

No profile looks past its own year. A banned firm wins nothing afterwards, and a model that could see that silence
would learn the consequence of a sanction in place of its warning signs.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.profiles.network import network_positions
from procrisk.corruption.profiles.pairs import LOG_UNIT, pair_years
from procrisk.corruption.variables import CONTRACT_WEIGHT, SPENDING_WEIGHT
from procrisk.lake.tables.features import FLAG_FEATURES, SUPPLIER_FEATURES

WINDOW_YEARS = 3
_PROFILES = replace(
    SUPPLIER_FEATURES,
    columns={name: each for name, each in SUPPLIER_FEATURES.columns.items() if name not in FLAG_FEATURES.values()},
)
_SUMS = [
    *("contracts", "money", "log_sum", "log_squares", "round", "repeated"),
    *("known_procedure", "direct", "in_procedure", "shared", "co_winners"),
]
# Windows go to tasks by their hash, so it takes spare tasks to keep them apart.
_TASKS_PER_WINDOW = 3


def supplier_profiles(contracts: DataFrame, years: Collection[int]) -> DataFrame:
    """Those years' `supplier_features`, without flags. A window's network needs all its pairs, so each is one task."""
    contracts = contracts.where(F.col("year").isin([year - back for year in years for back in range(WINDOW_YEARS)]))
    windows = F.explode(F.sequence(F.col("year"), F.col("year") + WINDOW_YEARS - 1))
    pairs = pair_years(contracts).withColumn("window", windows).withColumn("buyer_id", F.xxhash64("buyer_id"))
    pairs = pairs.where(F.col("window").isin(*years))
    windows_apart = pairs.repartition(_TASKS_PER_WINDOW * len(years) or 1, "window").groupBy("window")
    return windows_apart.applyInPandas(profiles_of_window, _PROFILES.ddl)


def profiles_of_window(pair_years: pd.DataFrame) -> pd.DataFrame:
    year = pair_years["window"].iloc[0]
    supplier, ids = pd.factorize(pair_years["supplier_id"], sort=True)
    # Sorted, so that floating-point sums do not depend on the order in which Spark sent the rows.
    rows = pair_years.assign(supplier=supplier, buyer=pd.factorize(pair_years["buyer_id"], sort=True)[0])
    rows = rows.drop(columns=["supplier_id", "buyer_id"]).sort_values(["supplier", "buyer", "year"])
    rows[_SUMS] = rows[_SUMS].astype(float).fillna(0)
    rows["log_sum"] *= LOG_UNIT
    rows["log_squares"] *= LOG_UNIT**2
    by_pair = rows.groupby(["supplier", "buyer"])
    pairs = by_pair[_SUMS].sum().join(by_pair[["largest", "size_class"]].max()).reset_index()

    parts = [_own_record(pairs), _against_buyers(pairs), _kind_of_buyers(pairs), network_positions(pairs)]
    profiles = pd.concat([*parts, _direct_awards(rows), _change(rows, year)], axis=1)
    profiles = profiles.assign(supplier_id=ids[profiles.index], year=year, first_year=rows["year"].min())
    return profiles.loc[profiles["contracts_that_year"] > 0, list(_PROFILES.columns)]


def _own_record(pairs: pd.DataFrame) -> pd.DataFrame:
    by_supplier = pairs.groupby("supplier")
    own = by_supplier[_SUMS].sum()
    mean_log = own["log_sum"] / own["contracts"]
    variance = (own["log_squares"] / own["contracts"] - mean_log**2).clip(lower=0)
    return pd.DataFrame(
        {
            "contracts": own["contracts"],
            "spending": own["money"],
            "largest_contract": by_supplier["largest"].max(),
            "buyers": by_supplier.size(),
            "size_class": by_supplier["size_class"].max(),
            "most_from_one_buyer": by_supplier["contracts"].max(),
            "usual_amount": np.expm1(mean_log),
            "amount_spread": np.exp(np.sqrt(variance)),
            "round_share": own["round"] / own["contracts"],
            "repeated_share": own["repeated"] / own["contracts"],
            # 0 / 0 is NaN: with no procedure known, these are unknown.
            "shared_share": own["shared"] / own["in_procedure"],
            "co_winners": own["co_winners"].where(own["in_procedure"] > 0),
            "direct_share": own["direct"] / own["known_procedure"],
        }
    )


def _against_buyers(pairs: pd.DataFrame) -> pd.DataFrame:
    supplier, by_buyer = pairs["supplier"], pairs.groupby("buyer")
    dependence = _share(pairs["money"], pairs.groupby("supplier")["money"].transform("sum"))
    contract_share = pairs["contracts"] / by_buyer["contracts"].transform("max")
    spending_share = _share(pairs["money"], by_buyer["money"].transform("max"))
    usual_log = by_buyer["log_sum"].transform("sum") / by_buyer["contracts"].transform("sum")
    excess_log = (pairs["log_sum"] - usual_log * pairs["contracts"]).groupby(supplier).sum()
    return pd.DataFrame(
        {
            "main_buyer_share": dependence.groupby(supplier).max(),
            "income_concentration": (dependence**2).groupby(supplier).sum(),
            "market_share": _share(pairs["money"], by_buyer["money"].transform("sum")).groupby(supplier).max(),
            "favouritism": (CONTRACT_WEIGHT * contract_share + SPENDING_WEIGHT * spending_share)
            .groupby(supplier)
            .max(),
            "price_ratio": np.exp(excess_log / pairs["contracts"].groupby(supplier).sum()),
            "highest_price_ratio": np.exp(np.log1p(pairs["largest"]) - usual_log).groupby(supplier).max(),
        }
    )


def _kind_of_buyers(pairs: pd.DataFrame) -> pd.DataFrame:
    by_buyer = pairs.groupby("buyer")
    totals, suppliers = by_buyer[_SUMS].sum(), by_buyer.size()
    market_share = _share(pairs["money"], by_buyer["money"].transform("sum"))
    has_other_buyers = pairs.groupby("supplier")["buyer"].transform("size") > 1
    buyers = pd.DataFrame(
        {
            "buyers_suppliers": np.log(suppliers),
            "buyers_concentration": (market_share**2).groupby(pairs["buyer"]).sum(),
            "buyers_overlap": has_other_buyers.groupby(pairs["buyer"]).mean(),
            "buyers_shared_share": totals["shared"] / totals["in_procedure"],
            "buyers_repeat_rate": totals["contracts"] / suppliers,
            "buyers_usual_amount": totals["log_sum"] / totals["contracts"],
        }
    )
    means = buyers.loc[pairs["buyer"]].groupby(pairs["supplier"].to_numpy()).mean()
    return means.assign(
        buyers_suppliers=np.exp(means["buyers_suppliers"]), buyers_usual_amount=np.expm1(means["buyers_usual_amount"])
    )


def _direct_awards(rows: pd.DataFrame) -> pd.DataFrame:
    known = rows[rows["known_procedure"] > 0].sort_values(["direct", "direct_weeks"], ascending=[False, True])
    busiest = known.drop_duplicates("supplier").set_index("supplier")
    return pd.DataFrame({"most_direct_awards": busiest["direct"], "direct_award_weeks": busiest["direct_weeks"]})


def _change(rows: pd.DataFrame, year: int) -> pd.DataFrame:
    """Growth compares shares of each year's total, so that an unfinished year is no fall."""
    now, before = (
        rows[rows["year"] == each].groupby("supplier")[["contracts", "money"]].sum() for each in (year, year - 1)
    )
    share_now, share_before = (each["money"] / each["money"].sum() for each in (now, before))
    first_year = rows.groupby("supplier")["year"].min()
    return pd.DataFrame(
        {
            "contracts_that_year": now["contracts"].reindex(first_year.index, fill_value=0).astype(int),
            "is_new": (first_year == year).astype(float) if first_year.min() < year else np.nan,
            "growth": share_now / share_before.where(share_before > 0),
        }
    )


def _share(part: pd.Series, whole: pd.Series) -> pd.Series:
    return (part / whole).fillna(0)
