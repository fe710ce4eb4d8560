"""Each award's transactions, added up. This runs inside a task, on arrays: Spark's windows take five times as long."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from procrisk.awards.transaction_rows import BASE
from procrisk.lake.tables.awards import AWARD_TRANSACTIONS
from procrisk.reading.records import fields_of

_AMOUNTS = ("planned_value", "base_value", "obligated", "current_value", "value_change", "ceiling_change")
_OF_ONE_ROW = ("modification", "transaction_number", "action_date", *_AMOUNTS)
_TERMS = [field for field in fields_of(AWARD_TRANSACTIONS) if field.name not in _OF_ONE_ROW]
_CHANGE = pa.struct([("known_on", pa.date32()), ("value", pa.float64())])
_SUMS = ("planned_value", "obligated", "value_at_award", "ceiling", "dated_value", "reported_value")
LEDGER = pa.schema(
    [
        *_TERMS,
        *((name, pa.float64()) for name in _SUMS),
        *((name, pa.date32()) for name in ("award_date", "latest_end_date")),
        *((name, pa.bool_()) for name in ("has_base_value", "is_ambiguous", "has_ambiguous_rows")),
        ("modifications", pa.int32()),
        ("changes", pa.list_(_CHANGE)),
    ]
)
# P00001, A00001 and P90001 are numbered apart.
_SERIES = re.compile(r"\D+9?|")


def ledgers(transactions: pa.Table) -> pa.Table:
    """One row per award. The table has all of each award's transactions, with their file's `precedence` and `file`."""
    rows = _in_time_order(_counted_once(_as_numbers(transactions)))
    award, is_base = rows["award"], rows["is_base"]

    def total(values: pd.Series) -> pd.Series:
        return values.groupby(award).sum(min_count=1)

    # From dated changes where a file has them: USAspending restates the totals of old rows.
    value = rows["added"].groupby(award).cumsum().fillna(rows["current_value"])
    is_change = ~is_base & value.notna() & (value != value.groupby(award).shift())
    # The final value goes by the published dates.
    latest = rows.iloc[np.lexsort((rows["day"], ~is_base, award))].groupby("award")[["current_value", "end"]].last()
    first = rows[award.diff() != 0].set_index("award")
    terms = transactions.select([field.name for field in _TERMS]).take(first["row"].to_numpy())
    has_history = terms["has_history"].to_numpy()
    columns = {
        "planned_value": total(rows["planned_value"].where(is_base)).round(4),
        "obligated": total(rows["obligated"].where(is_base)),
        "value_at_award": total(rows["added"].where(is_base)),
        "ceiling": total(rows["planned_value"]) + total(rows["ceiling_change"]).fillna(0),
        "dated_value": total(rows["added"]),
        # Without modifications, an award's rows are its lines.
        "reported_value": latest["current_value"].where(has_history, total(rows["current_value"])),
        "award_date": _dates(first["day"].where(first["is_base"])),
        "latest_end_date": _dates(latest["end"]),
        "has_base_value": first["base_value"].notna(),
        "is_ambiguous": total(rows["is_ambiguous"] & rows["is_unmodified"]) > 0,
        "has_ambiguous_rows": total(rows["is_ambiguous"]) > 0,
        "modifications": total(~rows["is_unmodified"]),
        "changes": pa.ListArray.from_arrays(
            np.append(0, total(is_change).cumsum()).astype(np.int32),
            pa.StructArray.from_arrays(
                [_dates(rows["known_on"][is_change]), value[is_change].to_numpy()], fields=_CHANGE
            ),
        ),
    }
    return pa.table({**dict(zip(terms.column_names, terms.columns, strict=True)), **columns}).cast(LEDGER)


def _as_numbers(transactions: pa.Table) -> pd.DataFrame:
    modification, spellings = _ranks(transactions["modification"])
    series = pd.factorize(np.array([BASE if text == BASE else _SERIES.findall(text)[0] for text in spellings]))[0]
    rows = transactions.select([*_AMOUNTS, "precedence", "file", "has_history"]).to_pandas()
    is_unmodified = (np.array(spellings) == BASE)[modification]
    return rows.assign(
        row=rows.index,
        award=transactions["award_id"].combine_chunks().dictionary_encode().indices.to_numpy(),
        modification=modification,
        series=series[modification],
        line=_ranks(transactions["transaction_number"].fill_null("0"))[0],
        day=transactions["action_date"].cast(pa.int32()).to_numpy(),
        end=transactions["end_date"].cast(pa.int32()).to_numpy(),
        is_unmodified=is_unmodified,
        added=rows["base_value"].fillna(rows["planned_value"]).where(is_unmodified, rows["value_change"]),
    )


def _counted_once(rows: pd.DataFrame) -> pd.DataFrame:
    """Downloads overlap. But rows that share a key and differ may be several awards under one id."""
    key = ["award", "modification", "line"]
    rows = rows.iloc[np.lexsort((rows["file"], -rows["precedence"], *(rows[name] for name in key[::-1])))]

    def is_as_before(*names: str) -> NDArray[np.bool_]:
        columns = (rows[name].fillna(-np.inf).to_numpy() for name in names)
        return np.append(False, np.logical_and.reduce([column[1:] == column[:-1] for column in columns]))

    is_repeat = is_as_before(*key)
    agrees = np.where(
        is_as_before("file"),
        is_as_before("day", "planned_value", "current_value", "added"),
        rows["has_history"] | is_as_before("day"),
    )
    has_rival = np.bincount((~is_repeat).cumsum() - 1, is_repeat & ~agrees) > 0
    return rows[~is_repeat].assign(is_ambiguous=has_rival)


def _in_time_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Modifications may be backdated by years, so none is `known_on` a day before an earlier one of its series."""
    days = rows.groupby(["award", "series"], sort=False)["day"]
    rows = rows.assign(
        known_on=rows["day"].where(rows["is_unmodified"], days.cummax()),
        # A line that was added to an order later was no part of its plan.
        is_base=rows["is_unmodified"] & (rows["day"] == days.transform("min")),
    )
    return rows.iloc[np.lexsort((rows["known_on"], ~rows["is_base"], rows["award"]))].reset_index(drop=True)


def _ranks(texts: pa.ChunkedArray) -> tuple[NDArray[np.int32], list[str]]:
    """Each text's place in an order where 10 follows 9, and that order."""
    order = sorted(pc.unique(texts).to_pylist(), key=lambda text: (len(text), text))
    return pc.index_in(texts, pa.array(order)).to_numpy(), order


def _dates(days: pd.Series) -> pa.Array:
    return pa.array(days).cast(pa.int32()).cast(pa.date32())
