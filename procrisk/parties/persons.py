"""Telling a person's name from a firm's. Many people share a name; few firms do."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module

from procrisk.text import words

PERSONS_RFC = r"^[A-Z]{4}\d{6}[A-Z0-9]{3}$"

_LOCALES = ("es_MX", "es_ES", "es_CO", "en_US", "pt_BR")
_MOST_WORDS = 8
_WORDS_OF_A_FULL_NAME = 3
_PARTICLES = {"DEL", "LAS", "LOS", "DAS", "DOS", "SAN"}
_TRADE_WORD = re.compile(
    "(?:ABASTEC|ACADEMI|ADMINISTRA|AGENCI|ASESOR|ASOCIA|AUTO|BANCO|CENTRO|CIA$|CLINICA|COLEGIO|COMERCI|COMISION|COMPANI"
    "|CONSORCIO|CONSTRU|CONSULT|COOPERATIV|CORPORA|DESARROLL|DISTRIBU|EDIFICA|EDITOR|EMPRESA|EQUIP|FARMAC|FERRETER"
    "|FUNDACION|GASOLINER|GRUPO|HERMANOS|HOSPITAL|HOTEL|IMPRE|INDUSTRI|INGENIER|INMOBILIAR|INSTITUT|INTERNA[CT]IONAL"
    "|LABORATOR|MATERIAL|MEDIC|MUNICIP|OPERADOR|ORGANIZA|PAPELER|PRODUC|PROMOTOR|PROVEEDOR|PROYECT|SEGUROS|SERVIC"
    "|SISTEMA|SOCIEDAD|SOLUCION|SUMINISTR|TECNOLOG|TRANSPORT|UNIVERSI|ASSOCIAT|BROTHERS|COMPANY|CONTRACT|ENGINEER"
    "|ENTERPRISE|GROUP|HOLDING|LOGISTIC|PARTNERS|SOLUTION|SUPPL|SYSTEM|TECHNOLOG|TRADING|WORKS$)"
)


def looks_like_a_person(name: Sequence[str]) -> bool:
    """Whether a name with no legal form holds a full personal name, or part of one and no word of a trade."""
    known = sum(word in _known_names() for word in name)
    if not (known and 2 <= len(name) <= _MOST_WORDS):
        return False
    return known >= _WORDS_OF_A_FULL_NAME or not any(_TRADE_WORD.match(word) or re.search(r"\d", word) for word in name)


def is_persons_tax_id(tax_key: str | None) -> bool:
    return bool(tax_key and re.match(PERSONS_RFC, tax_key))


@cache
def _known_names() -> frozenset[str]:
    """Faker's lists of common names, used as a dictionary."""
    providers = [import_module(f"faker.providers.person.{locale}").Provider for locale in _LOCALES]
    kinds = ("first_names_female", "first_names_male", "last_names")
    names = {word for provider in providers for kind in kinds for word in words(" ".join(getattr(provider, kind)))}
    return frozenset(word for word in names - _PARTICLES if len(word) > 2)
