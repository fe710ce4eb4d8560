"""A file of corrections as typed columns. This runs inside the reader's tasks."""

import pyarrow as pa
import pyarrow.compute as pc

from procrisk.parties.corrections import CONFIRM, MERGE, MERGE_BUYERS, Correction
from procrisk.reading.layout import load_layouts
from procrisk.reading.records import RecordReader
from procrisk.reading.sheet import Sheet
from procrisk.settings import Settings

_FIELDS = pa.schema([(name, pa.string()) for name in Correction._fields])


def correction_reader(settings: Settings) -> RecordReader:
    return RecordReader(load_layouts("corrections"), settings, _FIELDS, _convert)


def _convert(sheet: Sheet) -> dict[str, pa.Array]:
    action, party, other = sheet.codes("action"), sheet.names("party"), sheet.names("other")
    sheet.reject(action.is_null(), f"the action must be one of {', '.join(sheet.layout.values['action'])}")
    sheet.reject(party.is_null(), "no party")
    needs_other = pc.is_in(action, pa.array([CONFIRM, MERGE, MERGE_BUYERS]))
    sheet.reject(pc.and_(needs_other, other.is_null()), 'this action needs a value in "other"')
    return {"action": action, "party": party, "other": other}
