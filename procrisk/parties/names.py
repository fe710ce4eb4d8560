"""The keys by which names and tax ids are compared."""

import re

from procrisk.text import squeezed, words

# Matched against a name's last words with their spaces removed, so that "S. A. de C.V." equals "SA DE CV".
_MEXICAN_FORM = (
    "(?:SA(?:PIB?|B|S)?|S(?:DE)?RL(?:MI)?|SC(?:DE[PC])?(?:(?:DE)?R[LS]|[LP])?|S(?:DE)?PR(?:(?:DE)?R[LI])?|SDESS|SEN[NC]C?"
    "|SNC|AC|IAP|ABP|SOCIEDADANONIMA(?:PROMOTORADEINVERSION|BURSATIL)?|SOCIEDADCIVIL|ASOCIACIONCIVIL"
    "|SOCIEDADDERESPONSABILIDADLIMITADA)(?:(?:DE)?(?:CV|CAPITALVARIABLE)|DEC?)?(?:SOFOM(?:EN?R)?)?"
)
_OTHER_FORM = "LTDA?|LIMITED|LLC|LLP|INC|INCORPORATED|CORP|PLC|GMBH|SLU?|SPA|SARL|BV|NV|EIRELI"
_LEGAL_FORM = re.compile(f"(?:{_MEXICAN_FORM}|{_OTHER_FORM}){{1,2}}")
_LONGEST_FORM_IN_WORDS = 12

_GENERIC_TAX_IDS = {"XAXX010101000", "XEXX010101000"}
_REDACTED = re.compile(r"\*|X{5}", re.IGNORECASE)
_COUNTING = "01234567890123456789"


def name_key(name: str) -> str:
    """A name without case, accents, punctuation, spaces, legal form, or a note after `//`."""
    parts = words(name.partition("//")[0])
    for length in range(max(1, len(parts) - _LONGEST_FORM_IN_WORDS), len(parts)):
        if _LEGAL_FORM.fullmatch("".join(parts[length:])):
            return "".join(parts[:length])
    return "".join(parts) or name


def tax_key(tax_id: str) -> str | None:
    """A tax id without punctuation, or None if it is generic, redacted or a filler, and so identifies nobody."""
    key = squeezed(tax_id)
    is_filler = len(set(key)) < 2 or (len(key) > 5 and key in _COUNTING) or not re.search("[1-9]", key)
    return None if is_filler or key in _GENERIC_TAX_IDS or _REDACTED.search(tax_id) else key
