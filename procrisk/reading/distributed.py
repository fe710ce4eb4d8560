"""Reading on the executors: each file in one task, each Delta table in as many as it has."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StringType

from procrisk.errors import ProcriskError
from procrisk.lake.job import Job
from procrisk.reading.layout import find_header
from procrisk.reading.records import ACCEPTED, ERROR, LACKS, NOTE, REJECTED, RecordReader
from procrisk.reading.sources import Sources, file_of, map_files

_ERRORS_SHOWN = 5
_ROWS_ALWAYS_FORGIVEN = 2
_VALUES_THAT_SETTLE_A_COLUMN = 5_000
# Only text that starts like a number, and has a separator, can be read in two ways.
_TWO_WAY_TEXT = r"^\W{0,3}\d+[-/., ]\d"


@dataclass(frozen=True)
class Records:
    accepted: DataFrame
    rejected: DataFrame


def read_records(job: Job, sources: Sources, reader: RecordReader, may_be_empty: bool = False) -> Records:
    """Read every file and table. Raises, before anything is written, if one of them cannot be used."""
    parts = [_from_table(name, table, reader) for name, table in sources.tables.items()]
    if sources.files:
        parts.append(map_files(job.spark, sources.files, reader.read_file, reader.schema))
    rows = job.keep(reduce(DataFrame.unionByName, parts))
    tally = rows.groupBy("outcome", "source_file", "reason").count().collect()
    names = [*sources.files, *sources.tables]
    if errors := _errors(names, sorted(map(tuple, tally), key=str), job.settings.max_rejected_share):
        more = [f"... and {len(errors) - _ERRORS_SHOWN} more."] if len(errors) > _ERRORS_SHOWN else []
        raise ProcriskError("\n".join(errors[:_ERRORS_SHOWN] + more))
    if not may_be_empty and not any(row.outcome == ACCEPTED for row in tally):
        raise ProcriskError(f"{', '.join(names)}: there are no rows below the header.")
    job.input_files += names
    job.notes += sorted(row.reason for row in tally if row.outcome == NOTE)
    return Records(
        accepted=rows.where(F.col("outcome") == ACCEPTED).select("source_file", *reader.fields.names),
        rejected=rows.where(F.col("outcome") == REJECTED).select("source_file", "reason", "raw"),
    )


def _errors(names: Sequence[str], tally: Sequence[tuple[str, str, str, int]], most_rejected: float) -> list[str]:
    errors = [reason for outcome, _, reason, _ in tally if outcome == ERROR]
    # Spark passes over a file of no bytes.
    heard_from = {file_of(source) for _, source, _, _ in tally}
    errors += [f"{name}: it is empty." for name in names if name not in heard_from]
    usable: Counter[str] = Counter({source: count for outcome, source, _, count in tally if outcome == ACCEPTED})
    rejected: dict[str, Counter[str]] = {}
    for outcome, source, reason, count in tally:
        if outcome == REJECTED:
            rejected.setdefault(source, Counter())[reason] = count
    errors += filter(
        None, (too_many_rejected(name, why, usable[name], most_rejected) for name, why in rejected.items())
    )
    lacking = Counter(reason for outcome, source, reason, _ in tally if outcome == LACKS and source in usable)
    return errors + [reason for reason, sources in lacking.items() if sources == len(usable)]


def too_many_rejected(source: str, reasons: Counter[str], usable: int, most: float) -> str | None:
    """The message for a file that has too few usable rows to be trusted."""
    rejected, (reason, _) = reasons.total(), reasons.most_common(1)[0]
    if not usable:
        return f"{source}: none of its {rejected:,} rows can be used: {reason}."
    if rejected > max(_ROWS_ALWAYS_FORGIVEN, most * (rejected + usable)):
        return (
            f"{source}: {rejected:,} of its {rejected + usable:,} rows cannot be used, which is over {most:.0%}. The "
            f"commonest reason: {reason}. Mend the file, or raise the setting max_rejected_share."
        )
    return None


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
