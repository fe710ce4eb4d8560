"""A user's decisions on who is who. They override every rule."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.errors import ProcriskError
from procrisk.parties.names import name_key, tax_key

CONFIRM, REJECT, MERGE, SEPARATE, MERGE_BUYERS = "confirm", "reject", "merge", "separate", "merge_buyers"


class Correction(NamedTuple):
    action: str
    party: str
    other: str | None


def suppliers_called(references: Iterable[str], spellings: DataFrame) -> dict[str, set[str]]:
    """The suppliers that each name, tax id or supplier id may mean."""
    keys = {reference: (name_key(reference), tax_key(reference)) for reference in references}
    if not keys:
        return {}
    rows = spellings.where(
        F.col("supplier_name_key").isin([name for name, _ in keys.values()])
        | F.col("supplier_tax_key").isin([tax or "" for _, tax in keys.values()])
        | F.col("published_supplier_id").isin(list(keys))
        | F.col("supplier_id").isin(list(keys))
    ).collect()
    found = {}
    for reference, (name, tax) in keys.items():
        by_id = [
            row
            for row in rows
            if reference in (row.supplier_id, row.published_supplier_id) or (tax and row.supplier_tax_key == tax)
        ]
        by_name = [row for row in rows if row.supplier_name_key == name]
        found[reference] = {row.supplier_id for row in by_id or by_name}
    return found


def only_supplier(reference: str, suppliers: set[str]) -> str | None:
    if len(suppliers) > 1:
        raise ProcriskError(f'Corrections: {len(suppliers)} suppliers are called "{reference}". Give an id instead.')
    return next(iter(suppliers), None)


def with_merges(rows: DataFrame, key: str, pairs: Sequence[tuple[str, str]]) -> DataFrame:
    """Give each pair one key. The second of a pair keeps its key, and chains are followed."""
    target: dict[str, str] = {}
    for one, other in pairs:
        loser, winner = target.get(one, one), target.get(other, other)
        target = {key: winner if end == loser else end for key, end in target.items()} | {loser: winner}
    return rows.replace(list(target), list(target.values()), subset=[key]) if target else rows
