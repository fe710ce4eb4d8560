"""One file's contracts as typed columns. This runs inside the reader's tasks."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from procrisk.corruption.intake.ocds.releases import kept_of
from procrisk.parties.names import buyer_key, name_key, tax_key
from procrisk.reading.grid import map_distinct
from procrisk.reading.layout import load_layouts
from procrisk.reading.records import RecordReader
from procrisk.reading.sheet import MAX_AMOUNT, Sheet
from procrisk.reading.values import parse_year
from procrisk.settings import Settings
from procrisk.text import squeezed

CATEGORIES = ("government_order", "procedure_character", "contract_type", "procedure_type", "supplier_size")

# Systems write an unknown date as their own first day: 1 January of 1900 or 1970, give or take a time zone.
_LAST_FILLER_YEAR = 1970

_IDENTIFIERS = ("supplier_tax_id", "procedure_id")
_TEXTS = (
    *_IDENTIFIERS,
    *CATEGORIES,
    *("contract_code", "buyer_name", "supplier_name", "title", "purchasing_unit", "url", "currency", "layout_currency"),
    *("published_buyer_id", "published_supplier_id", "buyer_key", "unit_key", "supplier_name_key", "supplier_tax_key"),
    *("ocid", "category", "method_details"),
)
_TENDER_DATES = ("published_on", "deadline", "awarded_on")
FIELDS = pa.schema(
    [
        *((name, pa.string()) for name in _TEXTS),
        ("year", pa.int32()),
        ("start_date", pa.date32()),
        ("end_date", pa.date32()),
        ("amount", pa.float64()),
        *((name, pa.date32()) for name in _TENDER_DATES),
        ("tenderers", pa.int32()),
        ("parts", pa.int32()),
    ]
)
_SYMBOLS_OF_ONE_CURRENCY = {"€": "EUR", "£": "GBP"}


def contract_reader(settings: Settings) -> RecordReader:
    """A row from OCDS has only its `ocid` and `release`."""
    layouts = load_layouts("contracts", settings.layouts, settings.columns)
    return RecordReader(layouts, settings, FIELDS.append(pa.field("release", pa.string())), convert_contracts, kept_of)


def division_of(classification: str) -> str:
    """The first two digits of a code such as CPV's or UNSPSC's, or else all before its first dash or comma."""
    return classification[:2] if classification[:4].isdigit() else re.split("[-,;]", classification)[0].strip()


def convert_contracts(sheet: Sheet) -> dict[str, pa.Array]:
    buyer, supplier, unit = sheet.names("buyer"), sheet.names("supplier"), sheet.names("purchasing_unit")
    amount, start = sheet.numbers("amount"), sheet.dates("start_date")
    published_year = map_distinct(sheet.text("year"), parse_year, pa.int32())
    year = pc.coalesce(pc.year(start).cast(pa.int32()), published_year)

    sheet.reject(buyer.is_null(), "no buyer")
    sheet.reject(supplier.is_null(), "no supplier")
    sheet.reject(sheet.unread("amount", amount), "the amount is not a number")
    sheet.reject(amount.is_null(), "no amount")
    sheet.reject(pc.less(amount, 0), "the amount is negative")
    sheet.reject(pc.greater_equal(amount, MAX_AMOUNT), f"the amount is {MAX_AMOUNT:.0e} or more")
    sheet.reject(pc.and_(year.is_null(), sheet.unread("start_date", start)), "the start date is not a date")
    sheet.reject(pc.and_(year.is_null(), sheet.unread("year", year)), "the year is not a year")
    sheet.reject(year.is_null(), "no start date or year")
    sheet.reject(pc.less_equal(year, _LAST_FILLER_YEAR), f"the start is in {_LAST_FILLER_YEAR} or before")
    supplier_keys = map_distinct(supplier, name_key, pa.string())
    # Few rows get past the cheap test. A firm that is named after its buyer has a legal form, and so another name.
    alike = pc.if_else(pc.equal(map_distinct(buyer, name_key, pa.string()), supplier_keys), supplier, None)
    is_own_buyer = pc.equal(*(map_distinct(names, squeezed, pa.string()) for names in (buyer, alike)))
    sheet.reject(is_own_buyer, "the supplier is the buyer itself")

    identifiers = {field: sheet.identifiers(field) for field in _IDENTIFIERS}
    return {
        **identifiers,
        **{field: sheet.optional(field, sheet.codes(field)) for field in CATEGORIES},
        "contract_code": sheet.identifiers("contract_id"),
        "published_buyer_id": sheet.identifiers("buyer_id"),
        "published_supplier_id": sheet.identifiers("supplier_id"),
        "buyer_name": buyer,
        "supplier_name": supplier,
        "title": sheet.text("title"),
        "purchasing_unit": unit,
        "url": sheet.text("url"),
        "currency": _currency(sheet),
        "layout_currency": pa.repeat(pa.scalar(sheet.layout.defaults.get("currency"), pa.string()), len(amount)),
        "buyer_key": map_distinct(buyer, buyer_key, pa.string()),
        "unit_key": map_distinct(pc.coalesce(sheet.identifiers("purchasing_unit_id"), unit), squeezed, pa.string()),
        "supplier_name_key": supplier_keys,
        "supplier_tax_key": map_distinct(identifiers["supplier_tax_id"], tax_key, pa.string()),
        "year": year,
        "start_date": sheet.optional("start_date", start),
        "end_date": sheet.optional("end_date", sheet.dates("end_date")),
        "amount": amount,
        "ocid": pa.nulls(len(amount), pa.string()),
        "parts": pa.repeat(pa.scalar(1, pa.int32()), len(amount)),
        "category": map_distinct(sheet.identifiers("category"), division_of, pa.string()),
        "method_details": pc.coalesce(sheet.text("method_details"), sheet.text("procedure_type")),
        **{field: sheet.optional(field, sheet.dates(field)) for field in _TENDER_DATES},
        "tenderers": sheet.optional("tenderers", map_distinct(sheet.identifiers("tenderers"), _count, pa.int32())),
    }


def _count(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 6 else None


def _currency(sheet: Sheet) -> pa.Array:
    named = map_distinct(
        sheet.published("currency"),
        lambda text: _SYMBOLS_OF_ONE_CURRENCY.get(text) or squeezed(text) or None,
        pa.string(),
    )
    from_symbols = (
        pc.if_else(pc.match_substring(sheet.text("amount"), symbol), code, None)
        for symbol, code in _SYMBOLS_OF_ONE_CURRENCY.items()
    )
    return pc.coalesce(named, *from_symbols)
