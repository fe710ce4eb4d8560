"""One file's judgments or table of cases, as typed columns. This runs inside the reader's tasks."""

import hashlib
import json
import re
import unicodedata
from functools import partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from procrisk.cases.amounts import written_sum
from procrisk.cases.extraction import OFFENCES, extract
from procrisk.cases.glossary import CODES, Glossary
from procrisk.reading.grid import map_distinct
from procrisk.reading.layout import load_layouts
from procrisk.reading.records import RecordReader
from procrisk.reading.sheet import MAX_AMOUNT, Sheet
from procrisk.reading.values import Readings, number_readings
from procrisk.settings import Settings
from procrisk.text import squeezed

TRAITS = ("province", "age", "amount", *CODES)
_FIELDS = pa.schema([("case", pa.string())])
_HAN = re.compile("[\u4e00-\u9fff]")
# A table may use the paper's codes.
_FIRST_CODE = {"position": 1, "department": 1, "rank": 0}
_LIMITS = {"age": (16, 99), "amount": (0, MAX_AMOUNT)}


def case_reader(settings: Settings, glossary: Glossary) -> RecordReader:
    """Each case comes as JSON, since the driver fits the map and the glossary decides the fields."""
    counted = {word: [word] for word in (*glossary.stages, *glossary.type_of)}
    layouts = load_layouts("cases", settings.layouts, settings.case_columns, counted)
    return RecordReader(layouts, settings, _FIELDS, partial(_convert, glossary=glossary))


def _convert(sheet: Sheet, glossary: Glossary) -> dict[str, pa.Array]:
    given = {"case_id": sheet.identifiers("case_id"), "text": sheet.text("text"), **_traits(sheet, glossary)}
    given |= {word: _number(sheet, word, 0, 1e6) for word in (*glossary.stages, *glossary.type_of)}
    has_content = reduce(pc.or_, (values.is_valid() for field, values in given.items() if field != "case_id"))
    sheet.reject(pc.invert(has_content), "no text and no values")
    sheet.reject_totals(given["case_id"])
    cases = [json.dumps(_case(row, glossary), ensure_ascii=False) for row in pa.table(given).to_pylist()]
    return {"case": pa.array(cases, pa.string())}


def _traits(sheet: Sheet, glossary: Glossary) -> dict[str, pa.Array]:
    provinces = {squeezed(key): key for key in glossary.provinces}

    def province(text: str) -> str | None:
        named = (key for kind in ("province", "prefecture") for key, _ in glossary.lexicons[kind].find(text))
        return provinces.get(squeezed(text).removesuffix("PROVINCE")) or next(named, None)

    coders = {"province": province}
    for field, codes in CODES.items():
        spellings = {key: code for n, code in enumerate(codes, _FIRST_CODE[field]) for key in (squeezed(code), str(n))}
        coders[field] = partial(lambda known, text: known.get(squeezed(text)), spellings)
    coded = {
        field: sheet.optional(field, map_distinct(sheet.identifiers(field), coder, pa.string()))
        for field, coder in coders.items()
    }
    return coded | {field: _number(sheet, field, *limits) for field, limits in _LIMITS.items()}


def _number(sheet: Sheet, field: str, least: float, most: float) -> pa.Array:
    numbers = sheet.numbers(field, _readings)
    return sheet.optional(
        field, pc.if_else(pc.and_(pc.greater_equal(numbers, least), pc.less_equal(numbers, most)), numbers, None)
    )


def _readings(text: str) -> Readings[float]:
    text = text.lstrip("¥￥ ").removesuffix("岁")
    return (written_sum(text.replace(" ", "")),) * 2 if _HAN.search(text) else number_readings(text)


def _case(row: dict[str, Any], glossary: Glossary) -> dict[str, Any]:
    text = row.pop("text")
    stated = {key: value for key, value in row.items() if value is not None and key != "case_id"}
    content = "".join(text.split()) if text else json.dumps(row)
    digest = hashlib.sha256(content.encode()).hexdigest()[:16]
    case = {
        "case_id": unicodedata.normalize("NFKC", row["case_id"] or digest).removesuffix(".txt"),
        "has_id": bool(row["case_id"]),
        "stated": stated,
    }
    if not text:
        return case
    read = {"digest": digest, "characters": len(_HAN.findall(text)), "names_offence": bool(OFFENCES.search(text))}
    return case | read | extract(text, glossary)
