"""Single values out of a merged release, which may lack any of them."""

import math
import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from procrisk.corruption.intake.ocds.ids import LOCAL_ID, REUSED, Part, as_published
from procrisk.corruption.intake.ocds.releases import instant
from procrisk.parties.names import BY_NAME, name_key, tax_key
from procrisk.reading.values import number_readings

NOTHING: Part = {}
# A country's register, as org-id.guide codes it. Other schemes are the publisher's own numbering.
_REGISTER = re.compile(r"[A-Z]{2}-[A-Z0-9_]+")
_REGISTER_PREFIX = re.compile(f"^{_REGISTER.pattern}-")


class Party(NamedTuple):
    id: str
    name: str
    tax_id: str | None


def party_of(reference: Part | None, parties: dict[str, Part], key: Callable[[str], str] = name_key) -> Party | None:
    """Its id holds across processes: the publisher's own if that does, or else one made from the `key` of its name."""
    if not reference:
        return None
    own, name = as_published(reference.get("id")), reference.get("name")
    listed = parties.get(own, NOTHING)
    is_another = (
        name and listed.get("name") not in (None, name) and (f"{own}{REUSED}2" in parties or LOCAL_ID.fullmatch(own))
    )
    if is_another or (name and own in ("", name) and not listed):
        listed = next((party for party in parties.values() if party.get("name") == name), NOTHING)
        own = as_published(listed.get("id")) or (own if own == name else "")
    identifier = reference.get("identifier") or listed.get("identifier") or NOTHING
    return _party(
        own,
        name or listed.get("name") or identifier.get("legalName"),
        identifier.get("scheme"),
        identifier.get("id"),
        key,
    )


@lru_cache(maxsize=200_000)
def _party(
    own: str, given_name: object, scheme: object, given_number: object, key: Callable[[str], str]
) -> Party | None:
    name, number = str(given_name or "").strip(), str(given_number or "").strip()
    if number and tax_key(number):
        id = own if number in own else f"{scheme or 'ID'}-{number}"
        return Party(id, name or id, number if not scheme or _REGISTER.fullmatch(str(scheme).upper()) else None)
    if name and (number or own == name or LOCAL_ID.fullmatch(own) or not tax_key(_REGISTER_PREFIX.sub("", own))):
        return Party(f"{BY_NAME}{key(name)}", name, None)
    return Party(own, name or own, None) if own else None


def code(part: Part, key: str) -> str | None:
    return str(value).strip().lower() or None if (value := part.get(key)) is not None else None


def text(part: Part, key: str) -> str | None:
    return str(value).strip() or None if (value := part.get(key)) is not None else None


def number(value: object) -> float | None:
    if isinstance(value, str):
        # The standard has no numbers in quotes, so one with two readings is none.
        readings = set(number_readings(value.strip())) - {None}
        value = readings.pop() if len(readings) == 1 else None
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
