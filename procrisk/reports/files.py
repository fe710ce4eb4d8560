"""Rows as a file for a spreadsheet. Text stays text in it, whatever it starts with."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

import xlsxwriter

from procrisk.errors import ProcriskError
from procrisk.reports.tabular import Rows, as_csv

_WIDEST_COLUMN_PIXELS = 420


def check_new_file(file: Path, suffixes: Sequence[str] = (".xlsx", ".csv")) -> None:
    if file.suffix.lower() not in suffixes:
        raise ProcriskError(f"{file}: the name must end in {' or '.join(suffixes)}.")
    if file.exists():
        raise ProcriskError(f"{file} exists, and may hold someone's notes. Choose another --out.")
    if not os.access(file.parent, os.W_OK):
        raise ProcriskError(f"{file.parent} is not a folder that you can write in.")


def write_table(file: Path, header: Sequence[str], rows: Rows, remarks: Sequence[str]) -> None:
    file.write_bytes(table_file(file.suffix, header, rows, remarks))


def table_file(suffix: str, header: Sequence[str], rows: Rows, remarks: Sequence[str]) -> bytes:
    """A workbook has the remarks on a second sheet. A CSV file has no place for them."""
    # Without its byte-order mark, Excel garbles the accents of a CSV file.
    is_csv = suffix.lower() == ".csv"
    return f"{as_csv(header, rows)}\n".encode("utf-8-sig") if is_csv else _workbook(header, rows, remarks)


def _workbook(header: Sequence[str], rows: Rows, remarks: Sequence[str]) -> bytes:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet, about = workbook.add_worksheet("Rows"), workbook.add_worksheet("About")
        for each in (sheet, about):
            # The library's own choice takes "{=...}" for a formula, whatever its options.
            each.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
        sheet.write_row(0, 0, header, workbook.add_format({"bold": True}))
        for place, row in enumerate(rows, start=1):
            sheet.write_row(place, 0, row)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(rows), len(header) - 1)
        sheet.autofit(_WIDEST_COLUMN_PIXELS)
        about.write_column(0, 0, remarks)
    return content.getvalue()
