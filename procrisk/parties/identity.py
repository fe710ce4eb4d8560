"""Which rows are one supplier."""

from collections.abc import Sequence
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.parties.corrections import MERGE, SEPARATE, Correction, only_supplier, suppliers_called, with_merges
from procrisk.parties.names import PERSON, name_key
from procrisk.parties.persons import PERSONS_RFC
from procrisk.spark.expressions import digest
from procrisk.spark.plans import broadcast_if_few

SPELLING = ("published_supplier_id", "supplier_name_key", "supplier_tax_key")
# No firm has more names than this. A "tax id" that does is a clerk's filler.
_MOST_NAMES_PER_TAX_ID = 10


def id_from_name(prefix: str, *keys: Column) -> Column:
    return F.concat(F.lit(f"{prefix}-"), digest(*keys))


def is_person() -> Column:
    has_persons_id = F.col("supplier_tax_key").rlike(PERSONS_RFC)
    return F.coalesce(has_persons_id, F.col("supplier_name_key").startswith(PERSON))


def spellings_in(contracts: DataFrame, *also: str) -> DataFrame:
    """Each distinct way in which a supplier is named, with one of its published names."""
    # Spark sorts to find the least of strings, so the rows are first made few.
    few = contracts.select(*SPELLING, *also, "supplier_name").repartition("supplier_name_key").distinct()
    return few.groupBy(*SPELLING, *also).agg(F.min("supplier_name").alias("supplier_name"))


def resolve_suppliers(spellings: DataFrame, corrections: Sequence[Correction] = ()) -> DataFrame:
    """Give each spelling a `supplier_id`. Its tax key moves to `given_tax_key`, and stays only if it identifies one.

    A tax id identifies a supplier, so two different ones never merge, even under one published id.
    A firm's name without one takes the tax id
    that it has on other rows, if there is exactly one. A person's name never does.
    """
    tax_id, name = F.col("supplier_tax_key"), F.col("supplier_name_key")
    # Rows without a tax id are spread by name, or they would all meet in one task.
    same_tax_id = Window.partitionBy(F.coalesce(tax_id, name))
    names_per_tax_id = F.max(F.dense_rank().over(same_tax_id.orderBy(name))).over(same_tax_id)
    trusted = spellings.withColumns(
        {"given_tax_key": tax_id, "supplier_tax_key": F.when(names_per_tax_id <= _MOST_NAMES_PER_TAX_ID, tax_id)}
    )
    first, last = (extreme(tax_id).over(Window.partitionBy(name)) for extreme in (F.min, F.max))
    separated = [name_key(correction.party) for correction in corrections if correction.action == SEPARATE]
    may_join = ~name.startswith(PERSON) & ~first.rlike(PERSONS_RFC) & ~name.isin(separated)
    sole_tax_id = F.when((first == last) & may_join, first)
    same_id = Window.partitionBy(F.coalesce("published_supplier_id", name))
    is_reused = F.min(tax_id).over(same_id) != F.max(tax_id).over(same_id)
    published = F.when(~F.coalesce(is_reused, F.lit(False)), F.col("published_supplier_id"))
    # One firm under two published ids would be two suppliers, and one could teach the model the other's label.
    legal = F.coalesce(tax_id, F.when(F.col("own_id").isNull(), F.col("sole_tax_id")).otherwise(F.col("ids_tax_id")))
    marked = trusted.withColumns(
        {"own_id": published, "sole_tax_id": sole_tax_id, "ids_tax_id": F.max(tax_id).over(same_id)}
    )
    first_id = F.min("own_id").over(Window.partitionBy(F.coalesce(legal, "own_id", name)))
    resolved = marked.select(
        *trusted.columns, F.coalesce(first_id, legal, id_from_name("S", name)).alias("supplier_id")
    )
    return _merged(resolved, [correction for correction in corrections if correction.action == MERGE])


def with_supplier_id(contracts: DataFrame, resolved: DataFrame) -> DataFrame:
    """Put each spelling's `supplier_id` and trusted tax key on its contracts, which must have `given_tax_key`."""
    given = ("published_supplier_id", "supplier_name_key", "given_tax_key")
    ids = resolved.select(*(F.col(name).alias(f"_{name}") for name in given), "supplier_id", "supplier_tax_key")
    rows = contracts.drop("supplier_id", "supplier_tax_key")
    same_spelling = reduce(and_, (F.col(name).eqNullSafe(F.col(f"_{name}")) for name in given))
    return rows.join(broadcast_if_few(ids, resolved.count()), same_spelling, "inner").drop(
        *(f"_{name}" for name in given)
    )


def _merged(resolved: DataFrame, merges: Sequence[Correction]) -> DataFrame:
    called = suppliers_called((reference for _, *both in merges for reference in both if reference), resolved)
    ids = {reference: only_supplier(reference, suppliers) for reference, suppliers in called.items()}
    pairs = [(one, other) for merge in merges if (one := ids[merge.party]) and (other := ids[merge.other or ""])]
    return with_merges(resolved, "supplier_id", pairs)
