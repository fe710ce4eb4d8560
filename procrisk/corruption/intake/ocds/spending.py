"""The contracts of one process, with each sum of money counted once."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from procrisk.corruption.intake.contract_rows import division_of
from procrisk.corruption.intake.ocds.fields import NOTHING, code, day, lots_of, money, party_of, text
from procrisk.corruption.intake.ocds.ids import REUSED, Part, as_published
from procrisk.parties.names import BY_NAME

ACTIVE = (None, "active")
ENDED_WITHOUT_A_DEAL = ("cancelled", "unsuccessful", "withdrawn")
CEILING = "it is a framework's ceiling, and no purchase"
_IN_FORCE = (*ACTIVE, "terminated", "complete", "completed")


class Deal(NamedTuple):
    """An award with one of its contracts, if it has any. A `reason` keeps it out of spending."""

    award: Part
    contract: Part
    amount: float | None
    currency: str | None
    reason: str | None
    # The number of deals that share the amount.
    parts: int = 1


def divisions_in(*parts: Part) -> list[str]:
    """Of the items of the first part that has any."""
    for part in parts:
        codes = (text(item.get("classification") or NOTHING, "id") for item in part.get("items") or ())
        if found := [division_of(each) for each in codes if each]:
            return found
    return []


def contracts_of(process: Part, parties: dict[str, Part]) -> Iterator[dict[str, Any]]:
    """A row per deal and supplier. Several suppliers share their deal's amount equally."""
    tender = process.get("tender") or NOTHING
    seen = set()
    for award, contract, amount, currency, reason, parts in _deals(process, tender):
        named = (party_of(each, parties) for each in contract.get("suppliers") or award.get("suppliers") or ())
        suppliers = list(dict.fromkeys(filter(None, named)))
        period = contract.get("period") or NOTHING, award.get("contractPeriod") or NOTHING
        starts = (period[0].get("startDate"), contract.get("dateSigned"), period[1].get("startDate"), award.get("date"))
        # An award keeps its id when its first contract is published.
        is_first = award and award["id"] not in seen
        seen.add(award.get("id"))
        ids = filter(None, (process["ocid"], award.get("id"), None if is_first else contract.get("id")))
        parts *= max(1, len(suppliers))
        deal = {
            "contract_id": "/".join(map(str, ids)),
            "amount": amount and amount / parts,
            "parts": parts,
            "awarded_on": day(award.get("date")),
            "currency": currency,
            "start_date": next(filter(None, map(day, starts)), None),
            "end_date": day(period[0].get("endDate") or period[1].get("endDate")),
            "title": text(contract, "title") or text(award, "title") or text(tender, "title"),
            "category": next(iter(divisions_in(contract, award, tender)), None),
            "reason": reason,
        }
        if not suppliers:
            yield deal
        for supplier in suppliers:
            own = {
                "supplier_id": None if supplier.id.startswith(BY_NAME) else supplier.id,
                "supplier": supplier.name,
                "supplier_tax_id": supplier.tax_id,
            }
            yield deal | own | ({"contract_id": f"{deal['contract_id']}/{supplier.id}"} if len(suppliers) > 1 else {})


def _deals(process: Part, tender: Part) -> list[Deal]:
    awards, by_award = process.get("awards") or [], _contracts_by_award(process)
    deals = [deal for award in awards for deal in _deals_of(award, by_award.get(award["id"], []), tender)]
    for contract in by_award.get(None, ()):
        stray = _deals_of(NOTHING, [contract], tender)
        deals += (
            [deal._replace(reason="the contract belongs to none of the awards") for deal in stray] if awards else stray
        )
    deals = [
        deal._replace(reason=deal.reason or _why_no_call_off(deal, tender))
        if _is_of_a_framework(deal.award, process, tender)
        else deal
        for deal in deals
    ]
    counted = [deal for deal in deals if not deal.reason]
    if len(counted) < 2:
        return deals
    # Each lot may repeat the value of the whole tender, or of a contract that covers several.
    is_tender_repeated = {deal.amount for deal in counted} == {money(tender)[0]}
    uses = Counter((as_published(deal.contract.get("id")), deal.amount) for deal in counted)

    def parts(deal: Deal) -> int:
        is_of_several = deal.contract and deal.amount != money(deal.award)[0]
        return (
            len(counted)
            if is_tender_repeated
            else uses[as_published(deal.contract["id"]), deal.amount]
            if is_of_several
            else 1
        )

    return [deal if deal.reason else deal._replace(parts=deal.parts * parts(deal)) for deal in deals]


def _contracts_by_award(process: Part) -> dict[str | None, list[Part]]:
    """Where awards share an id, a contract could be any of theirs, so the awards alone count."""
    awards = {award["id"]: award for award in process.get("awards") or ()}
    found: dict[str | None, list[Part]] = {}
    for contract in process.get("contracts") or ():
        given = str(contract.get("awardID"))
        if given not in awards:
            alike = [
                id
                for id, award in awards.items()
                if len(awards) == 1 or award.get("suppliers") == contract.get("suppliers")
            ]
            found.setdefault(alike[0] if len(alike) == 1 else None, []).append(contract)
        elif f"{given}{REUSED}2" not in awards:
            found.setdefault(given, []).append(contract)
    return found


def _deals_of(award: Part, contracts: list[Part], tender: Part) -> list[Deal]:
    amount, currency = money(award)
    status, in_force = code(award, "status"), [each for each in contracts if code(each, "status") in _IN_FORCE]
    if status in ENDED_WITHOUT_A_DEAL or not in_force:
        return [Deal(award, NOTHING if award else contracts[0], amount, currency, _why_off(award, contracts, tender))]
    values = [money(each) for each in in_force]
    # They have no value of their own, or each repeats the award's.
    is_shared = amount and {own or amount for own, _ in values} == {amount}
    return [
        Deal(
            award, contract, amount if is_shared else own, paid_in or currency, None, len(in_force) if is_shared else 1
        )
        for contract, (own, paid_in) in zip(in_force, values, strict=True)
    ]


def _why_off(award: Part, contracts: list[Part], tender: Part) -> str | None:
    status = code(award, "status")
    if status in ("pending", *ENDED_WITHOUT_A_DEAL):
        return f"the award is {status}"
    if status not in ACTIVE:
        return "the award's status is none of the standard's: pending, active, cancelled or unsuccessful"
    if contracts and all(code(each, "status") in ENDED_WITHOUT_A_DEAL for each in contracts):
        return "the contract is cancelled"
    if code(tender, "status") == "cancelled":
        return "the tender is cancelled"
    return None if award else "the contract is not in force"


def _is_of_a_framework(award: Part, process: Part, tender: Part) -> bool:
    """A process that is a call-off points to its framework."""
    own = lots_of(award) if "lots" in tender else set()
    parts = (tender, *(lot for lot in tender.get("lots") or () if not own or lot["id"] in own))
    return any((part.get("techniques") or NOTHING).get("hasFrameworkAgreement") is True for part in parts) and not any(
        "framework" in (each.get("relationship") or ()) for each in process.get("relatedProcesses") or ()
    )


def _why_no_call_off(deal: Deal, tender: Part) -> str | None:
    if not deal.contract or money(deal.contract)[0] in (None, money(deal.award)[0], money(tender)[0]):
        return CEILING
    is_of_one = deal.contract.get("suppliers") or len(deal.award.get("suppliers") or ()) < 2
    return None if is_of_one else "the call-off does not say which of the framework's suppliers won it"
