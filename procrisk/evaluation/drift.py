"""Whether today's rows still look like those that a model was trained on."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from procrisk.evaluation.measures import Array

LARGE_SHIFT = 0.25
_DECILES = np.linspace(0.1, 0.9, 9)


class Shift(NamedTuple):
    subject: str
    year: int
    stability_index: float
    median_at_training: float | None
    median: float | None
    profiles: int


def reference_of(rows: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """What a model keeps of each column, as JSON: its deciles, and the share of rows between them."""
    reference = {}
    for name, column in rows.items():
        known = column.dropna().to_numpy(float)
        edges = np.unique(np.quantile(known, _DECILES, method="lower")).tolist() if len(known) else []
        reference[name] = {"edges": edges, "shares": _shares(column, edges).tolist(), "median": _median(column)}
    return reference


def shifts(reference: Mapping[str, Mapping[str, Any]], rows: pd.DataFrame, year: int) -> list[Shift]:
    """The population stability index of each column."""
    found = []
    for name, then in reference.items():
        before, now = np.array(then["shares"]), _shares(rows[name], then["edges"])
        index = float(((now - before) * np.log(now / before)).sum())
        found.append(Shift(name, year, index, then["median"], _median(rows[name]), len(rows)))
    return found


def _shares(column: pd.Series, edges: Sequence[float]) -> Array:
    """Gaps have the last bin. Half a row in each keeps the logarithm finite."""
    bins = np.where(column.isna(), len(edges) + 1, np.searchsorted(edges, column.to_numpy(float)))
    counts = np.bincount(bins, minlength=len(edges) + 2) + 0.5
    return np.asarray(counts / counts.sum())


def _median(column: pd.Series) -> float | None:
    return float(column.median()) if column.notna().any() else None
