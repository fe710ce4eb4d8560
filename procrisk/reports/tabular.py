"""Rows as a terminal table, CSV or JSON."""

import csv
import io
import json
import math
from collections.abc import Sequence
from decimal import Decimal

from procrisk.text import printable

Rows = Sequence[Sequence[object]]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_table(header: Sequence[str], rows: Rows) -> str:
    """Aligned columns, with numbers to the right."""
    cells = [list(map(printable, header)), *([_for_people(value) for value in row] for row in rows)]
    widths = [max(len(row[place]) for row in cells) for place in range(len(header))]
    is_number = [any(_is_number(row[place]) for row in rows) for place in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join(
            cell.rjust(width) if to_right else cell.ljust(width)
            for cell, width, to_right in zip(row, widths, is_number, strict=True)
        ).rstrip()
        for row in cells
    )


def as_csv(header: Sequence[str], rows: Rows) -> str:
    """CSV in which no text can turn into a spreadsheet formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([[_defused(value) for value in row] for row in (header, *rows)])
    return text.getvalue().removesuffix("\n")


def as_json(header: Sequence[str], rows: Rows) -> str:
    records = [dict(zip(header, map(_finite, row), strict=True)) for row in rows]
    return json.dumps(records, ensure_ascii=False, default=_json_value)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _for_people(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if abs(value) >= 1000 else f"{value:.6g}"
    return "NULL" if value is None else printable(str(value))


def _defused(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _json_value(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return str(value)
