"""CSV, read so that one broken line costs only that line.

Spark's and Arrow's readers let an unclosed quote swallow the lines after it, without a word.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from operator import itemgetter

import pyarrow as pa

from procrisk.reading.grid import BrokenRow, Grid
from procrisk.reading.layout import HEADER_SEARCH_ROWS, Layout, find_header

_SEPARATORS = ",;\t|"
_ROWS_PER_CHUNK = 20_000


def grid_from_csv(text: str, layouts: Sequence[Layout]) -> Grid:
    """Find the header and its separator, then split the rows below it."""
    lines = io.StringIO(text.replace("\0", ""), newline="").readlines()
    candidates = [_split_line(line, separator) for line in lines[:HEADER_SEARCH_ROWS] for separator in _SEPARATORS]
    place, header = find_header(candidates, layouts)
    header_line, separator_place = divmod(place, len(_SEPARATORS))
    # In a list of names alone, a comma is part of the name.
    separator = _SEPARATORS[separator_place] if len(header.names) > 1 else "\t"
    splitter = _Splitter(lines, separator, header.names)

    pick = itemgetter(*header.positions.values(), 0)  # The extra cell keeps the result a tuple.
    spans: list[slice] = []
    chunks: list[pa.Array] = []
    cells: list[str] = []
    for span, fields in splitter.rows(header_line + 1):
        spans.append(span)
        cells += pick(fields)
        if len(spans) % _ROWS_PER_CHUNK == 0:
            chunks.append(pa.array(cells, pa.string()))
            cells.clear()
    flat = pa.concat_arrays([*chunks, pa.array(cells, pa.string())])
    stride = len(header.positions) + 1
    columns = {name: flat[offset::stride] for offset, name in enumerate(header.positions)}
    return Grid(header, columns, lambda row: "".join(lines[spans[row]]).rstrip("\r\n"), splitter.broken)


def _split_line(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


class _Splitter:
    def __init__(self, lines: list[str], separator: str, names: Sequence[str]) -> None:
        self.lines = lines
        self.separator = separator
        self.width = len(names)
        self.named_width = max(place for place, name in enumerate(names, start=1) if name.strip())
        self.broken: list[BrokenRow] = []

    def rows(self, start: int) -> Iterator[tuple[slice, list[str]]]:
        """Yield each row's lines and fields. After a fault, reading resumes on the next line."""
        while start < len(self.lines):
            rest = map(self.lines.__getitem__, range(start, len(self.lines)))
            reader = csv.reader(rest, delimiter=self.separator, skipinitialspace=True, strict=True)
            origin, width = start, self.width
            try:
                for fields in reader:
                    end = origin + reader.line_num
                    if (len(fields) != width and not self._fits(fields)) or (
                        end > start + 1 and self._swallowed_a_row(start, end)
                    ):
                        break
                    if fields[0].strip() or any(map(str.strip, fields)):
                        yield slice(start, end), fields
                    start = end
                else:
                    return
            except csv.Error:
                pass
            if salvaged := self._salvage(self.lines[start].rstrip("\r\n")):
                yield slice(start, start + 1), salvaged
            start += 1

    def _fits(self, fields: list[str]) -> bool:
        count = len(fields)
        return count == self.width or (count >= self.named_width and not "".join(fields[self.width :]).strip())

    def _swallowed_a_row(self, start: int, end: int) -> bool:
        """Whether a "line break inside quotes" is really an unclosed quote that a later row happens to close."""
        first, *others = self.lines[start:end]
        return self.width == 1 or (
            first.count(self.separator) + 1 >= self.named_width
            and any(self._fits(_split_line(line, self.separator)) for line in others)
        )

    def _salvage(self, line: str) -> list[str] | None:
        """Read one line leniently, or record why it cannot be read."""
        fields = _split_line(line, self.separator)
        if not line.replace(self.separator, "").strip():
            return None
        if len(line) > csv.field_size_limit():
            reason = f"a line is longer than {csv.field_size_limit():,} characters"
        elif line.count('"') % 2:
            reason = "a quote is never closed"
        elif self._fits(fields):
            return fields
        else:
            reason = f"{len(fields)} fields, where the header has {self.width}"
        self.broken.append(BrokenRow(reason, line))
        return None
