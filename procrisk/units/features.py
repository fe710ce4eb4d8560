"""From cells to one row of features per unit: one-hot categories, and four summaries of each related table."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.ensembles.learners import Matrix
from procrisk.errors import ProcriskError
from procrisk.spark.expressions import total
from procrisk.spark.literals import literal_rows
from procrisk.text import squeezed
from procrisk.units.columns import CATEGORY, NUMBER, Described, level
from procrisk.units.tables import OWN, Cells

SUMMARIES = ("minimum", "maximum", "mean", "total")
MAX_FEATURES, MAX_VALUES = 10_000, 250_000_000
_ROWS = "rows"


class Definition(NamedTuple):
    """A column's value or, with a `level`, whether it has that one. With no column, a related table's rows."""

    table: str
    column: str | None
    level: str | None = None
    summary: str | None = None
    fill: float = 0

    @property
    def name(self) -> str:
        subject = self.column if self.level is None else f"{self.column} = {self.level}"
        if self.table == OWN:
            return str(subject)
        return f"{self.table}: {self.summary} of {subject}" if self.column else f"{self.table}: {_ROWS}"


def definitions_of(columns: Sequence[Described], tables: Sequence[str]) -> Iterator[Definition]:
    yield from (Definition(table, None) for table in tables if table != OWN)
    for table, name, kind, fill, levels in columns:
        if table == OWN or kind in (NUMBER, CATEGORY):
            for each in (None,) if kind == NUMBER else levels:
                for summary in (None,) if table == OWN else SUMMARIES:
                    yield Definition(table, name, each, summary, fill)


def feature_matrix(keys: pd.Series, tables: Mapping[str, Cells], definitions: Sequence[Definition]) -> Matrix:
    """A unit with no row in a related table has zeros for it."""
    if len(definitions) > MAX_FEATURES or len(definitions) * len(keys) > MAX_VALUES:
        raise ProcriskError(
            f"{len(keys):,} units would have {len(definitions):,} features. The limits are {MAX_FEATURES:,} features "
            f"and {MAX_VALUES:,} values. Leave out columns with many categories in unit_risk.ignore."
        )
    x = np.zeros((len(keys), len(definitions)), np.float32)
    parts: list[DataFrame] = []
    for table in dict.fromkeys(definition.table for definition in definitions):
        if table not in tables:
            raise ProcriskError(f"The model needs the related table {table}. Give it under unit_risk.related.")
        own = {place: definition for place, definition in enumerate(definitions) if definition.table == table}
        parts += _values(tables[table], own, is_related=table != OWN)
    if parts:
        values = reduce(DataFrame.union, parts).where(F.col("value") != 0)
        by_unit = values.groupBy("key").agg(F.collect_list("feature"), F.collect_list(F.col("value").cast("float")))
        found = pd.DataFrame(by_unit.toPandas())
        for row, (_, features, numbers) in zip(pd.Index(keys).get_indexer(found["key"]), found.to_numpy(), strict=True):
            x[row, features] = numbers
    return x


def _values(table: Cells, definitions: Mapping[int, Definition], is_related: bool) -> Iterator[DataFrame]:
    """Rows of `key`, `feature` and `value`."""
    sizes = table.rows.groupBy("key").agg(F.count("*").alias(_ROWS))
    for place, definition in definitions.items():
        if definition.column is None:
            yield sizes.select("key", F.lit(place).alias("feature"), F.col(_ROWS).cast("double").alias("value"))
    places = {squeezed(name): place for place, name in enumerate(table.columns)}
    if lacking := sorted({d.column for d in definitions.values() if d.column and squeezed(d.column) not in places}):
        raise ProcriskError(f"The model needs columns that the input lacks: {', '.join(lacking[:10])}.")
    sources: dict[tuple[int, str, float], dict[str | None, int]] = {}
    for place, (_, column, own_level, summary, fill) in definitions.items():
        if column:
            sources.setdefault((places[squeezed(column)], own_level or "", fill), {})[summary] = place
    records = [
        {
            "column": column,
            "level": own_level,
            "fill": fill,
            "source": number,
            "features": [own.get(s) for s in (SUMMARIES if is_related else [None])],
        }
        for number, ((column, own_level, fill), own) in enumerate(sources.items())
    ]
    known = F.broadcast(
        literal_rows(
            table.rows.sparkSession, records, "column int, level string, fill double, source int, features array<int>"
        )
    )
    # A number has no level.
    is_number = F.col("column").isin([column for column, own_level, _ in sources if not own_level])
    cells = table.cells.withColumn("level", F.when(is_number, "").otherwise(level())).join(
        known, ["column", "level"], "inner"
    )
    cells = cells.withColumn("value", F.when(is_number, F.coalesce("number", "fill")).otherwise(1.0))
    if not is_related:
        yield cells.select("key", F.col("features")[0].alias("feature"), "value")
        return
    sums = cells.groupBy("key", "source").agg(
        *(F.min("value").alias("least"), F.max("value").alias("most")),
        total("value").alias("sum"),
        F.count("*").alias("cells"),
    )
    sums = sums.join(F.broadcast(sizes), "key", "inner").join(known.select("source", "features"), "source", "inner")
    # Rows without that level have no cell here, and count as zeros.
    least = F.when(F.col("cells") < F.col(_ROWS), F.least("least", F.lit(0.0))).otherwise(F.col("least"))
    summaries = F.array(least, F.col("most"), F.col("sum") / F.col(_ROWS), F.col("sum")).alias("value")
    pairs = sums.select("key", F.col("features").alias("feature"), summaries)
    yield pairs.select("key", F.inline(F.arrays_zip("feature", "value"))).where(F.col("feature").isNotNull())
