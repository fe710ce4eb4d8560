"""CSV, read so that one broken line costs only that line.

Spark's and Arrow's readers let an unclosed quote swallow the lines after it, without a word. So Arrow gets only the
lines that are a whole, regular row each, and the few others are split one by one.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, compress, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from procrisk.reading.grid import BrokenRow, Grid
from procrisk.reading.layout import HEADER_SEARCH_ROWS, Header, Layout, find_header

CUT_OFF = "the file ends in the middle of a row"
_SEPARATORS = ",;\t|"
# The last lines of a block wait for the next, since a row that starts among them may end there.
_LINES_HELD_BACK = 1_000

# Gives a file's text in blocks of whole lines, from its start each time that it is called.
Blocks = Callable[[], Iterator[str]]


def grid_from_csv(blocks: Blocks, layouts: Sequence[Layout]) -> Grid:
    """Find the header and its separator, then split the rows below it. Only the recognised columns are kept."""
    coming = _ahead(map(_lines, blocks()))
    lines = next(coming, [])
    top = [line.decode() for line in lines[:HEADER_SEARCH_ROWS]]
    place, header = find_header([_split_line(line, separator) for line in top for separator in _SEPARATORS], layouts)
    header_line, separator_place = divmod(place, len(_SEPARATORS))
    # In a list of names alone, a comma is part of the name.
    separator = _SEPARATORS[separator_place] if len(header.names) > 1 else "\t"

    parts: list[_Part] = []
    spans, done = [], header_line + 1
    del lines[:done]
    for following in chain(coming, [None]):
        limit = len(lines) if following is None else max(0, len(lines) - _LINES_HELD_BACK)
        # Most of a long file is as tidy as its last block was, and checking it line by line doubles the time.
        tidy = _split_tidy(lines[:limit], separator, header) if parts and parts[-1].is_tidy else None
        parts.append(part := tidy or _split_block(lines, limit, separator, header))
        spans.append(part.spans + done)
        lines, done = lines[part.end :] + (following or []), done + part.end
    columns = {name: pa.concat_arrays([part.columns.pop(name) for part in parts]) for name in header.positions}
    broken = [row for part in parts for row in part.broken]
    return Grid(header, columns, _RawRows(blocks, np.vstack(spans)), broken)


def _lines(text: str) -> list[bytes]:
    return text.replace("\0", "").encode().splitlines(keepends=True)


def _ahead(blocks: Iterator[list[bytes]]) -> Iterator[list[bytes]]:
    """Unpack the next block while this one is split."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, blocks, None)
            yield block


class _Part(NamedTuple):
    columns: dict[str, pa.Array]
    # Each row's first line, and the line after its last.
    spans: NDArray[np.int64]
    broken: list[BrokenRow]
    end: int
    is_tidy: bool


def _split_tidy(lines: Sequence[bytes], separator: str, header: Header) -> _Part | None:
    """Arrow's reading, if each line gave one row, and none is blank or has a quote that Arrow could take otherwise."""
    if not lines or lines[-1].count(b'"') % 2 or max(map(len, lines)) > csv.field_size_limit():
        return None
    try:
        chunks = _split_regular(b"".join(lines), separator, header)
    except pa.ArrowInvalid:
        return None
    columns = {name: pa.concat_arrays(own) for name, own in chunks.items()}
    joined = pc.binary_join_element_wise(*columns.values(), "")
    if len(joined) != len(lines) or not pc.all(pc.match_substring_regex(joined, "[0-9A-Za-z]")).as_py():
        return None
    if b'"' in joined.buffers()[2].to_pybytes():
        return None
    return _Part(columns, np.arange(len(lines))[:, None] + np.array([0, 1]), [], len(lines), is_tidy=True)


def _split_block(lines: Sequence[bytes], limit: int, separator: str, header: Header) -> _Part:
    """The rows that start before the line `limit`."""
    is_regular = _regular(lines[:limit], separator, len(header.names))
    splitter = _Splitter(lines, separator, header.names)
    spans = []
    cells: dict[str, list[str]] = {name: [] for name in header.positions}
    for start, end, fields in splitter.rows(np.flatnonzero(~is_regular).tolist()):
        is_regular[start:end] = False
        spans.append((start, end))
        for name, position in header.positions.items():
            cells[name].append(fields[position])
    regular = _split_regular(b"".join(compress(lines, is_regular.tolist())), separator, header)
    columns = {name: pa.concat_arrays([*regular[name], pa.array(cells[name], pa.string())]) for name in cells}
    every_span = np.flatnonzero(is_regular)[:, None] + np.array([0, 1])
    if spans:
        every_span = np.vstack([every_span, spans])
        order = np.argsort(every_span[:, 0])
        every_span, columns = every_span[order], {name: column.take(order) for name, column in columns.items()}
    return _Part(columns, every_span, splitter.broken, max(limit, spans[-1][1] if spans else 0), bool(is_regular.all()))


