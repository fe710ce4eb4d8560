"""Reading on the executors: each file in one task, each Delta table in as many as it has."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StringType

from procrisk.errors import ProcriskError
from procrisk.lake.job import Job
from procrisk.reading.formats import MAX_FILE_BYTES, TOO_LARGE
from procrisk.reading.layout import find_header
from procrisk.reading.records import ACCEPTED, ERROR, LACKS, NOTE, REJECTED, RecordReader
from procrisk.reading.sources import find_sources, literal, shown

_ERRORS_SHOWN = 5
_VALUES_THAT_SETTLE_A_COLUMN = 5_000
# Only text that starts like a number, and has a separator, can be read in two ways.
_TWO_WAY_TEXT = r"^\W{0,3}\d+[-/., ]\d"


@dataclass(frozen=True)
class Records:
    names: list[str]
    accepted: DataFrame
    rejected: DataFrame


def read_records(job: Job, paths: Sequence[str], reader: RecordReader, may_be_empty: bool = False) -> Records:
    """Read every file and table. Raises, before anything is written, if one of them cannot be used."""
    sources = find_sources(job.spark, paths, job.lake.location.name)
    parts = [_from_table(name, table, reader) for name, table in sources.tables.items()]
    if sources.files:
        parts.append(_from_files(job.spark, sources.files, reader))
    rows = job.keep(reduce(DataFrame.unionByName, parts))
    tally = rows.groupBy("outcome", "source_file", "reason").count().collect()
    names = [*sources.files, *sources.tables]
    if errors := _errors(names, sorted(map(tuple, tally), key=str)):
        more = [f"... and {len(errors) - _ERRORS_SHOWN} more."] if len(errors) > _ERRORS_SHOWN else []
        raise ProcriskError("\n".join(errors[:_ERRORS_SHOWN] + more))
    if not may_be_empty and not any(row.outcome == ACCEPTED for row in tally):
        raise ProcriskError(f"{', '.join(names)}: there are no rows below the header.")
    job.input_files += names
    job.notes += [f"{name} was not read: it is not a data file." for name in sources.skipped]
    job.notes += sorted(row.reason for row in tally if row.outcome == NOTE)
    return Records(
        names=names,
        accepted=rows.where(F.col("outcome") == ACCEPTED).select("source_file", *reader.fields.names),
        rejected=rows.where(F.col("outcome") == REJECTED).select("source_file", "reason", "raw"),
    )


def _errors(names: Sequence[str], tally: Sequence[tuple[str, str, str, int]]) -> list[str]:
    errors = [reason for outcome, _, reason, _ in tally if outcome == ERROR]
    # Spark passes over a file of no bytes.
    heard_from = {source.partition("!/")[0] for _, source, _, _ in tally}
    errors += [f"{name}: it is empty." for name in names if name not in heard_from]
    usable = {source for outcome, source, _, _ in tally if outcome == ACCEPTED}
    hopeless: dict[str, Counter[str]] = {}
    for outcome, source, reason, count in tally:
        if outcome == REJECTED and source not in usable:
            hopeless.setdefault(source, Counter())[reason] = count
    for source, reasons in hopeless.items():
        errors.append(f"{source}: none of its {reasons.total():,} rows can be used: {reasons.most_common(1)[0][0]}.")
    lacking = Counter(reason for outcome, source, reason, _ in tally if outcome == LACKS and source in usable)
    return errors + [reason for reason, sources in lacking.items() if sources == len(usable)]


def _from_files(spark: SparkSession, files: Sequence[str], reader: RecordReader) -> DataFrame:
    def read(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for path, content in zip(batch["path"], batch["content"], strict=True):
                yield from reader.read_file(shown(path.as_py()), content.as_py())

    # Spark fetches the bytes, so that any store that the cluster can reach works, with the cluster's credentials.
    found = spark.read.format("binaryFile").option("recursiveFileLookup", "true").load([literal(f) for f in files])
    if not all(name.startswith("/") for name in files):
        for file in found.where(F.col("length") > MAX_FILE_BYTES).select("path").take(1):
            raise ProcriskError(f"{shown(file.path)}: {TOO_LARGE}")
    return found.select("path", "content").mapInArrow(read, from_arrow_schema(reader.schema))


def _from_table(name: str, table: DataFrame, reader: RecordReader) -> DataFrame:
    try:
        _, header = find_header([table.columns], reader.layouts)
    except ProcriskError as error:
        raise ProcriskError(f"{name}: {error}") from None
    # A batch alone may not show whether its dates are day-first, and results must not depend on batches.
    texts = [
        F.struct(F.lit(field).alias("field"), table[place].alias("text"))
        for field, place in header.positions.items()
        if isinstance(table.schema[place].dataType, StringType)
    ]
    whole_columns: dict[str, list[str]] = {}
    if texts:
        values = table.select(F.inline(F.array(*texts))).where(F.col("text").rlike(_TWO_WAY_TEXT)).distinct()
        place = F.row_number().over(Window.partitionBy("field").orderBy(F.xxhash64("text")))
        for row in values.withColumn("place", place).where(F.col("place") <= _VALUES_THAT_SETTLE_A_COLUMN).collect():
            whole_columns.setdefault(row.field, []).append(row.text)

    def read(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield from reader.read_batch(name, batch, whole_columns)

    return table.mapInArrow(read, from_arrow_schema(reader.schema))
