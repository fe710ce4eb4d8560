"""Ids that a merge can rely on, where the publisher's are missing, reused, or hold for one release only."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

Part = dict[str, Any]
# In an id, after one that the publisher used twice.
REUSED = "~~"
# Such as "2" or "ORG-0001", which stand for another party in the next process.
LOCAL_ID = re.compile(r"\D{0,24}0*\d{0,3}(-\d{1,3})?")


def as_published(id: object) -> str:
    return str(id or "").partition(REUSED)[0]


def with_ids(objects: list[Part]) -> list[Part]:
    """Without an id, an object would count again in each release. With a reused one, it would replace another."""
    unnumbered = set()
    for place, each in enumerate(objects, start=1):
        if (own := each.get("id")) in (None, ""):
            own = _stand_in(each) or place
            unnumbered.add(place)
        each["id"] = str(own)
    if len(objects) < 2 or len({each["id"] for each in objects}) == len(objects):
        return objects
    different, uses = (
        list({n if n in unnumbered else _identity(each): each for n, each in enumerate(objects, 1)}.values()),
        Counter[str](),
    )
    for each in different:
        uses[each["id"]] += 1
        each["id"] += f"{REUSED}{uses[each['id']]}" * (uses[each["id"]] > 1)
    return different


def with_lasting_party_ids(release: Part) -> Part:
    """A party with a local id goes by its name, since the next release may give that id to another."""
    local = {
        party["id"]: party for party in release.get("parties", ()) if LOCAL_ID.fullmatch(as_published(party["id"]))
    }
    if not local:
        return release
    references = [each for each in _references(release) if LOCAL_ID.fullmatch(as_published(each.get("id")))]
    for reference in references:
        listed = local.get(str(reference.get("id")), {})
        reference["name"] = reference.get("name") or listed.get("name")
        if not reference["name"] and "identifier" in listed:
            reference["identifier"] = listed["identifier"]
    for party in (*local.values(), *references):
        party["id"] = str(party.get("name") or party.get("id") or "")
    return release


def _references(release: Part) -> Iterator[Part]:
    yield from filter(None, (release.get("buyer"), release.get("tender", {}).get("procuringEntity")))
    for part in (
        *release.get("awards", ()),
        *release.get("contracts", ()),
        *release.get("bids", {}).get("details", ()),
    ):
        yield from (*part.get("suppliers", ()), *part.get("tenderers", ()))


def _stand_in(each: Part) -> object:
    suppliers = "+".join(supplier["id"] for supplier in each.get("suppliers", ()))
    return each.get("name") or each.get("identifier", {}).get("id") or suppliers


def _identity(each: Part) -> str:
    """Of entries with one id, the last of those that agree in this counts."""
    if "awardID" in each:
        return repr((each["id"], each["awardID"]))
    return repr((each["id"], each["suppliers"], each.get("value")) if "suppliers" in each else each)
