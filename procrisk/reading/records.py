"""What the reader does with one file or batch, inside a Spark task."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched

import pyarrow as pa
import pyarrow.compute as pc

from procrisk.errors import ProcriskError
from procrisk.lake.tables.schema import Table
from procrisk.reading.formats import read_parts
from procrisk.reading.grid import Grid, grid_from_arrow
from procrisk.reading.layout import MAPPING_SETTING, Header, Layout
from procrisk.reading.ocds import Release, Releases
from procrisk.reading.sheet import Sheet
from procrisk.settings import Settings
from procrisk.spark.workers import without_cycle_collection
from procrisk.text import squeezed

# Remarks and errors travel as rows too: an exception in a task would be retried, then buried in a Java trace.
ACCEPTED, REJECTED, NOTE, ERROR, LACKS = "accepted", "rejected", "note", "error", "lacks"
_BOOKKEEPING = ("outcome", "source_file", "reason", "raw")
_ROWS_PER_BATCH, _RELEASES_PER_BATCH = 50_000, 500
_TYPES = {
    "string": pa.string(),
    "double": pa.float64(),
    "int": pa.int32(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "array<struct<supplier_id:string,divisions:array<string>>>": pa.list_(
        pa.struct([("supplier_id", pa.string()), ("divisions", pa.list_(pa.string()))])
    ),
}


def fields_of(table: Table) -> pa.Schema:
    """The fields that a reader must fill, for rows that go into a table as they are."""
    return pa.schema(
        [(name, _TYPES[column.type]) for name, column in table.columns.items() if name not in _BOOKKEEPING]
    )


@dataclass(frozen=True)
class RecordReader:
    layouts: Sequence[Layout]
    settings: Settings
    fields: pa.Schema
    convert: Callable[[Sheet], Mapping[str, pa.Array]]
    # For a reader that takes OCDS.
    convert_releases: Callable[[list[Release]], Mapping[str, pa.Array]] | None = None

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([*((name, pa.string()) for name in _BOOKKEEPING), *self.fields])

    def read_file(self, name: str, content: bytes) -> Iterator[pa.RecordBatch]:
        try:
            for source, part in read_parts(name, content, self.layouts):
                if isinstance(part, Grid):
                    yield from self._read_grid(source, Sheet(part, self.settings))
                elif isinstance(part, Releases):
                    with without_cycle_collection():
                        yield from self._read_releases(source, part)
                else:
                    yield self.remark(NOTE, source, f"{source} was not read: {part}")
        except ProcriskError as error:
            yield self.remark(ERROR, name, str(error))

    def read_batch(
        self, name: str, batch: pa.RecordBatch, whole_columns: Mapping[str, Sequence[str]]
    ) -> Iterator[pa.RecordBatch]:
        grid = grid_from_arrow(pa.Table.from_batches([batch]), self.layouts)
        yield from self._read_grid(name, Sheet(grid, self.settings, whole_columns))

    def remark(self, outcome: str, source: str, message: str) -> pa.RecordBatch:
        return self._batch(outcome, source, 1, {"reason": pa.array([message])})

    def _read_releases(self, source: str, releases: Releases) -> Iterator[pa.RecordBatch]:
        assert self.convert_releases
        is_empty = True
        for some in batched(releases.each, _RELEASES_PER_BATCH):
            is_empty = False
            if usable := [each for each in some if isinstance(each, dict)]:
                yield self._batch(ACCEPTED, source, len(usable), self.convert_releases(usable))
            if broken := [each for each in some if not isinstance(each, dict)]:
                reasons, raws = map(pa.array, zip(*broken, strict=True))
                yield self._batch(REJECTED, source, len(broken), {"reason": reasons, "raw": raws})
        if is_empty:
            yield self.remark(NOTE, source, f"{source}: it holds no release.")

    def _read_grid(self, source: str, sheet: Sheet) -> Iterator[pa.RecordBatch]:
        try:
            columns = self.convert(sheet)
        except ProcriskError as error:
            yield self.remark(ERROR, source, f"{source}: {error}")
            return
        grid = sheet.grid
        accepted = self._batch(ACCEPTED, source, len(grid), columns)
        if sheet.reasons.null_count < len(grid):
            accepted = accepted.filter(sheet.reasons.is_null())
        for start in range(0, len(accepted), _ROWS_PER_BATCH):
            yield accepted.slice(start, _ROWS_PER_BATCH)
        places = pc.indices_nonzero(sheet.reasons.is_valid()).to_pylist() if len(grid) else []
        reasons = [*sheet.reasons.drop_null().to_pylist(), *(row.reason for row in grid.broken)]
        raws = [*map(grid.raw, places), *(row.raw for row in grid.broken)]
        if reasons:
            yield self._batch(REJECTED, source, len(reasons), {"reason": pa.array(reasons), "raw": pa.array(raws)})
        for note in sheet.notes if len(grid) or reasons else ["it has a header but no rows."]:
            yield self.remark(NOTE, source, f"{source}: {note}")
        yield from self._remarks_on_header(source, grid.header)

    def _remarks_on_header(self, source: str, header: Header) -> Iterator[pa.RecordBatch]:
        # A publisher's layout leaves columns out on purpose. In a plain file, one may be a currency or a status.
        if header.layout.name == "plain" and header.layout.input != "units" and header.unread:
            yield self.remark(NOTE, source, f"{source}: these columns were not read: {', '.join(header.unread)[:300]}.")
        setting = MAPPING_SETTING.get(header.layout.input, "")
        present = set(map(squeezed, header.names))
        for field, name in getattr(self.settings, setting, {}).items():
            if squeezed(name) not in present:
                yield self.remark(LACKS, source, f'{setting}.{field} is "{name}", but no file has that column.')

    def _batch(self, outcome: str, source: str, rows: int, columns: Mapping[str, pa.Array]) -> pa.RecordBatch:
        given = {"outcome": pa.repeat(outcome, rows), "source_file": pa.repeat(source, rows), **columns}
        arrays = [given[field.name] if field.name in given else pa.nulls(rows, field.type) for field in self.schema]
        return pa.RecordBatch.from_arrays(arrays, schema=self.schema)
