"""One file's projects or amendments as typed columns. This runs inside the reader's tasks."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from procrisk.projects.variables import VARIABLES, in_words
from procrisk.reading.grid import map_distinct
from procrisk.reading.layout import load_layouts
from procrisk.reading.records import RecordReader
from procrisk.reading.sheet import MAX_AMOUNT, Sheet
from procrisk.reading.values import Readings, number_readings
from procrisk.settings import Settings
from procrisk.text import squeezed, words

EVERY_STATUS = "all"
_MAY_BE_ZERO = ("returned_value", "amendments", "extensions")
_END_OF = {"planned_days": "planned_end_date", "actual_days": "end_date"}
_PROJECTS = pa.schema(
    [
        *(("project_id", pa.string()), ("status", pa.string()), ("is_reference", pa.bool_())),
        *((name, pa.float64()) for name in VARIABLES),
    ]
)
_AMENDMENTS = pa.schema([("project_id", pa.string()), ("number", pa.string()), ("is_extension", pa.bool_())])


def project_reader(settings: Settings) -> RecordReader:
    layouts = load_layouts("projects", settings.layouts, settings.project_columns)
    return RecordReader(layouts, settings, _PROJECTS, partial(_projects, fit_on=settings.project_profiles.fit_on))


def amendment_reader(settings: Settings) -> RecordReader:
    layouts = load_layouts("amendments", settings.layouts, settings.amendment_columns)
    return RecordReader(layouts, settings, _AMENDMENTS, _amendments)


def amount_readings(text: str) -> Readings[float]:
    return number_readings(text.replace("R$", "").strip())


def _projects(sheet: Sheet, fit_on: Sequence[str]) -> dict[str, pa.Array]:
    ids = sheet.identifiers("project_id")
    sheet.reject(ids.is_null(), "no project id")
    sheet.reject_totals(ids)
    start = sheet.optional("start_date", sheet.dates("start_date"))
    values = {name: _number(sheet, name) for name in VARIABLES}
    for name, end in _END_OF.items():
        days = pc.days_between(start, sheet.optional(end, sheet.dates(end))).cast(pa.float64())
        values[name] = pc.coalesce(values[name], days)
    for name, value in values.items():
        sheet.reject(pc.less(value, 0), f"{in_words(name)} is negative")
        sheet.reject(pc.greater(value, MAX_AMOUNT), f"{in_words(name)} is too large")
    return {"project_id": ids, "status": sheet.names("status"), "is_reference": _is_reference(sheet, fit_on), **values}


def _number(sheet: Sheet, field: str) -> pa.Array:
    if not sheet.has(field):
        return pa.nulls(len(sheet.grid), pa.float64())
    numbers = sheet.optional(field, sheet.numbers(field, amount_readings))
    # A dash is zero to an accountant, but no project lasts or costs nothing. "N/A" is never a default's zero.
    cells = sheet.verbatim(field).fill_null("")
    is_zero = pc.and_(pc.equal(cells, "-"), field in _MAY_BE_ZERO)
    is_unknown = pc.and_(pc.not_equal(cells, ""), sheet.published(field).is_null())
    return pc.if_else(is_zero, 0.0, pc.if_else(is_unknown, None, numbers))


def _is_reference(sheet: Sheet, fit_on: Sequence[str]) -> pa.Array:
    """Null where the file has no status to go by."""
    if [status.lower() for status in fit_on] == [EVERY_STATUS]:
        return pa.repeat(True, len(sheet.grid))
    if not sheet.has("status"):
        return pa.nulls(len(sheet.grid), pa.bool_())
    chosen = {"status": {"chosen": list(fit_on)}}
    layout = sheet.layout.model_copy(update={"values": chosen}) if fit_on else sheet.layout
    return map_distinct(sheet.text("status"), layout.coder("status"), pa.string()).is_valid()


def _amendments(sheet: Sheet) -> dict[str, pa.Array]:
    ids = sheet.identifiers("project_id")
    sheet.reject(ids.is_null(), "no project id")
    stems = tuple(map(squeezed, ["extension", *sheet.layout.values["subject"]["extension"]]))
    said = map_distinct(sheet.text("subject"), lambda text: any(w.startswith(stems) for w in words(text)), pa.bool_())
    is_extension = said.fill_null(False) if sheet.has("subject") else said
    return {"project_id": ids, "number": sheet.identifiers("number"), "is_extension": is_extension}
