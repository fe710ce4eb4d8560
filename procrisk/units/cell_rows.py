"""Any table's cells, as numbers and texts. This runs inside the reader's tasks."""

import re
import zlib
from collections.abc import Mapping, Sequence, Set
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procrisk.errors import ProcriskError
from procrisk.reading.grid import map_distinct
from procrisk.reading.layout import OTHER, Layout
from procrisk.reading.records import RecordReader
from procrisk.reading.sheet import MAX_AMOUNT, Sheet, plain_name
from procrisk.reading.values import Readings, number_readings
from procrisk.settings import Settings
from procrisk.text import squeezed

NAMED = ("id", "name", "label", "agency", "grounds")
# Starts a field that is a column like any other, but helps to find the header.
LANDMARK = "column "
MAX_COLUMNS = 5_000
# `names` comes once for each `header`. Columns with any text come first, and `texts` ends with the last of those.
_FIELDS = pa.schema(
    [
        *((field, pa.string()) for field in NAMED),
        *(("row", pa.int64()), ("header", pa.int64()), ("names", pa.list_(pa.string()))),
        *(("numbers", pa.list_(pa.float64())), ("texts", pa.list_(pa.string()))),
    ]
)
_LIKE_A_NUMBER = r"^([A-Z]{1,2}\$)?[-+−($€£ \xa0]*[.,]?\d[\d.,'’ \xa0]*([eE][-+]?\d+)?[)$€£% ]*$"
_UNIT = re.compile(r"^[A-Z]{1,2}(?=\$)|\s*%$")
_ALSO_MISSING = pa.array(["NA", "?"])


def cell_reader(
    settings: Settings,
    columns: Mapping[str, Sequence[str]],
    required: Sequence[str | list[str]],
    durations: Mapping[str, Sequence[str]] | None = None,
    reads_all: bool = True,
) -> RecordReader:
    """`columns` has the headings to try for each field."""
    spans = {f"{name}.{end}": [heading] for name, pair in (durations or {}).items() for end, heading in enumerate(pair)}
    headings = {field: list(names) for field, names in {**columns, **spans}.items()}
    layout = Layout(name="plain", input="units", columns=headings, required=[*required, *spans], reads_all=reads_all)
    convert = partial(
        _convert,
        durations=list(durations or ()),
        today=settings.as_of or date.today(),
        ignored=set(map(squeezed, settings.unit_risk.ignore)),
    )
    return RecordReader([layout], settings, _FIELDS, convert)


def _convert(sheet: Sheet, durations: Sequence[str], today: date, ignored: Set[str]) -> dict[str, pa.Array]:
    rows, header = len(sheet.grid), sheet.grid.header
    if len(header.positions) > MAX_COLUMNS:
        raise ProcriskError(f"it has {len(header.positions):,} columns, which is over the limit of {MAX_COLUMNS:,}.")
    for field in header.positions.keys() - {"id", "name"}:
        sheet.keep_only(pc.invert(pc.is_in(sheet.verbatim(field), _ALSO_MISSING)), [field])
    if sheet.has("id"):
        sheet.reject(sheet.text("id").is_null(), "no id")
    others = {field: place for field, place in header.positions.items() if field.startswith((OTHER, LANDMARK))}
    headings = {field: header.names[place].strip() for field, place in others.items()}
    cells = {name: _cells(sheet, field, squeezed(name) in ignored) for field, name in headings.items()}
    if twice := [name for name in header.unread if squeezed(name) and header.layout.reads_all]:
        sheet.notes.append(f'"{twice[0]}" was not read: an earlier column has that name, but for case and punctuation.')
    for name in durations:
        start, end = (sheet.optional(field, sheet.dates(field)) for field in (f"{name}.0", f"{name}.1"))
        # What has no end is still running.
        days = pc.days_between(start, pc.if_else(sheet.text(f"{name}.1").is_null(), today, end))
        cells[name] = days.cast(pa.float64()), pa.nulls(rows, pa.string())
    with_text = [name for name, (_, texts) in cells.items() if texts.null_count < rows]
    names = list(dict.fromkeys([*with_text, *cells]))
    first = pc.index(sheet.reasons.is_null(), True).as_py()
    return {
        **{field: sheet.identifiers(field) for field in NAMED},
        "row": pa.array(np.arange(1, rows + 1)),
        "header": pa.repeat(zlib.crc32("\n".join(names).encode()), rows),
        "names": pa.array([names if row == first else None for row in range(rows)], pa.list_(pa.string())),
        "numbers": _by_row([cells[name][0] for name in names], rows, pa.float64()),
        "texts": _by_row([cells[name][1] for name in with_text], rows, pa.string()),
    }


def _cells(sheet: Sheet, field: str, is_ignored: bool) -> tuple[pa.Array, pa.Array]:
    """A cell is a number, a text, or missing. In a column of words, one "1,234" must not be a riddle."""
    texts = pa.nulls(len(sheet.grid), pa.string()) if is_ignored else sheet.text(field)
    is_like_a_number = pc.match_substring_regex(texts, _LIKE_A_NUMBER)
    numbers = pa.nulls(len(texts), pa.float64())
    if (pc.mean(is_like_a_number).as_py() or 0) >= 0.5:
        numbers = sheet.numbers(field, _without_unit)
        numbers = pc.if_else(pc.less(pc.abs(numbers), MAX_AMOUNT), numbers, None)
    return numbers, map_distinct(pc.if_else(numbers.is_null(), texts, None), _level, pa.string())


def _without_unit(text: str) -> Readings[float]:
    return number_readings(_UNIT.sub("", text))


def _level(text: str) -> str:
    """Digits are spelled as they would be in a file where the column is all numbers."""
    return text.lstrip("0") or "0" if text.isdecimal() else " ".join(plain_name(text).upper().split())


def _by_row(columns: Sequence[pa.Array], rows: int, kind: pa.DataType) -> pa.Array:
    values = pa.concat_arrays([pa.array([], kind), *columns])
    order = np.arange(len(values)).reshape(len(columns), rows).T.ravel()
    return pa.ListArray.from_arrays(pa.array(np.arange(rows + 1) * len(columns), pa.int32()), values.take(order))
