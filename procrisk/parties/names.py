"""The keys by which names and tax ids are compared."""

import re

from procrisk.parties.persons import looks_like_a_person
from procrisk.text import squeezed, words

PERSON = "person:"
# Starts the id of an OCDS party that has only a name.
BY_NAME = "N-"

# Matched against a name's last words with their spaces removed, so that "S. A. de C.V." equals "SA DE CV".
_MEXICAN_FORM = (
    "(?:SA(?:PIB?|B|S)?|S(?:DE)?RL(?:MI)?|SC(?:DE[PC])?(?:(?:DE)?R[LS]|[LP])?|S(?:DE)?PR(?:(?:DE)?R[LI])?|SDESS|SEN[NC]C?"
    "|SNC|AC|IAP|ABP|SOCIEDADANONIMA(?:PROMOTORADEINVERSION|BURSATIL)?|SOCIEDADCIVIL|ASOCIACIONCIVIL"
    "|SOCIEDADDERESPONSABILIDADLIMITADA)(?:(?:DE)?(?:CV|CAPITALVARIABLE)|DEC?)?(?:SOFOM(?:EN?R)?)?"
)
_OTHER_FORM = "LTDA?|LIMITED|LLC|LLP|INC|INCORPORATED|CORP|PLC|GMBH|SLU?|SPA|SARL|BV|NV|EIRELI"
# Clerks sometimes type "SA DE CV" twice. A shorter form in that place is more likely the firm's initials.
_LEGAL_FORM = re.compile(f"(?:SADECV)?{_MEXICAN_FORM}|{_OTHER_FORM}")
_LONGEST_FORM_IN_WORDS = 12
_CHARITY = re.compile("AC|IAP|ABP|ASOCIACIONCIVIL")
_PLACEHOLDER = re.compile(
    "X*|NODISPONIBLE|NOAPLICA|SIN(?:NOMBRE|DATOS?|INFORMACION)|(?:INFORMACION)?(?:RESERVAD[OA]|CONFIDENCIAL)|VARIOS"
    "|PERSONA(?:FISICA|MORAL)|DESCONOCIDO|UNKNOWN|REDACTED|CONFIDENTIAL|VARIOUS|NOTAVAILABLE|NOTAPPLICABLE"
)
_SMALL_WORDS = {"DE", "DEL", "LA", "LAS", "EL", "LOS", "Y", "OF", "THE", "AND"}

_GENERIC_TAX_IDS = {"XAXX010101000", "XEXX010101000"}
_REDACTED = re.compile(r"\*|X{5}", re.IGNORECASE)
_COUNTING = "01234567890123456789"


def name_key(name: str) -> str:
    """A name without case, accents, punctuation, spaces, legal form, or a note after `//`.

    A person's key is marked, because a firm named after its owner is another party.
    """
    parts, legal_form = name_words(name)
    mark = PERSON if not legal_form and looks_like_a_person(parts) else ""
    return mark + "".join(parts) or name


def buyer_key(name: str) -> str:
    """An institution's name, also without the small words that people leave out."""
    return "".join(word for word in name_words(name)[0] if word not in _SMALL_WORDS) or name


def name_words(name: str) -> tuple[list[str], str]:
    """The words before the legal form, and that form without its spaces."""
    parts = words(name.partition("//")[0])
    for length in range(max(1, len(parts) - _LONGEST_FORM_IN_WORDS), len(parts)):
        if _LEGAL_FORM.fullmatch("".join(parts[length:])):
            return parts[:length], "".join(parts[length:])
    return parts, ""


def form_family(name: str) -> str | None:
    """A Mexican firm may change its form within a family. A charity or a foreign parent of its name is someone else."""
    if not (form := name_words(name)[1]):
        return None
    return "foreign" if re.fullmatch(_OTHER_FORM, form) else "charity" if _CHARITY.fullmatch(form) else "firm"


def is_placeholder(name: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(squeezed(name)))


def tax_key(tax_id: str) -> str | None:
    """A tax id without punctuation, or None if it is generic, redacted or a filler, and so identifies nobody."""
    key = squeezed(tax_id)
    is_filler = (
        len(set(key)) < 2 or (key in _COUNTING if len(key) > 4 else key.isdigit()) or not re.search("[1-9]", key)
    )
    return None if is_filler or key in _GENERIC_TAX_IDS or _REDACTED.search(tax_id) else key
