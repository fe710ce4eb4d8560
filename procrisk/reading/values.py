"""Numbers and dates as people write them.

`1.234` and `01/02/2024` each have two readings. A parser returns both, and the rest of the column picks one.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal

from procrisk.text import squeezed

type Readings[Value] = tuple[Value | None, Value | None]

FIRST_YEAR, LAST_YEAR = 1900, 2100
# A stray value must not unsettle a column, but a real mixture must.
_AGREEMENT = 0.95

_SYMBOLS = re.compile(r"^[$€£]\s*|\s*[$€£]$")
_NEGATIVE = re.compile(r"\((.+)\)|[-−](.*)|(.+)-")
_WITH_POINT, _WITH_COMMA = (
    re.compile(rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?")
    for group, mark in (",.", ".,")
)
_POINT_TO_PLAIN = str.maketrans("", "", ", '’")
_COMMA_TO_PLAIN = str.maketrans(",", ".", ". '’")

_TIME = re.compile(r"(?:T|,?\s+)\d{1,2}:\d{2}.*$|\s*(?:GMT|UTC|Z)$")
_DATE_PARTS = re.compile(r"\d+|[^\W\d_]+")
_FILLER_WORDS = {"DE", "DEL", "OF", "ST", "ND", "RD", "TH"}
_MONTH_NAMES = (
    "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER",
    "ENERO FEBRERO MARZO ABRIL MAYO JUNIO JULIO AGOSTO SEPTIEMBRE OCTUBRE NOVIEMBRE DICIEMBRE",
)
_MONTHS = {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), start=1)
    for length in (3, 4, None)
}
_SPREADSHEET_SERIAL = re.compile(r"[2-6]\d{4}(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_TWO_DIGIT_PIVOT = 69


def cell_text(cell: object) -> str:
    """Write a typed cell so that it has one reading only."""
    if cell is None:
        return ""
    if isinstance(cell, datetime):
        return cell.date().isoformat()
    if isinstance(cell, float | Decimal) and math.isfinite(cell):
        if cell == int(cell):
            return str(int(cell))
        text = str(cell)
        return text + "0" if len(text.partition(".")[2]) == 3 and "e" not in text.lower() else text
    return str(cell)


def number_readings(text: str) -> Readings[float]:
    """The number if the decimal mark is a point, and if it is a comma."""
    text = _SYMBOLS.sub("", unicodedata.normalize("NFKC", text))
    # Accounting formats.
    if negative := _NEGATIVE.fullmatch(text):
        text = f"-{_SYMBOLS.sub('', negative[1] or negative[2] or negative[3] or '0')}"
    return (
        float(text.translate(_POINT_TO_PLAIN)) if _WITH_POINT.fullmatch(text) else None,
        float(text.translate(_COMMA_TO_PLAIN)) if _WITH_COMMA.fullmatch(text) else None,
    )


def parse_year(text: str) -> int | None:
    """A year, also where a spreadsheet made it `2,019` or `2019.0`."""
    numbers = (number for number in number_readings(text) if number is not None)
    return next((int(number) for number in numbers if number.is_integer() and FIRST_YEAR <= number <= LAST_YEAR), None)


def date_readings(text: str) -> Readings[date]:
    """The date if the day comes first, and if the month does. A time of day or a zone is ignored."""
    text = _TIME.sub("", unicodedata.normalize("NFKC", text))
    if _SPREADSHEET_SERIAL.fullmatch(text):
        return _certain(_SPREADSHEET_EPOCH + timedelta(days=int(text[:5])))
    if len(text) == 8 and text.isdecimal():
        return _certain(_date(text[:4], text[4:6], text[6:]))
    parts = [part for part in map(squeezed, _DATE_PARTS.findall(text)) if part not in _FILLER_WORDS]
    if len(parts) != 3:
        return None, None
    first, second, third = parts
    if first in _MONTHS:
        return _certain(_date(third, first, second))
    if len(first) == 4:
        return _certain(_date(first, second, third))
    if second in _MONTHS:
        return _certain(_date(third, second, first))
    return _date(third, second, first), _date(third, first, second)


def shown_convention[Value](readings: Sequence[Readings[Value]]) -> tuple[int | None, int]:
    """Which reading a column's values agree on, if any, and how many of them have one reading only."""
    only_first = sum(second is None and first is not None for first, second in readings)
    only_second = sum(first is None and second is not None for first, second in readings)
    telling = only_first + only_second
    if telling and max(only_first, only_second) >= _AGREEMENT * telling:
        return int(only_second > only_first), telling
    return None, telling


def _certain(day: date | None) -> Readings[date]:
    return day, day


def _date(year: str, month: str, day: str) -> date | None:
    try:
        century = 0 if len(year) != 2 else 2000 if int(year) < _TWO_DIGIT_PIVOT else 1900
        found = date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except (ValueError, OverflowError):
        return None
    return found if FIRST_YEAR <= found.year <= LAST_YEAR else None
