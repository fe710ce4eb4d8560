"""Typed columns out of a grid, and the reasons for which its rows are rejected."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any, get_args

import pyarrow as pa
import pyarrow.compute as pc

from procrisk.errors import ProcriskError
from procrisk.reading.grid import Grid, map_distinct
from procrisk.reading.values import Readings, date_readings, number_readings, shown_convention
from procrisk.settings import DateOrder, DecimalMark, Settings
from procrisk.text import repaired

# The same as that of Python's CSV reader.
MAX_FIELD_LENGTH = 131_072
# Beyond this, sums would no longer be exact.
MAX_AMOUNT = 1e15
# In every letter case, since looking a value up is quicker than matching it.
_BLANKS = pa.array(
    "".join(letters)
    for blank in ("", "-", "null", "none", "nan", "n/a", "#n/a", "n/d", "\\n")
    for letters in product(*({letter, letter.upper()} for letter in blank))
)
_SPREADSHEET_WHOLE_NUMBER = re.compile(r"(\d+)\.0|([1-9]\d{0,2}(?:[,\xa0\u202f]\d{3})+)")
# These have one reading, and Arrow casts a column of them at once.
_PLAIN_NUMBER = r"^-?(\d+(\.\d{1,2}|\.\d{4,})?|\d{4,}\.\d{3})$"
_TOTAL = r"^((grand )?total( geral)?|合计|总计)[:：]?$"
_EXAMPLES_IN_A_NOTE = 3
# One setting covers every file, and some files plainly differ. A few odd values are more likely slips.
_VALUES_THAT_OUTWEIGH_A_SETTING = 10
_TIME_OF_DAY = r"[T ]\d\d:\d\d(:\d\d)?$"
_MAY_START_WITH_THE_YEAR = r"^\d\d-\d\d-\d\d\b"


class Sheet:
    def __init__(
        self, grid: Grid, settings: Settings, whole_columns: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        """`whole_columns` stands for the entire table where the grid is only one batch of it."""
        self.grid = grid
        self.layout = grid.header.layout
        self.reasons = pa.nulls(len(grid), pa.string())
        self.notes: list[str] = []
        self._settings = settings
        self._whole_columns = whole_columns or {}
        self._texts: dict[str, pa.Array] = {}
        self._cells = {field: self._within_limit(cells) for field, cells in grid.columns.items()}

    def has(self, field: str) -> bool:
        return field in self._cells

    def keep_only(self, rows: pa.Array, fields: Iterable[str]) -> None:
        """Blank these fields on all other rows, before they are read."""
        self._cells |= {field: pc.if_else(rows, self._cells[field], None) for field in fields if self.has(field)}

    def verbatim(self, field: str) -> pa.Array:
        """The trimmed text, even where it spells a blank."""
        return pc.utf8_trim_whitespace(self._cells.get(field, pa.nulls(len(self.grid), pa.string())))

    def published(self, field: str) -> pa.Array:
        """The trimmed text, null where it is blank or the file has no such column."""
        if field not in self._texts:
            text = self.verbatim(field)
            self._texts[field] = pc.if_else(pc.is_in(text, _BLANKS), None, text)
        return self._texts[field]

    def text(self, field: str) -> pa.Array:
        """The published text, or else the layout's default."""
        return self.published(field).fill_null(self.layout.defaults.get(field))

    def names(self, field: str) -> pa.Array:
        """Text in one Unicode form and with plain spaces, so that names that look equal are equal in SQL."""
        return map_distinct(self.text(field), plain_name, pa.string())

    def identifiers(self, field: str) -> pa.Array:
        """Codes, restored where a spreadsheet made `1234` into `1234.0` or `1,234`."""
        text = self.text(field)
        suspects = pc.if_else(pc.match_substring_regex(text, r"^\d+[^\w-]"), text, None)
        return pc.coalesce(map_distinct(suspects, _restored_identifier, pa.string()), text)

    def codes(self, field: str) -> pa.Array:
        return map_distinct(self.text(field), self.layout.coder(field), pa.string())

    def numbers(self, field: str, readings: Callable[[str], Readings[Any]] = number_readings) -> pa.Array:
        text = self.text(field)
        if pc.all(pc.match_substring_regex(text, _PLAIN_NUMBER), min_count=0).as_py():
            return text.cast(pa.float64())
        return self._parsed(field, readings, pa.float64(), "decimal_mark", get_args(DecimalMark))

    def dates(self, field: str, readings: Callable[[str], Readings[Any]] = date_readings) -> pa.Array:
        if pc.any(pc.match_substring(self.text(field), ":")).as_py():
            # Times would make every value distinct, and each distinct one is parsed in Python.
            self._texts[field] = pc.replace_substring_regex(self.published(field), _TIME_OF_DAY, "")
        if not (self._settings.date_order or self.layout.date_order):
            values = self.text(field)
            for short in values.filter(pc.match_substring_regex(values, _MAY_START_WITH_THE_YEAR))[:1].to_pylist():
                raise ProcriskError(
                    f'"{short}" in column "{self._heading(field)}" could start with its year. Write years with '
                    "four digits or, if the year is last, add --set date_order=day_first or month_first."
                )
        return self._parsed(field, readings, pa.date32(), "date_order", get_args(DateOrder))

    def unread(self, field: str, parsed: pa.Array) -> pa.Array:
        """The rows that have text in a field, but no value."""
        return pc.and_(self.published(field).is_valid(), parsed.is_null())

    def reject(self, rows: pa.Array, reason: str) -> None:
        """A row keeps the first reason that it is given."""
        self.reasons = pc.coalesce(self.reasons, pc.if_else(rows.fill_null(False), reason, None))

    def reject_totals(self, ids: pa.Array) -> None:
        """For tables in which an id and one sum would make a whole row."""
        self.reject(pc.match_substring_regex(ids, _TOTAL, ignore_case=True), "a row of totals")

    def optional(self, field: str, parsed: pa.Array) -> pa.Array:
        """Pass on values whose failure need not cost the row, and note those that were left empty."""
        lost = self.published(field).filter(pc.and_(self.unread(field, parsed), self.reasons.is_null()))
        if len(lost):
            examples = ", ".join(f'"{text[:40]}"' for text in pc.unique(lost)[:_EXAMPLES_IN_A_NOTE].to_pylist())
            self.notes.append(
                f'column "{self._heading(field)}" has values that were not understood, '
                f"such as {examples}; {field} is null there."
            )
        return parsed

    def _within_limit(self, cells: pa.Array) -> pa.Array:
        if (pc.max(pc.binary_length(cells)).as_py() or 0) <= MAX_FIELD_LENGTH:
            return cells
        is_long = pc.greater(pc.utf8_length(cells), MAX_FIELD_LENGTH)
        self.reject(is_long, f"a field is longer than {MAX_FIELD_LENGTH:,} characters")
        return pc.if_else(is_long, None, cells)

    def _heading(self, field: str) -> str:
        return self.grid.header.names[self.grid.header.positions[field]].strip()

    def _parsed(
        self,
        field: str,
        read: Callable[[str], Readings[Any]],
        result: pa.DataType,
        setting: str,
        choices: Sequence[str],
    ) -> pa.Array:
        values = self.text(field)
        readings = {text: read(text) for text in pc.unique(values).drop_null().to_pylist()}
        ambiguous = next(
            (text for text, (one, other) in readings.items() if None not in (one, other) and one != other), None
        )
        chosen = 0 if ambiguous is None else self._convention(field, read, readings, ambiguous, setting, choices)

        def pick(text: str) -> object:
            both = readings[text]
            return both[1 - chosen] if both[chosen] is None else both[chosen]

        return map_distinct(values, pick, result)

    def _convention(
        self,
        field: str,
        read: Callable[[str], Readings[Any]],
        readings: Mapping[str, Readings[Any]],
        ambiguous: str,
        setting: str,
        choices: Sequence[str],
    ) -> int:
        """Which of two readings the column has: by its other values, the setting, or the layout."""
        whole = self._whole_columns.get(field)
        shown, telling = shown_convention([read(text.strip()) for text in whole] if whole else [*readings.values()])
        stated = getattr(self._settings, setting) or (None if telling else getattr(self.layout, setting))
        if shown is not None and (not stated or telling >= _VALUES_THAT_OUTWEIGH_A_SETTING):
            return shown
        if stated:
            return choices.index(stated)
        one, other = readings[ambiguous]
        raise ProcriskError(
            f'"{ambiguous}" in column "{self._heading(field)}" could be {one} or {other}, and the other rows '
            f"do not settle it. Add --set {setting}={choices[0]} or --set {setting}={choices[1]}."
        )


def plain_name(name: str) -> str:
    return unicodedata.normalize("NFC", repaired(name)).replace("\xa0", " ")


def _restored_identifier(text: str) -> str:
    number = _SPREADSHEET_WHOLE_NUMBER.fullmatch(text)
    return (number[1] or re.sub(r"\D", "", number[2])) if number else text
