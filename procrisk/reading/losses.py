"""Stopping an ingest that would cost the lake good rows, or leave it a list that is out of date."""

from collections.abc import Collection
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.errors import ProcriskError
from procrisk.reading.delimited import CUT_OFF
from procrisk.reading.inputs import Input, origin

_ROWS_ALWAYS_FORGIVEN = 1


class Loss(NamedTuple):
    source: str
    rows: int
    lost: int


def refuse_losses(given: Input, held: DataFrame, now: DataFrame, key: str, most: float) -> None:
    """`held` are the lake's rows, and `now` those that it would have."""
    if most == 1:
        return
    successors = now.where(origin().isin(*given.change.successors))
    for source, rows, lost in _losses(held, given.change.superseded, successors, key):
        is_cut_off = given.unreadable and not given.unreadable.where(F.col("reason") == CUT_OFF).isEmpty()
        if is_cut_off or lost > max(_ROWS_ALWAYS_FORGIVEN, most * rows):
            cause = "It ends in the middle of a row" if is_cut_off else "It may be cut short, or of another source"
            raise ProcriskError(
                f"What would replace the lake's {source} lacks {lost:,} of its {rows:,} rows. {cause}, so nothing "
                "was changed. If those rows are to go, add --set max_lost_share=1."
            )


def refuse_undeclared_editions(lists: Input, held: DataFrame, new: DataFrame, key: str) -> None:
    """A firm that has left a list would keep its label from the older edition."""
    arrived = new.where(~origin().isin(*lists.change.superseded))
    for source, rows, lost in _losses(held, lists.change.staying, arrived, key):
        if 2 * lost <= rows:
            raise ProcriskError(
                f"The new list repeats much of the lake's {source}, but lacks {lost:,} of its {rows:,} entries. "
                "If it is a newer edition, add --replaces with that path, and those firms lose their label. "
                "To keep both, add --set keep_older_lists=true."
            )


def _losses(held: DataFrame, sources: Collection[str], successors: DataFrame, key: str) -> list[Loss]:
    """The sources with rows that have no counterpart among the successors."""
    if not sources:
        return []
    identity = F.expr(key).alias("key")
    before = (
        held.where(origin().isin(*sources)).groupBy(origin().alias("source"), identity).agg(F.count("*").alias("rows"))
    )
    after = successors.groupBy(identity).count()
    lost = F.greatest(F.col("rows") - F.coalesce("count", F.lit(0)), F.lit(0))
    totals = before.join(after, "key", "left").groupBy("source").agg(F.sum("rows"), F.sum(lost))
    return sorted(Loss(*row) for row in totals.collect() if row[2])
