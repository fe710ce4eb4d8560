"""The part of a release that procrisk keeps, and the merging of one process's releases."""

import warnings
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timezone
from functools import lru_cache
from typing import Any

import orjson
import pyarrow as pa
from ocdsmerge.merge import CompiledRelease

from procrisk.reading.ocds import Release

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
        **{"tenderers": [{"id": None}], "techniques": _TECHNIQUES, "lots": [{"id": None, "techniques": _TECHNIQUES}]},
    },
    "bids": {
        "details": [{**dict.fromkeys(("id", "date", "status")), **_OF_LOTS, "value": _VALUE, "tenderers": [_PARTY]}]
    },
    "awards": [{**_OF_DEALS, **_OF_LOTS, "date": None, "contractPeriod": _PERIOD}],
    "contracts": [{**_OF_DEALS, "awardID": None, "dateSigned": None, "period": _PERIOD}],
}
# Given, since the library would otherwise fetch the schema. Every kept array of objects merges by id.
_MERGE_RULES = {("id",): "omitWhenMerged", ("date",): "omitWhenMerged"}
# In an id, after the one that the publisher used twice.
REUSED = "#"
_NO_DATE = datetime.min.replace(tzinfo=timezone.utc)


def kept_of(releases: list[Release]) -> dict[str, pa.Array]:
    """The reader's columns for some releases."""
    return {
        "ocid": pa.array([str(release["ocid"]).strip() for release in releases], pa.string()),
        "release": pa.array([orjson.dumps(_pruned(release, _KEPT)) for release in releases], pa.string()),
    }


@lru_cache(maxsize=50_000)
def instant(text: object) -> datetime | None:
    """A time with no zone is taken as UTC."""
    if not isinstance(text, str):
        return None
    try:
        found = datetime.fromisoformat((text[:19] if len(text) > 10 else f"{text}T00:00:00") + _zone(text[19:]))
    except ValueError:
        return None
    return found if 1900 <= found.year <= 2100 else None


def _zone(ending: str) -> str:
    zone = ending.lstrip(".0123456789")
    if len(zone) == 5:
        return f"{zone[:3]}:{zone[3:]}"
    return zone if len(zone) == 6 else "+00:00"


def merged(sourced: Sequence[tuple[str, str]]) -> tuple[Release, str]:
    """One process, from its releases as text with their files. Returns it with the file of the latest."""
    if len(sourced) == 1:
        return orjson.loads(sourced[0][0]), sourced[0][1]
    # By instants, since the library sorts dates as text. The rest only makes the order certain.
    releases = sorted(
        ((orjson.loads(text), file) for text, file in sorted(dict(sorted(sourced)).items())),
        key=lambda each: (_date(each[0]), _is_compiled(each[0]), str(each[0].get("id"))),
    )
    # A compiled release already holds all that came before it.
    start = max((place for place, (release, _) in enumerate(releases) if _is_compiled(release)), default=0)
    compiled = CompiledRelease(merge_rules=_MERGE_RULES)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for release, _ in releases[start:]:
            compiled.append(release)
    return compiled.asdict(), releases[-1][1]


def _date(release: Release) -> datetime:
    return instant(release.get("date")) or _NO_DATE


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
            found[key] = _with_ids(
                [_pruned(each, shape[0]) for each in (value if kind is list else [value]) if type(each) is dict]
            )
    return found


def _erased(shape: dict[str, Any]) -> dict[str, Any]:
    """The library cannot merge a null over an object, only over each of its values."""
    return {
        key: _erased(inner) if inner else None for key, inner in shape.items() if inner is None or type(inner) is dict
    }


def _with_ids(objects: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Without an id, an object would count again in each release. With a reused one, it would replace another."""
    for place, each in enumerate(objects, start=1):
        own = each.get("id")
        each["id"] = (
            str((each.get("identifier") or {}).get("id") or each.get("name") or place)
            if own in (None, "")
            else str(own)
        )
    if len(objects) < 2 or len({each["id"] for each in objects}) == len(objects):
        return objects
    different, uses = [each for place, each in enumerate(objects) if each not in objects[:place]], Counter[str]()
    for each in different:
        uses[each["id"]] += 1
        each["id"] += f"{REUSED}{uses[each['id']]}" * (uses[each["id"]] > 1)
    return different
