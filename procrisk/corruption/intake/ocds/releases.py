"""The part of a release that procrisk keeps, and the merging of one process's releases."""

import re
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import orjson
import pyarrow as pa
from ocdsmerge.merge import CompiledRelease

from procrisk.corruption.intake.ocds.ids import with_ids, with_lasting_party_ids
from procrisk.reading.ocds import Release
from procrisk.text import with_numbers_in_order

# A list stands for an array of objects, `list` for an array of codes, and None for any single value.
_VALUE = dict.fromkeys(("amount", "currency"))
_PERIOD = dict.fromkeys(("startDate", "endDate"))
_PARTY = {"id": None, "name": None, "identifier": dict.fromkeys(("scheme", "id", "legalName"))}
_ITEMS = [{"id": None, "relatedLot": None, "classification": {"id": None}}]
_TECHNIQUES = {"hasFrameworkAgreement": None}
_OF_LOTS = {"relatedLot": None, "relatedLots": list}
_OF_DEALS = {**dict.fromkeys(("id", "status", "title")), "value": _VALUE, "suppliers": [_PARTY], "items": _ITEMS}
_KEPT = {
    **dict.fromkeys(("ocid", "id", "date")),
    "tag": list,
    "buyer": _PARTY,
    "parties": [{**_PARTY, "roles": list}],
    "relatedProcesses": [{"id": None, "relationship": list}],
    "tender": {
        **dict.fromkeys(("id", "title", "status", "procurementMethod", "procurementMethodDetails")),
        **dict.fromkeys(("mainProcurementCategory", "numberOfTenderers")),
        **{"value": _VALUE, "tenderPeriod": _PERIOD, "procuringEntity": _PARTY, "items": _ITEMS},
        **{
            "tenderers": [{"id": None, "name": None}],
            "techniques": _TECHNIQUES,
            "lots": [{"id": None, "techniques": _TECHNIQUES}],
        },
    },
    "bids": {
        "details": [{**dict.fromkeys(("id", "date", "status")), **_OF_LOTS, "value": _VALUE, "tenderers": [_PARTY]}]
    },
    "awards": [{**_OF_DEALS, **_OF_LOTS, "date": None, "contractPeriod": _PERIOD}],
    "contracts": [{**_OF_DEALS, "awardID": None, "dateSigned": None, "period": _PERIOD}],
}
# Given, since the library would otherwise fetch the schema. Every kept array of objects merges by id.
_MERGE_RULES = {("id",): "omitWhenMerged", ("date",): "omitWhenMerged"}
_INSTANT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.\d+)?)?(?:[Zz]|([+-]\d\d):?(\d\d)?)?")
_STAGES = ("planning", "tender", "award", "contract", "implementation", "compiled")
_NO_DATE = datetime.min.replace(tzinfo=UTC)


def kept_of(releases: list[Release]) -> dict[str, pa.Array]:
    """The reader's columns for some releases."""
    return {
        "ocid": pa.array([str(release["ocid"]).strip() for release in releases], pa.string()),
        "release": pa.array(
            [orjson.dumps(with_lasting_party_ids(_pruned(release, _KEPT))) for release in releases], pa.string()
        ),
    }


@lru_cache(maxsize=50_000)
def instant(text: object) -> datetime | None:
    """A time with no zone is taken as UTC."""
    if not (parts := isinstance(text, str) and _INSTANT.fullmatch(text.strip())):
        return None
    day, minute, second, hours, minutes = parts.groups()
    try:
        found = datetime.fromisoformat(f"{day}T{minute or '00:00'}{second or ':00'}{hours or '+00'}:{minutes or '00'}")
    except ValueError:
        return None
    # Systems write an unknown date as their own first day.
    return found if 1970 < found.year <= 2100 else None


def merged(sourced: Sequence[tuple[str, str]]) -> tuple[Release, str]:
    """One process, from its releases as text with their files. Returns it with the file of the latest."""
    if len(sourced) == 1:
        return orjson.loads(sourced[0][0]), sourced[0][1]
    releases = sorted(
        ((orjson.loads(text), file) for text, file in sorted(dict(sorted(sourced)).items())),
        key=lambda each: _order(each[0]),
    )
    # A compiled release already holds all that came before it.
    start = max((place for place, (release, _) in enumerate(releases) if _is_compiled(release)), default=0)
    compiled = CompiledRelease(merge_rules=_MERGE_RULES)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for release, _ in releases[start:]:
            compiled.append(release)
    return compiled.asdict(), releases[-1][1]


def _order(release: Release) -> tuple[datetime, int, str]:
    """By instants, since the library sorts dates as text. Then by stage, and by id with its numbers in order."""
    tags = release.get("tag") or ()
    stage = max((place for place, name in enumerate(_STAGES) if any(tag.startswith(name) for tag in tags)), default=0)
    return instant(release.get("date")) or _NO_DATE, stage, with_numbers_in_order(str(release.get("id")))


def _is_compiled(release: Release) -> bool:
    return "compiled" in (release.get("tag") or ())


def _pruned(given: dict[str, Any], kept: dict[str, Any]) -> dict[str, Any]:
    """A null stays, since it erases an earlier release's value. A value of the wrong shape goes."""
    found: dict[str, Any] = {}
    for key, value in given.items():
        if key not in kept:
            continue
        shape, kind = kept[key], type(value)
        if shape is None:
            if kind is not dict and kind is not list:
                found[key] = value
        elif type(shape) is dict:
            if kind is dict:
                found[key] = _pruned(value, shape)
            elif value is None:
                found[key] = _erased(shape)
        elif shape is list:
            codes = (each.get("lotId") if type(each) is dict else each for each in (value if kind is list else [value]))
            found[key] = [str(code) for code in codes if code is not None]
        else:
            found[key] = with_ids(
                [_pruned(each, shape[0]) for each in (value if kind is list else [value]) if type(each) is dict]
            )
    return found


def _erased(shape: dict[str, Any]) -> dict[str, Any]:
    """The library cannot merge a null over an object, only over each of its values."""
    return {
        key: _erased(inner) if inner else None for key, inner in shape.items() if inner is None or type(inner) is dict
    }
