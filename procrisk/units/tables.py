"""The table of units and those related to it, each as one row per cell."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.errors import ProcriskError
from procrisk.lake.job import Job
from procrisk.reading.distributed import read_records
from procrisk.reading.records import RecordReader
from procrisk.reading.sources import find_sources
from procrisk.spark.literals import literal_rows
from procrisk.text import squeezed
from procrisk.units.cell_rows import LANDMARK, cell_reader

# The name of the units' own table.
OWN = ""
MAX_UNITS = 200_000
_USUAL_IDS = ["unit_id", "id"]


@dataclass(frozen=True)
class Cells:
    """`rows` has each row's unit `key`. `cells` has `key`, `column` (a place in `columns`), `number` and `text`."""

    columns: list[str]
    rows: DataFrame
    cells: DataFrame


@dataclass
class Tables:
    """`units` has `key`, `unit_id`, `unit_name`, `agency` and the `label` as published, in the order of their keys."""

    units: pd.DataFrame
    cells: dict[str, Cells]
    rejected: list[DataFrame] = field(default_factory=list)
    # False where the ids are only the numbers of rows.
    has_ids: bool = True


def key_of(id: Column) -> Column:
    """Spreadsheets drop an id's leading zeros, in one file and not in another."""
    return F.regexp_replace(F.upper(id), r"^0+(?=\d+$)", "")


def id_headings(job: Job, own: str | None) -> list[str]:
    """Of another table's column with the units' ids. A bare `id` there may well number that table's own rows."""
    shared = job.settings.unit_risk.id
    return [own] if own else [shared, "unit_id"] if shared and squeezed(shared) != "ID" else ["unit_id"]


def read(job: Job, paths: Sequence[str], reader: RecordReader, rejected: list[DataFrame]) -> DataFrame:
    sources = find_sources(job.spark, paths, job.lake.location.name)
    job.notes += [f"{file} was not read: it is not a data file." for file in sources.skipped]
    records = read_records(job, sources, reader)
    rejected.append(records.rejected)
    return records.accepted


def read_units(job: Job, known_columns: Sequence[str] | None) -> Tables:
    """`known_columns` are those of a registered model, which needs no label."""
    settings = job.settings.unit_risk
    wanted = {"id": settings.id, "agency": settings.agency, "label": settings.label if known_columns is None else None}
    given = {name: [heading] for name, heading in wanted.items() if heading}
    columns = {"id": _USUAL_IDS, "name": ["unit_name", "name"], **given}
    landmarks = {f"{LANDMARK}{place}": [name] for place, name in enumerate(known_columns or ())}
    required: list[str | list[str]] = [*given] or [["id", *landmarks]]
    rejected: list[DataFrame] = []
    rows = read(job, job.settings.units, cell_reader(job.settings, columns | landmarks, required), rejected)

    files = rows.groupBy("source_file").agg(F.count("*"), F.count("id"), F.count_distinct("row")).collect()
    has_ids = all(ids for _, _, ids, _ in files)
    if any(distinct < count and not ids for _, count, ids, distinct in files):
        raise ProcriskError("The rows of a Delta table have no order to number them by. Name a column in --id.")
    # New units must not take the numbers of earlier ones.
    prefixes = [F.lit(job.run_id)] * (known_columns is not None) + [F.col("source_file")] * (len(files) > 1)
    rows = rows.withColumn("unit_id", F.coalesce("id", F.concat_ws(":", *prefixes, "row")))
    rows = rows.withColumn("key", key_of(F.col("unit_id")))
    units = collected(rows.select("key", "unit_id", F.col("name").alias("unit_name"), "agency", "label"))
    if len(repeated := units["unit_id"][units["key"].duplicated()]):
        raise ProcriskError(
            f'The id "{repeated.iloc[0]}" is on more than one row of the units. Name a column with one id for each '
            "unit in --id, and give a table with several rows for a unit under unit_risk.related."
        )
    return Tables(units, {OWN: _unpacked(rows)}, rejected, has_ids)


def collected(units: DataFrame) -> pd.DataFrame:
    found = pd.DataFrame(units.limit(MAX_UNITS + 1).toPandas())
    if len(found) > MAX_UNITS:
        raise ProcriskError(f"There are over {MAX_UNITS:,} units, which is the limit.")
    return found.sort_values("key", ignore_index=True)


def add_related(job: Job, tables: Tables, needed: Collection[str] | None = None) -> None:
    """`needed` are the tables of a registered model, in which a few new units may well have no row."""
    keys = job.spark.createDataFrame(tables.units[["key"]], "key string")
    for name, related in job.settings.unit_risk.related.items():
        if needed is not None and name not in needed:
            continue
        if not tables.has_ids:
            raise ProcriskError(f"The related table {name} needs the units' ids. Name their column in --id.")
        reader = cell_reader(job.settings, {"id": id_headings(job, related.id)}, ["id"], related.durations)
        rows = read(job, related.path, reader, tables.rejected).withColumn("key", key_of(F.col("id")))
        marked = rows.join(F.broadcast(keys.withColumn("is_known", F.lit(True))), "key", "left")
        [[count, known]] = marked.agg(F.count("*"), F.count("is_known")).collect()
        if not known and needed is None:
            raise ProcriskError(
                f"No row of the related table {name} has a unit's id. Check --id and its own id column."
            )
        if known < count:
            job.notes.append(
                f"{count - known:,} of the {count:,} rows of {name} are of no known unit, and do not count."
            )
        tables.cells[name] = _unpacked(rows, keys)


def _unpacked(rows: DataFrame, keys: DataFrame | None = None) -> Cells:
    headers = dict(sorted(map(tuple, rows.where(F.col("names").isNotNull()).select("header", "names").collect())))
    spelled = {squeezed(name): name for names in headers.values() for name in names}
    number_of = {key: number for number, key in enumerate(sorted(spelled))}
    places = [
        {"header": header, "place": place, "column": number_of[squeezed(name)]}
        for header, names in headers.items()
        for place, name in enumerate(names)
    ]
    columns = literal_rows(rows.sparkSession, places, "header long, place int, column int")
    rows = rows if keys is None else rows.join(F.broadcast(keys), "key", "semi")
    cells = rows.select("key", "header", "texts", F.posexplode("numbers").alias("place", "number"))
    cells = cells.withColumn("text", F.get("texts", F.col("place"))).join(
        F.broadcast(columns), ["header", "place"], "inner"
    )
    return Cells(
        [spelled[key] for key in number_of], rows.select("key"), cells.select("key", "column", "number", "text")
    )


def typed_cells(rows: DataFrame) -> Cells:
    """Of a table that has a `key`, and numbers and texts in its other columns."""
    kinds = {name: kind for name, kind in rows.dtypes if name != "key"}
    cells = (
        F.struct(
            F.lit(place).alias("column"),
            (F.lit(None) if kind == "string" else F.col(name)).cast("double").alias("number"),
            (F.col(name) if kind == "string" else F.lit(None)).cast("string").alias("text"),
        )
        for place, (name, kind) in enumerate(kinds.items())
    )
    return Cells(list(kinds), rows.select("key"), rows.select("key", F.inline(F.array(*cells))))
