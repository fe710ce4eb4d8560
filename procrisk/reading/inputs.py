"""One input of a job, such as its contracts: the rows that the lake holds, with the change that the files bring."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.errors import ProcriskError
from procrisk.lake.freshness import checksum
from procrisk.lake.job import Job
from procrisk.lake.location import local_path
from procrisk.reading.changes import Change, Source, is_meant, planned
from procrisk.reading.distributed import read_records
from procrisk.reading.records import RecordReader
from procrisk.reading.sources import INSIDE, digests, find_sources
from procrisk.version import VERSION


@dataclass(frozen=True)
class Input:
    name: str
    change: Change
    # As the table `sources` will have them.
    sources: list[Source]
    accepted: DataFrame | None = None
    unreadable: DataFrame | None = None

    def rows(self, held: DataFrame | None, new: DataFrame | None) -> DataFrame | None:
        """The held rows that stay, and the new ones."""
        return united(held and held.where(~origin().isin(*self.change.dropped)), new)

    def rejected(self, held: DataFrame | None) -> DataFrame | None:
        """Rows that could not be read stay rejected for as long as their file stays."""
        own = held and held.where((F.col("input") == self.name) & ~F.col("is_set_aside"))
        return self.rows(own, self.unreadable and self.as_rejected(self.unreadable, is_set_aside=False))

    def as_rejected(self, rows: DataFrame, is_set_aside: bool) -> DataFrame:
        return rows.withColumns({"is_set_aside": F.lit(is_set_aside), "input": F.lit(self.name)})


def origin() -> Column:
    """`file_of`, as a column."""
    return F.substring_index("source_file", INSIDE, 1)


def united(*parts: DataFrame | None) -> DataFrame | None:
    present = [part for part in parts if part is not None]
    return reduce(DataFrame.unionByName, present) if present else None


def known_sources(stored: DataFrame | None) -> list[Source]:
    return [] if stored is None else [Source(*row) for row in stored.select(*Source._fields).collect()]


def refuse_idle_patterns(job: Job, sources: Sequence[Source], table: str) -> None:
    for pattern in (*job.settings.replaces, *job.settings.remove):
        if not any(is_meant(source.source_file, [pattern]) for source in sources):
            raise ProcriskError(f"{pattern} matches no file that the lake has had. The table {table} lists them.")


def read_input(job: Job, name: str, reader: RecordReader, known: list[Source]) -> Input:
    """Read those of the given files that the lake does not have yet."""
    settings = job.settings
    known = [source for source in known if source.input == name]
    paths = getattr(settings, name)
    found = find_sources(job.spark, paths, job.lake.location.name)
    given = digests(job.spark, found)
    layouts = [layout.model_dump() for layout in reader.layouts]
    reading = checksum(
        layouts, settings.date_order, settings.decimal_mark, VERSION, name == "sanctions" and settings.country
    )
    is_named_alone = len(given) == 1 and [str(local_path(path) or path) for path in paths] == [*given]
    change = planned(given, reading, known, settings.replaces, settings.remove, is_named_alone)
    new = read_records(job, found.only(change.to_read), reader) if change.to_read else None

    job.notes += [f"{file} was not read: it is not a data file." for file in found.skipped] + change.notes
    if known and change:
        job.notes.append(
            f"Files of {name}: {len(change.to_read):,} read now, {len(change.dropped):,} replaced or removed. "
            "The counts above are the whole lake's."
        )
    if change.not_given and job.name == "run":
        job.notes.append(
            f"The lake's earlier {name} count too, from {len(change.not_given):,} more files such as "
            f"{min(change.not_given)}. The table sources lists them, and --remove takes them out."
        )
    sources = [
        source._replace(removed_by=source.removed_by or job.run_id) if source.source_file in change.dropped else source
        for source in known
    ]
    sources += [Source(file, name, given[file], reading, job.run_id) for file in sorted(change.to_read)]
    sources += [Source(file, name, given[file], reading, job.run_id, job.run_id) for file in sorted(change.passed_over)]
    return Input(name, change, sources, *((new.accepted, new.rejected) if new else ()))
