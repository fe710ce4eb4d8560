"""One file's transactions as typed columns. This runs inside the reader's tasks."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from procrisk.awards.vendors import duns_numbers, matchable_name, ueis
from procrisk.lake.tables.awards import AWARD_TRANSACTIONS
from procrisk.reading.grid import map_distinct
from procrisk.reading.layout import load_layouts
from procrisk.reading.records import RecordReader, fields_of
from procrisk.reading.sheet import MAX_AMOUNT, Sheet
from procrisk.reading.values import parse_year
from procrisk.settings import Settings
from procrisk.text import squeezed

BASE = "0"
_OF_EVERY_ROW = (
    *("award_id", "contract_number", "parent_number", "parent_agency", "bureau", "modification"),
    *("transaction_number", "action_date", "current_value"),
    # Every row helps to tell whether the day or the month comes first.
    *("start_date", "end_date", "potential_end_date"),
)
_OF_MODIFICATIONS = ("value_change", "ceiling_change")
_CODED = ("extent_competed", "solicitation", "commercial_item", "pricing", "award_type", "performance_based")
_FEDERAL, _NONE = "USAspending", "-NONE-"
_NO_MODIFICATION = re.compile(r"ORIG(INAL)?|BASE|(REV(ISION)?|MOD)?0*")
_KEY = r"^CONT_AWD_.+_(?P<part>[0-9A-Z]{4})_[^_]+_[^_]+$"
# FAR 4.1603: the issuing office, the fiscal year, a letter for the instrument, and a serial number.
_OFFICE_IN_NUMBER = r"^(?P<part>[0-9A-Z]{6})\d\d[A-Z][0-9A-Z]{4,8}$"
_INSTRUMENT_IN_NUMBER = r"^[0-9A-Z]{6}\d\d(?P<part>[A-Z])[0-9A-Z]{4,8}$"


def transaction_reader(settings: Settings) -> RecordReader:
    layouts = load_layouts("awards", settings.layouts, settings.award_columns)
    return RecordReader(layouts, settings, fields_of(AWARD_TRANSACTIONS), _convert)


def _convert(sheet: Sheet) -> dict[str, pa.Array]:
    rows = len(sheet.grid)
    modification = map_distinct(sheet.identifiers("modification").fill_null(BASE), _modification, pa.string())
    is_base = pc.equal(modification, BASE)
    sheet.keep_only(is_base, sheet.layout.columns.keys() - {*_OF_EVERY_ROW, *_OF_MODIFICATIONS})
    sheet.keep_only(pc.invert(is_base), _OF_MODIFICATIONS)

    number, parent = pc.utf8_upper(sheet.identifiers("contract_number")), sheet.identifiers("parent_number")
    parent, bureau = pc.utf8_upper(parent), _agency(sheet, "bureau")
    if sheet.layout.name == _FEDERAL:
        parts = [each.fill_null(_NONE) for each in (bureau, parent, _agency(sheet, "parent_agency"))]
        own_id = pc.binary_join_element_wise("CONT_AWD", number, *parts, "_")
    else:
        own_id = pc.coalesce(pc.binary_join_element_wise(parent, number, "/"), number)
    award_id = pc.coalesce(sheet.identifiers("award_id"), own_id)
    day = sheet.dates("action_date")
    sheet.reject(award_id.is_null(), "no award id")
    sheet.reject(sheet.unread("action_date", day), "the action date is not a date")
    sheet.reject(day.is_null(), "no action date")
    amounts = {field: _amounts(sheet, field) for field in ("planned_value", *_OF_MODIFICATIONS)}
    # An open order may say "TBD". But a total that cannot be read must not leave an older one standing.
    amounts["current_value"] = sheet.optional("current_value", _amounts(sheet, "current_value", unless=is_base))

    number, parent = (pc.if_else(is_base, each, None) for each in (number, parent))
    office = pc.coalesce(*(_part(each, _OFFICE_IN_NUMBER) for each in (number, parent)))
    letters = (_part(each, _INSTRUMENT_IN_NUMBER).fill_null("-") for each in (number, parent))
    return {
        "award_id": award_id,
        "modification": modification,
        "transaction_number": sheet.identifiers("transaction_number"),
        "action_date": day,
        **amounts,
        "has_history": pa.repeat(sheet.has("modification"), rows),
        "reports_value": pa.repeat(sheet.has("current_value"), rows),
        "reports_changes": pa.repeat(sheet.has("value_change"), rows),
        "is_vehicle": pc.or_(pc.starts_with(award_id, "CONT_IDV_"), sheet.codes("kind").is_valid()),
        "bureau": pc.coalesce(bureau, _part(award_id, _KEY), pc.utf8_slice_codeunits(office, 0, 2)),
        "office": pc.coalesce(pc.utf8_upper(sheet.identifiers("office")), office),
        "instrument": pc.if_else(office.is_valid(), pc.binary_join_element_wise(*letters, ""), None),
        "vehicle": parent,
        **_terms(sheet, parent, is_base),
        **_vendor(sheet),
    }


def _terms(sheet: Sheet, parent: pa.Array, is_base: pa.Array) -> dict[str, pa.Array]:
    coded = {field: pc.coalesce(sheet.codes(field), pc.utf8_lower(sheet.names(field))) for field in _CODED}
    is_order_by_type = pc.match_substring_regex(coded["award_type"], "^(delivery order|BPA call)$")
    is_order = parent.is_valid() if sheet.has("parent_number") else is_order_by_type
    # The reader takes "none" for a blank, but here it is a code.
    set_aside = map_distinct(sheet.verbatim("set_aside"), sheet.layout.coder("set_aside"), pa.string())
    return {
        **coded,
        **{field: sheet.optional(field, sheet.numbers(field)) for field in ("base_value", "obligated", "offers")},
        **{
            field: sheet.optional(field, sheet.dates(field))
            for field in ("start_date", "end_date", "potential_end_date")
        },
        "published_year": map_distinct(sheet.text("fiscal_year"), parse_year, pa.int32()),
        "currency": pc.utf8_upper(sheet.text("currency")),
        "is_order": pc.if_else(is_base, is_order, None).cast(pa.float64()),
        "set_aside": pc.coalesce(set_aside, pc.if_else(sheet.text("set_aside").is_valid(), "total", None)),
        "category": pc.coalesce(
            pc.utf8_lower(sheet.names("category")),
            _part(pc.utf8_upper(sheet.identifiers("product_code")), r"^(?P<part>[A-Z]|\d\d)"),
        ),
        "sector": _part(sheet.identifiers("naics"), r"^(?P<part>\d\d)"),
    }


def _vendor(sheet: Sheet) -> dict[str, pa.Array]:
    name, uei, duns = sheet.names("vendor_name"), ueis(sheet, "vendor_uei"), duns_numbers(sheet, "vendor_duns")
    name_keys = map_distinct(name, matchable_name, pa.string())
    has_parent = pc.coalesce(
        pc.not_equal(ueis(sheet, "parent_uei"), uei), pc.not_equal(duns_numbers(sheet, "parent_duns"), duns)
    )
    return {
        "vendor": pc.coalesce(uei, duns, sheet.identifiers("vendor_id"), name_keys),
        "vendor_name": name,
        "vendor_uei": uei,
        "vendor_duns": duns,
        "vendor_name_key": name_keys,
        "has_parent": has_parent.cast(pa.float64()),
        "small_business": pc.equal(sheet.optional("small_business", sheet.codes("small_business")), "yes").cast(
            pa.float64()
        ),
    }


def _amounts(sheet: Sheet, field: str, unless: pa.Array | bool = False) -> pa.Array:
    amounts, noun = sheet.numbers(field), field.replace("_", " ")
    sheet.reject(pc.and_not(sheet.unread(field, amounts), unless), f"the {noun} is not a number")
    sheet.reject(pc.greater_equal(pc.abs(amounts), MAX_AMOUNT), f"the {noun} is {MAX_AMOUNT:.0e} or more")
    return amounts


def _modification(text: str) -> str:
    """Spreadsheets drop leading zeros, so none are kept."""
    return BASE if _NO_MODIFICATION.fullmatch(squeezed(text)) else text.upper().lstrip("0")


def _agency(sheet: Sheet, field: str) -> pa.Array:
    """FPDS's codes have four characters, whatever a spreadsheet did to their zeros."""
    return map_distinct(
        sheet.identifiers(field),
        lambda code: code.zfill(4) if re.fullmatch(r"\d+", code) else code.upper(),
        pa.string(),
    )


def _part(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.struct_field(pc.extract_regex(texts, pattern), "part")
