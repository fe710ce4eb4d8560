"""The contracts of one process, with each sum of money counted once."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from procrisk.corruption.intake.contract_rows import division_of
from procrisk.corruption.intake.ocds.fields import NOTHING, Part, code, day, money, party_of, text
from procrisk.corruption.intake.ocds.releases import REUSED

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
    for award, contract, amount, currency, reason in _deals(process, tender):
        named = (party_of(each, parties) for each in contract.get("suppliers") or award.get("suppliers") or ())
        suppliers = list(dict.fromkeys(filter(None, named)))
        period = contract.get("period") or NOTHING, award.get("contractPeriod") or NOTHING
        starts = (period[0].get("startDate"), contract.get("dateSigned"), period[1].get("startDate"), award.get("date"))
        ids = filter(None, (process["ocid"], award.get("id"), contract.get("id")))
        deal = {
            "contract_id": "/".join(map(str, ids)),
            "amount": amount and amount / max(1, len(suppliers)),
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
            own = {"supplier_id": supplier.id, "supplier": supplier.name, "supplier_tax_id": supplier.tax_id}
            yield deal | own | ({"contract_id": f"{deal['contract_id']}/{supplier.id}"} if len(suppliers) > 1 else {})


def _deals(process: Part, tender: Part) -> list[Deal]:
    awards, by_award = process.get("awards") or [], _contracts_by_award(process)
    deals = [deal for award in awards for deal in _deals_of(award, by_award.pop(award["id"], []), tender)]
    deals += [deal for own in by_award.values() for each in own for deal in _deals_of(NOTHING, [each], tender)]
    if _sets_up_a_framework(process, tender):
        return [deal._replace(reason=deal.reason or _why_no_call_off(deal, tender)) for deal in deals]
    counted = [deal for deal in deals if not deal.reason]
    if len(counted) > 1 and {deal.amount for deal in counted} == {money(tender)[0]}:
        # Every lot repeats the value of the whole.
        return [
            deal if deal.reason else deal._replace(amount=deal.amount and deal.amount / len(counted)) for deal in deals
        ]
    return deals


def _contracts_by_award(process: Part) -> dict[str, list[Part]]:
    """Where awards share an id, a contract could be any of theirs, so the awards alone count."""
    reused = {award["id"].rpartition(REUSED)[0] for award in process.get("awards") or () if REUSED in award["id"]}
    ids = [award["id"] for award in process.get("awards") or ()]
    found: dict[str, list[Part]] = {}
    for contract in process.get("contracts") or ():
        given = str(contract.get("awardID"))
        if given not in ids or given not in reused:
            found.setdefault(ids[0] if len(ids) == 1 else given, []).append(contract)
    return found


def _deals_of(award: Part, contracts: list[Part], tender: Part) -> list[Deal]:
    amount, currency = money(award)
    status, in_force = code(award, "status"), [each for each in contracts if code(each, "status") in _IN_FORCE]
    if status in ENDED_WITHOUT_A_DEAL or (not in_force and status not in ACTIVE):
        return [
            Deal(
                award,
                NOTHING,
                amount,
                currency,
                f"the award is {status if status in ('pending', *ENDED_WITHOUT_A_DEAL) else 'not active'}",
            )
        ]
    if not in_force:
        is_off = contracts and all(code(each, "status") in ENDED_WITHOUT_A_DEAL for each in contracts)
        reason = (
            "the contract is cancelled"
            if is_off
            else "the tender is cancelled"
            if code(tender, "status") == "cancelled"
            else None
        )
        return [Deal(award, NOTHING, amount, currency, reason if award else reason or "the contract has no award")]
    values = [money(each) for each in in_force]
    if amount and {own or amount for own, _ in values} == {amount}:
        # They have no value of their own, or each repeats the award's.
        values = [(amount / len(in_force), own or currency) for _, own in values]
    return [
        Deal(award, contract, amount if own is None and len(in_force) == 1 else own, paid_in or currency, None)
        for contract, (own, paid_in) in zip(in_force, values, strict=True)
    ]


def _sets_up_a_framework(process: Part, tender: Part) -> bool:
    """A process that is a call-off points to its framework."""
    is_framework = any(
        (part.get("techniques") or NOTHING).get("hasFrameworkAgreement") is True
        for part in (tender, *(tender.get("lots") or ()))
    )
    return is_framework and not any(
        "framework" in (each.get("relationship") or ()) for each in process.get("relatedProcesses") or ()
    )


def _why_no_call_off(deal: Deal, tender: Part) -> str | None:
    if not deal.contract or money(deal.contract)[0] in (None, money(deal.award)[0], money(tender)[0]):
        return CEILING
    is_of_one = deal.contract.get("suppliers") or len(deal.award.get("suppliers") or ()) < 2
    return None if is_of_one else "the call-off does not say which of the framework's suppliers won it"