class _RawRows:
    """A row's text, from a second reading of the file. Rows must be asked for in their order."""

    def __init__(self, blocks: Blocks, spans: NDArray[np.int64]) -> None:
        self._lines = chain.from_iterable(map(_lines, blocks()))
        self._spans, self._passed = spans, 0

    def __call__(self, row: int) -> str:
        start, end = self._spans[row].tolist()
        own = b"".join(islice(self._lines, start - self._passed, end - self._passed))
        self._passed = end
        return own.decode().rstrip("\r\n")


def _regular(lines: Sequence[bytes], separator: str, width: int) -> NDArray[np.bool_]:
    """The lines that have the header's number of fields, each bare or wholly quoted, and are not blank."""
    texts, mark = pa.array(lines, pa.large_binary()), re.escape(separator)
    field = f'(?:[^"{mark}]*|"(?:[^"]|"")*")'
    is_row = pc.match_substring_regex(texts, f"^{f'{field}{mark}' * (width - 1)}{field}\\r?\\n?$")
    has_text = pc.match_substring_regex(texts, "[0-9A-Za-z]")
    is_short = pc.less_equal(pc.binary_length(texts), csv.field_size_limit())
    return np.array(pc.and_(pc.and_(is_row, has_text), is_short), bool)


def _split_regular(content: bytes, separator: str, header: Header) -> dict[str, list[pa.Array]]:
    if not content:
        return {name: [] for name in header.positions}
    wanted = {str(position): pa.string() for position in header.positions.values()}
    table = pyarrow.csv.read_csv(
        io.BytesIO(content),
        pyarrow.csv.ReadOptions(column_names=list(map(str, range(len(header.names)))), use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator),
        pyarrow.csv.ConvertOptions(column_types=wanted, include_columns=list(wanted), check_utf8=False),
    )
    return {name: table[str(position)].chunks for name, position in header.positions.items()}


def _split_line(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


class _Splitter:
    def __init__(self, lines: Sequence[bytes], separator: str, names: Sequence[str]) -> None:
        self.lines = lines
        self.separator = separator
        self.width = len(names)
        self.named_width = max(place for place, name in enumerate(names, start=1) if name.strip())
        self.broken: list[BrokenRow] = []

    def rows(self, starts: Iterable[int]) -> Iterator[tuple[int, int, list[str]]]:
        """Yield the first line, the end and the fields of the row at each start that is not inside an earlier row."""
        end = 0
        for start in starts:
            if start >= end:
                end, fields = self._row_at(start)
                if fields and any(map(str.strip, fields)):
                    yield start, end, fields

    def _row_at(self, start: int) -> tuple[int, list[str] | None]:
        rest = (self.lines[place].decode() for place in range(start, len(self.lines)))
        reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            fields, end = next(reader), start + reader.line_num
            if self._fits(fields) and not (end > start + 1 and self._swallowed_a_row(start, end)):
                return end, fields
        return start + 1, self._salvage(self.lines[start].decode())

    def _fits(self, fields: list[str]) -> bool:
        count = len(fields)
        return count == self.width or (count >= self.named_width and not "".join(fields[self.width :]).strip())

    def _swallowed_a_row(self, start: int, end: int) -> bool:
        """Whether a "line break inside quotes" is really an unclosed quote that a later row happens to close."""
        first, *others = map(bytes.decode, self.lines[start:end])
        return self.width == 1 or (
            first.count(self.separator) + 1 >= self.named_width
            and any(self._fits(_split_line(line, self.separator)) for line in others)
        )

    def _salvage(self, whole_line: str) -> list[str] | None:
        """Read one line leniently, or record why it cannot be read."""
        line = whole_line.rstrip("\r\n")
        fields = _split_line(line, self.separator)
        if not line.replace(self.separator, "").strip():
            return None
        if len(line) > csv.field_size_limit():
            reason = f"a line is longer than {csv.field_size_limit():,} characters"
        elif line.count('"') % 2:
            reason = CUT_OFF if line == whole_line else "a quote is never closed"
        elif self._fits(fields):
            return fields
        elif line == whole_line and len(fields) < self.width:
            reason = CUT_OFF
        else:
            reason = f"{len(fields)} fields, where the header has {self.width}"
        self.broken.append(BrokenRow(reason, line))
        return None
