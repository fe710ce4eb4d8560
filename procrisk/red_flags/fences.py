"""Tukey's fences, for each year and, where it is large enough, each market in it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.settings import RedFlagSettings
from procrisk.spark.literals import literal_rows

_FEWEST_FOR_QUARTILES = 5
_ENDS = ("low", "high", "q3")


def with_fences(
    rows: DataFrame,
    measures: Mapping[str, Column],
    settings: RedFlagSettings,
    market: Column | None = None,
    is_apart: bool = False,
) -> DataFrame:
    """Add `<name>_low`, `_high` and `_q3` of each measure, which must be rounded so that its values are few.

    A fence that would mean nothing is null. A small market takes its year's fences, unless markets are kept apart.
    """
    keyed = rows.withColumns(
        {
            "fence_year": F.coalesce("year", F.lit(0)),
            "fence_market": F.coalesce(F.lit(None) if market is None else market, F.lit("")),
        }
    )
    keys = ["fence_year", "fence_market"]
    named = [
        F.struct(F.lit(name).alias("name"), value.cast("double").alias("value")) for name, value in measures.items()
    ]
    counts = keyed.select(*keys, F.inline(F.array(*named))).groupBy(*keys, "name", "value").count()
    tally = pd.DataFrame(counts.toPandas())
    found: dict[tuple[int, str], dict[str, float | None]] = {}
    for (year, name), of_year in tally.groupby(["fence_year", "name"]):
        usual = _fences(of_year.dropna(), settings.fence)
        for own_market, own in of_year.groupby("fence_market"):
            known = own.dropna()
            fences = (
                _fences(known, settings.fence)
                if is_apart or (own_market and known["count"].sum() >= settings.min_market)
                else usual
            )
            found.setdefault((int(year), own_market), {}).update(
                zip((f"{name}_{end}" for end in _ENDS), fences, strict=True)
            )
    ddl = ", ".join(
        ["fence_year int, fence_market string", *(f"{name}_{end} double" for name in measures for end in _ENDS)]
    )
    table = literal_rows(
        rows.sparkSession, (dict(zip(keys, key, strict=True)) | own for key, own in found.items()), ddl
    )
    return keyed.join(F.broadcast(table), keys, "left").drop(*keys)


def _fences(tally: pd.DataFrame, width: float) -> tuple[float | None, float | None, float | None]:
    if tally["count"].sum() < _FEWEST_FOR_QUARTILES:
        return None, None, None
    first, third = (_quantile(tally.sort_values("value"), share) for share in (0.25, 0.75))
    if not (reach := width * (third - first)):
        # Any difference at all would be beyond it.
        return None, None, third
    return first - reach if first > reach else None, third + reach, third


def _quantile(tally: pd.DataFrame, share: float) -> float:
    """Hyndman and Fan's eighth definition, as in Cardinal."""
    ends = tally["count"].cumsum().to_numpy()
    place = np.clip((ends[-1] + 1 / 3) * share + 1 / 3, 1, ends[-1])
    below, above = tally["value"].to_numpy()[np.searchsorted(ends, [np.floor(place), np.ceil(place)])]
    return float(below + (above - below) * (place % 1))
