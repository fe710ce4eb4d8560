"""One merged process as a row of `procedures`, with its bids and contracts. This runs inside Spark's tasks."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from procrisk.corruption.intake.ocds.fields import (
    NOTHING,
    code,
    day,
    lots_of,
    money,
    number,
    party_of,
    text,
)
from procrisk.corruption.intake.ocds.ids import Part
from procrisk.corruption.intake.ocds.releases import instant
from procrisk.corruption.intake.ocds.spending import ACTIVE, CEILING, ENDED_WITHOUT_A_DEAL, contracts_of, divisions_in
from procrisk.parties.names import buyer_key

_BID_STATUSES = {
    **dict.fromkeys(("valid", "qualified", "admitted", "accepted"), "valid"),
    **dict.fromkeys(("disqualified", "not-qualified", "notqualified", "rejected"), "disqualified"),
    **{status: status for status in ("pending", "invited", "withdrawn")},
}
_PROCEDURE_TYPES = {"open": "LP", "selective": "I3P", "limited": "I3P", "direct": "AD"}
_CONTRACT_TYPES = {"goods": "ADQ", "services": "S", "consultingservices": "S", "works": "OP"}
_MOST_TENDERERS = 100_000


def process_row(process: Part) -> dict[str, Any]:
    tender = process.get("tender") or NOTHING
    # A winner may have its id only in its award, and only its name in its bid.
    named = [
        each
        for award in process.get("awards") or ()
        for each in award.get("suppliers") or ()
        if each["id"] != each.get("name")
    ]
    parties = {party["id"]: party for party in process.get("parties") or ()}
    parties |= {party["id"]: party for party in named if party["id"] not in parties}
    entity = party_of(tender.get("procuringEntity") or _with_role("procuringEntity", parties), parties, buyer_key)
    buyer = party_of(process.get("buyer") or _with_role("buyer", parties), parties, buyer_key) or entity
    period, method = tender.get("tenderPeriod") or NOTHING, code(tender, "procurementMethod")
    awards = [(award, _winners(award, parties)) for award in process.get("awards") or ()]
    active = [(award, winners) for award, winners in awards if code(award, "status") in ACTIVE]
    awarded_at = min(filter(None, (instant(award.get("date")) for award, _ in active)), default=None)
    deals = list(contracts_of(process, parties))
    days = (
        awarded_at,
        *(deal["start_date"] for deal in deals),
        *map(day, (period.get("endDate"), period.get("startDate"))),
    )
    known_day = next(filter(None, days), None)
    year = known_day or day(process.get("date"))
    bids = list(_bids(process, awards, parties))
    deadline = _deadline(period.get("endDate"), bids)
    shared = {
        "buyer_id": buyer and buyer.id,
        "buyer": buyer and buyer.name,
        "procedure_id": process["ocid"],
        "procedure_type": _PROCEDURE_TYPES.get(method or ""),
        "contract_type": _CONTRACT_TYPES.get(code(tender, "mainProcurementCategory") or ""),
        "purchasing_unit": entity and entity.name,
        "purchasing_unit_id": entity and entity.id,
        "year": year.year if year else None,
    }
    divisions: dict[str, set[str]] = {}
    for award, winners in active:
        if len(winners) == 1 and (own := divisions_in(award)):
            divisions.setdefault(next(iter(winners)), set()).update(own)
    return {
        "ocid": process["ocid"],
        "year": shared["year"],
        "is_dated_by_release": bool(year and not known_day),
        "outcome": _outcome(tender, deals),
        "status": code(tender, "status"),
        "title": text(tender, "title"),
        "buyer_id": shared["buyer_id"],
        "buyer_name": shared["buyer"],
        "procuring_entity_id": shared["purchasing_unit_id"],
        "procuring_entity_name": shared["purchasing_unit"],
        "method": method,
        "method_details": text(tender, "procurementMethodDetails"),
        "category": next(iter(divisions_in(tender, *(award for award, _ in active))), None),
        "published_at": instant(period.get("startDate")),
        "deadline": deadline,
        "awarded_at": awarded_at,
        "decision_days": (awarded_at.date() - deadline.date()).days if awarded_at and deadline else None,
        "tenderers": _tenderers(tender, bids),
        "divisions_won": [{"supplier_id": id, "divisions": sorted(own)} for id, own in divisions.items()],
        "bids": bids,
        "contracts": [shared | deal for deal in deals],
    }


def _with_role(role: str, parties: dict[str, Part]) -> Part | None:
    having = [party for party in parties.values() if role in (party.get("roles") or ())]
    return having[0] if len(having) == 1 else None


def _winners(award: Part, parties: dict[str, Part]) -> set[str]:
    return {party.id for each in award.get("suppliers") or () if (party := party_of(each, parties))}


def _deadline(given: object, bids: list[dict[str, Any]]) -> datetime | None:
    """A bare date lasts all day, where the bidders are."""
    if not (found := instant(given)) or len(str(given)) > len("2000-01-31"):
        return found
    zone = next((bid["submitted_at"].tzinfo for bid in bids if bid["submitted_at"]), found.tzinfo)
    return found.replace(hour=23, minute=59, second=59, tzinfo=zone)


def _tenderers(tender: Part, bids: list[dict[str, Any]]) -> int | None:
    if (stated := number(tender.get("numberOfTenderers"))) is not None:
        return int(stated) if 0 <= stated < _MOST_TENDERERS else None
    bidders = {bid["tenderer_id"] for bid in bids if bid["status"] not in ("invited", "withdrawn")}
    return max(len(tender.get("tenderers") or ()), len(bidders) * (None not in bidders)) or None


def _outcome(tender: Part, deals: list[dict[str, Any]]) -> str:
    reasons, status = {deal["reason"] for deal in deals}, code(tender, "status")
    if None in reasons:
        return "awarded"
    if CEILING in reasons:
        return "framework"
    if status in ENDED_WITHOUT_A_DEAL:
        return str(status)
    if deals:
        return "no active award"
    return "planned" if not tender or status in ("planning", "planned") else "no award published"


def _bids(process: Part, awards: list[tuple[Part, set[str]]], parties: dict[str, Part]) -> Iterator[dict[str, Any]]:
    standing = [
        (code(award, "status"), winners, lots_of(award))
        for award, winners in awards
        if code(award, "status") not in ENDED_WITHOUT_A_DEAL
    ]
    of_lots: dict[str | None, tuple[set[str], dict[str, object]]] = {}
    seen = set()
    for bid in (process.get("bids") or NOTHING).get("details") or ():
        lots = lots_of(bid) if "relatedLot" in bid or "relatedLots" in bid else set()
        if (lot := "+".join(sorted(lots)) or None) not in of_lots:
            own = [
                (status, winners) for status, winners, covered in standing if not (lots and covered) or lots & covered
            ]
            active = [winners for status, winners in own if status in ACTIVE]
            all_winners = set().union(*active)
            of_lots[lot] = (
                all_winners,
                {"lot_awards": len(active), "lot_winners": len(all_winners), "is_lot_pending": len(active) < len(own)},
            )
        tenderers = sorted(
            {party for each in bid.get("tenderers") or () if (party := party_of(each, parties))}, key=str
        )
        id, status = "+".join(party.id for party in tenderers) or None, _BID_STATUSES.get(code(bid, "status") or "")
        amount, currency = money(bid)
        yield {
            "bid_id": bid["id"],
            "lot": lot,
            "tenderer_id": id,
            "tenderer_name": " + ".join(party.name for party in tenderers) or None,
            "is_joint": len(tenderers) > 1,
            "is_repeat": id is not None and (lot, id, status) in seen,
            "status": status,
            "amount": amount if amount and amount > 0 else None,
            "currency": currency,
            "submitted_at": instant(bid.get("date")),
            "won": any(party.id in of_lots[lot][0] for party in tenderers),
            **of_lots[lot][1],
        }
        seen.add((lot, id, status))
