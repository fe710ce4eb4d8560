"""A table's recognised columns, still as text."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from procrisk.reading.layout import HEADER_SEARCH_ROWS, Header, Layout, find_header
from procrisk.reading.values import cell_text


class BrokenRow(NamedTuple):
    reason: str
    raw: str


@dataclass
class Grid:
    header: Header
    columns: dict[str, pa.Array]
    raw: Callable[[int], str]
    broken: list[BrokenRow] = field(default_factory=list)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))


def map_distinct(values: pa.Array, function: Callable[[Any], object], result: pa.DataType) -> pa.Array:
    """Call a function once per distinct value, however many rows repeat it. Nulls stay null."""
    distinct = pc.unique(values).drop_null()
    results = pa.array([function(value) for value in distinct.to_pylist()], result)
    return results.take(pc.index_in(values, distinct))


def grid_from_rows(rows: Sequence[Sequence[object]], layouts: Sequence[Layout]) -> Grid:
    """Read typed rows of equal length, with the header somewhere near the top."""
    place, header = find_header([list(map(cell_text, row)) for row in rows[:HEADER_SEARCH_ROWS]], layouts)
    body = [row for row in rows[place + 1 :] if any(cell_text(cell).strip() for cell in row)]
    columns = {
        name: pa.array([cell_text(row[position]) for row in body], pa.string())
        for name, position in header.positions.items()
    }
    return Grid(header, columns, lambda row: _as_json(dict(zip(header.names, body[row], strict=True))))


def grid_from_arrow(table: pa.Table, layouts: Sequence[Layout]) -> Grid:
    """Read a table whose columns are already named."""
    _, header = find_header([table.column_names], layouts)
    columns = {name: _as_text(table.column(position).combine_chunks()) for name, position in header.positions.items()}
    return Grid(header, columns, lambda row: _as_json(table.slice(row, 1).to_pylist()[0]))


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_nested(values.type):
        return pa.array([None if value is None else str(value) for value in values.to_pylist()], pa.string())
    if pa.types.is_floating(values.type) or pa.types.is_decimal(values.type) or pa.types.is_timestamp(values.type):
        return map_distinct(values, cell_text, pa.string())
    return values.cast(pa.string())


def _as_json(record: dict[str, object]) -> str:
    return json.dumps(record, ensure_ascii=False, default=str)
