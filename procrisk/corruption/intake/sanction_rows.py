"""One sanction list as typed columns. This runs inside the reader's tasks."""

import re
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from procrisk.parties.matching import MENTIONED
from procrisk.parties.names import name_key, tax_key
from procrisk.reading.grid import map_distinct
from procrisk.reading.layout import load_layouts
from procrisk.reading.records import RecordReader
from procrisk.reading.sheet import Sheet
from procrisk.reading.values import Readings, date_readings
from procrisk.settings import Settings
from procrisk.text import words

_DATES = ("listed_on", "starts_on", "ends_on", "presumed_on")
_TEXTS = (
    "name",
    "tax_id",
    "list",
    "status",
    "kind",
    "published_status",
    "name_key",
    "tax_key",
    "aliases",
    "identifiers",
)
_FIELDS = pa.schema(
    [
        *((name, pa.string()) for name in _TEXTS),
        *((name, pa.date32()) for name in _DATES),
        ("name_suffices", pa.bool_()),
    ]
)
_PARTY_TYPES = pa.array(["company", "organization", "legalentity", "publicbody", "person"])
_BETWEEN_DATES = re.compile(r"\s+-\s+|\s*//\s*|\s{2,}")


def sanction_reader(settings: Settings) -> RecordReader:
    layouts = load_layouts("sanctions", settings.layouts, settings.sanction_columns)
    return RecordReader(layouts, settings, _FIELDS, partial(_convert, country=settings.country))


def _convert(sheet: Sheet, country: str | None) -> dict[str, pa.Array]:
    name, tax_id, status = sheet.names("name"), sheet.identifiers("tax_id"), sheet.codes("status")
    if sheet.has("measures"):
        status = _status_by_measures(sheet)
    tax_keys = map_distinct(tax_id, tax_key, pa.string())
    sheet.reject(pc.and_(name.is_null(), tax_keys.is_null()), "no name or usable tax id")
    sheet.reject(status.is_null(), "the status is not a known spelling of sanctioned, presumed, cleared or acquitted")

    def dates(field: str) -> pa.Array:
        return sheet.dates(field, _newest_of_several)

    is_sanction = pc.equal(status, "sanctioned")
    starts_on, ends_on, presumed_on = (sheet.optional(field, dates(field)) for field in _DATES[1:])
    has_own_dates = bool(sheet.grid.columns.keys() & {"overturned_on", "rebutted_on"})
    cleared_on = pc.coalesce(dates("overturned_on"), dates("rebutted_on")) if has_own_dates else dates("listed_on")
    listed_on = pc.case_when(
        pc.make_struct(is_sanction, pc.equal(status, "cleared"), pc.equal(status, "presumed")),
        pc.coalesce(sheet.optional("listed_on", dates("listed_on")), starts_on),
        cleared_on,
        pc.coalesce(presumed_on, dates("listed_on")),
        dates("listed_on"),
    )
    kind = pc.coalesce(
        sheet.codes("kind"),
        pc.if_else(pc.or_(sheet.text("term").is_valid(), ends_on.is_valid()), "debarment", None),
        pc.if_else(sheet.text("fine").is_valid(), "fine", None),
    )
    return {
        "name": name,
        "tax_id": tax_id,
        "list": sheet.text("list"),
        "status": status,
        "kind": pc.if_else(is_sanction, kind, None),
        "published_status": sheet.published("status"),
        "name_key": map_distinct(name, name_key, pa.string()),
        "tax_key": tax_keys,
        "listed_on": listed_on,
        "starts_on": starts_on,
        "ends_on": ends_on,
        "presumed_on": presumed_on,
        "aliases": sheet.text("aliases"),
        "identifiers": sheet.text("identifiers"),
        "name_suffices": _name_suffices(sheet, country),
    }


def _status_by_measures(sheet: Sheet) -> pa.Array:
    """OpenSanctions also lists politicians, relatives and ships, against which there is no sanction or no contract."""
    doubts = [code for code in sheet.layout.values["status"] if code != "sanctioned"]
    void = [" ".join(words(each)) for code in doubts for each in (code, *sheet.layout.values["status"][code])]

    def stands(measures: str) -> bool:
        return any(
            not any(f" {each} " in f" {' '.join(words(part))} " for each in void) for part in measures.split(";")
        )

    is_party = pc.is_in(pc.utf8_lower(sheet.text("entity_type")), _PARTY_TYPES)
    is_sanctioned = pc.and_(is_party, map_distinct(sheet.text("measures"), stands, pa.bool_()).fill_null(False))
    if others := len(sheet.grid) - (pc.sum(is_sanctioned).as_py() or 0):
        sheet.notes.append(f"{others:,} entries name no standing sanction, or no firm or person, and label nobody.")
    return pc.if_else(is_sanctioned, "sanctioned", MENTIONED)


def _name_suffices(sheet: Sheet, country: str | None) -> pa.Array:
    if not sheet.has("measures"):
        return pa.nulls(len(sheet.grid), pa.bool_())
    if not country:
        sheet.notes.append(
            "this list is of many countries, so a name alone is only a near miss. Add --set country=CODE."
        )
        return pa.repeat(False, len(sheet.grid))
    is_local = pc.match_substring_regex(sheet.text("countries"), rf"(^|;)\s*{country}\b", ignore_case=True)
    return pc.and_(is_local, pc.not_equal(pc.utf8_lower(sheet.text("entity_type")), "person")).fill_null(False)


def _newest_of_several(text: str) -> Readings[date]:
    """Where the SAT has listed a firm twice, one cell holds both dates. The first listing shows in `presumed_on`."""
    return max(map(date_readings, _BETWEEN_DATES.split(text)), key=lambda readings: readings[0] or date.min)
