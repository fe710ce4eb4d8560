"""Single values out of a merged release, which may lack any of them."""

import math
import re
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from procrisk.corruption.intake.ocds.releases import REUSED, instant
from procrisk.parties.names import name_key, tax_key
from procrisk.reading.values import number_readings

Part = dict[str, Any]
NOTHING: Part = {}
# Such as "2" or "ORG-0001", which stand for another party in the next process.
_LOCAL_ID = re.compile(r"\D{0,24}0*\d{0,3}")
# A country's register, as org-id.guide codes it. Other schemes are the publisher's own numbering.
_REGISTER = re.compile(r"[A-Z]{2}-[A-Z0-9_]+")


class Party(NamedTuple):
    id: str
    name: str
    tax_id: str | None


def party_of(reference: Part | None, parties: dict[str, Part]) -> Party | None:
    """Its id holds across processes: the publisher's own if that does, or else one made from its name."""
    if not reference:
        return None
    own = str(reference.get("id") or "").partition(REUSED)[0]
    listed = parties.get(own, NOTHING)
    # Where an id is reused, the party listed under it may be another.
    if reference.get("name") and listed.get("name") != reference["name"] and f"{own}{REUSED}2" in parties:
        listed = NOTHING
    identifier = reference.get("identifier") or listed.get("identifier") or NOTHING
    name = reference.get("name") or listed.get("name") or identifier.get("legalName")
    return _party(own, name, identifier.get("scheme"), identifier.get("id"))


@lru_cache(maxsize=200_000)
def _party(own: str, given_name: object, scheme: object, given_number: object) -> Party | None:
    name, number = str(given_name or "").strip(), str(given_number or "").strip()
    if number and tax_key(number):
        id = own if number in own else f"{scheme or 'ID'}-{number}"
        return Party(id, name or id, number if not scheme or _REGISTER.fullmatch(str(scheme).upper()) else None)
    if name and (own == name or _LOCAL_ID.fullmatch(own) or not tax_key(own)):
        return Party(f"N-{name_key(name)}", name, None)
    return Party(own, name or own, None) if own else None


def code(part: Part, key: str) -> str | None:
    return str(value).strip().lower() or None if (value := part.get(key)) is not None else None


def text(part: Part, key: str) -> str | None:
    return str(value).strip() or None if (value := part.get(key)) is not None else None


def number(value: object) -> float | None:
    if isinstance(value, str):
        value = number_readings(value.strip())[0]
    return (
        float(value)
        if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
        else None
    )


def money(part: Part) -> tuple[float | None, str | None]:
    value = part.get("value") or NOTHING
    return number(value.get("amount")), text(value, "currency")


def day(value: object) -> date | None:
    """On the publisher's own calendar."""
    return found.date() if (found := instant(value)) else None


def lots_of(part: Part) -> set[str]:
    named = (
        part.get("relatedLot"),
        *(part.get("relatedLots") or ()),
        *(item.get("relatedLot") for item in part.get("items") or ()),
    )
    return {str(lot) for lot in named if lot is not None}
