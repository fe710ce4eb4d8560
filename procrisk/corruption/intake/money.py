"""The lake's one currency, and conversion into it."""

from collections import Counter
from collections.abc import Iterable
from datetime import date

import pandas as pd
from currency_converter import CurrencyConverter
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.errors import ProcriskError
from procrisk.text import alternatives

PESOS = "MXN"
# Pesos per PPP dollar (OECD), as the hyper-forest paper's authors used them.
PPP_FACTORS = dict(enumerate((7.884, 8.045, 8.328, 8.446, 8.914, 9.174, 9.285, 9.380), start=2013))


def choose_currency(tally: Iterable[tuple[str | None, str | None, int]]) -> str | None:
    """Pick a currency for a new lake from (row's currency, layout's currency, rows)."""
    named: Counter[str] = Counter()
    of_layouts: Counter[str] = Counter()
    unnamed = 0
    for currency, layout_currency, rows in tally:
        if layout_currency:
            of_layouts[layout_currency] += rows
        elif currency:
            named[currency] += rows
        else:
            unnamed += rows
    counts = of_layouts or named
    commonest = min(counts, key=lambda code: (-counts[code], code != PESOS, code), default=None)
    # Where only the exceptions are marked, the commonest name is a foreign one.
    if commonest and not of_layouts and unnamed >= named[commonest]:
        raise ProcriskError(
            f"Most contracts name no currency, and others name {alternatives(sorted(named))}. "
            "Say which the first are in, as in --set currency=MXN."
        )
    return commonest


def with_spending(contracts: DataFrame, currency: str | None) -> DataFrame:
    """Add `spending` in the given currency, at the ECB's rate of the start date. It is null if there is no rate."""
    target = F.lit(currency).cast("string")
    priced = contracts.withColumns(
        {
            "paid_in": F.coalesce("currency", "layout_currency", target),
            "rate_day": F.coalesce("start_date", F.make_date("year", F.lit(7), F.lit(1))),
            "spending_currency": target,
        }
    )
    is_foreign = ~F.col("paid_in").eqNullSafe(target)
    needed = priced.where(is_foreign).select("paid_in", "rate_day").distinct().collect()
    if not needed:
        return priced.withColumn("spending", F.col("amount"))
    rates = contracts.sparkSession.createDataFrame(
        pd.DataFrame(_rates(map(tuple, needed), currency), columns=["paid_in", "rate_day", "rate"]),
        "paid_in string, rate_day date, rate double",
    )
    spending = F.when(is_foreign, F.round(F.col("amount") * F.col("rate"), 2)).otherwise(F.col("amount"))
    return priced.join(F.broadcast(rates), ["paid_in", "rate_day"], "left").withColumn("spending", spending)


def in_ppp_dollars(pesos: Column, year: Column) -> Column:
    """Convert with the nearest year's factor."""
    nearest = F.least(F.greatest(year, F.lit(min(PPP_FACTORS))), F.lit(max(PPP_FACTORS)))
    return pesos / F.coalesce(*(F.when(nearest == known, factor) for known, factor in PPP_FACTORS.items()))


def _rates(needed: Iterable[tuple[str, date]], target: str | None) -> list[tuple[str, date, float]]:
    converter = CurrencyConverter(
        fallback_on_wrong_date=True, fallback_on_missing_rate=True, fallback_on_missing_rate_method="last_known"
    )
    return [
        (currency, day, converter.convert(1, currency, target, day))
        for currency, day in needed
        if {currency, target} <= converter.currencies
    ]
