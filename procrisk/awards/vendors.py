"""The keys by which vendors are compared, in awards and in lists of exclusions."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from procrisk.parties.names import is_placeholder, tax_key
from procrisk.reading.grid import map_distinct
from procrisk.reading.sheet import Sheet
from procrisk.text import words

_LEGAL_FORMS = re.compile(r"( (INC|INCORPORATED|CORP|CORPORATION|CO|COMPANY|LTD|LIMITED|P? ?L ?L ?[CP]|L ?P|P ?C))+$")
_DUNS_DIGITS = 9
# FPDS gives this one to every foreign vendor that it does not name.
_GENERIC_DUNS = "123456787"


def ueis(sheet: Sheet, field: str) -> pa.Array:
    codes = pc.utf8_upper(sheet.text(field))
    return pc.if_else(pc.match_substring_regex(codes, "^[1-9A-Z][0-9A-Z]{11}$"), codes, None)


def duns_numbers(sheet: Sheet, field: str) -> pa.Array:
    return map_distinct(sheet.identifiers(field), _duns, pa.string())


def matchable_name(name: str) -> str | None:
    """A name without case, punctuation, "the", "and", or an American legal form."""
    kept = " ".join(word for word in words(name) if word not in ("THE", "AND"))
    return None if is_placeholder(name) else _LEGAL_FORMS.sub("", kept).replace(" ", "") or None


def _duns(text: str) -> str | None:
    digits = tax_key(text) or ""
    is_number = digits.isdigit() and len(digits) <= _DUNS_DIGITS and digits != _GENERIC_DUNS
    return digits.zfill(_DUNS_DIGITS) if is_number else None
