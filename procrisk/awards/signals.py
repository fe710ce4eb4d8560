"""The model's features: the group of each, how it reads in a reason, and what to review when it raises a score."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

COMPETITION, TIMING, DESIGN, SCALE = "competition", "award timing", "contract design", "contract scale"
VENDOR, BUREAU, PAST = "vendor profile", "bureau and category", "past performance"

_OFFERS = "check that the price was shown to be fair, and that the winning offer was not unrealistically low"
_RUSH = "check that the requirement was fully defined before signing"
_CEILING = "confirm that the ceiling covers the whole planned period and scope"
_HOURS = "check how hours and costs will be monitored under this pricing"
_ESTIMATE = "compare the planned value with an independent cost estimate"
_CAPACITY = "check the vendor's capacity beside its other work"
_PEERS = "compare the scope and ceiling with those of similar awards that grew"
_RECORD = "read the modifications of those earlier awards"
_INSTRUMENTS = {
    **{"A": "a blanket purchase agreement", "C": "a contract", "D": "an indefinite-delivery contract"},
    **{"F": "an order", "P": "a purchase order"},
}


class Signal(NamedTuple):
    group: str
    says: Callable[[Any], str]
    review: str
    # False for what procrisk adds to the paper's 23.
    is_papers: bool = True
    # The columns that `says` takes in place of the feature. It is not quoted while the first is zero.
    quotes: list[str] | None = None


def _either(yes: str, no: str) -> Callable[[float], str]:
    return lambda value: yes if value else no


def _instrument(letters: str) -> str:
    own, parent = (_INSTRUMENTS.get(letter, f'an instrument of type "{letter}"') for letter in letters)
    return f"by its number, it is {'an order' if letters[0] == '-' else own}" + f" under {parent}" * (letters[1] != "-")


def _record(party: str, whose: str) -> Signal:
    """Counts, since the feature itself is smoothed and would misstate a real firm's record."""
    says = f"{{0[0]:,.0f}} of {{0[1]:,.0f}} earlier {whose} had passed their planned value"
    return Signal(PAST, says.format, _RECORD, is_papers=False, quotes=[f"{party}_passed", f"{party}_earlier"])


SIGNALS = {
    "extent_competed": Signal(COMPETITION, 'its competition is "{}"'.format, _OFFERS),
    "not_competed": Signal(COMPETITION, _either("it was not competed", "it was competed"), _OFFERS),
    "offers": Signal(COMPETITION, "offers received: {:,.0f}".format, _OFFERS),
    "single_offer": Signal(COMPETITION, _either("it had one offer", "it had several offers"), _OFFERS),
    "solicitation": Signal(COMPETITION, 'its solicitation procedure is "{}"'.format, _OFFERS),
    "set_aside": Signal(COMPETITION, 'its set-aside is "{}"'.format, _OFFERS),
    "commercial_item": Signal(COMPETITION, 'commercial-item procedures: "{}"'.format, _OFFERS),
    "days_to_year_end": Signal(TIMING, "it was signed {:.0f} days before the fiscal year's end".format, _RUSH),
    "last_month": Signal(
        TIMING, _either("it was signed in the year's last month", "it was signed before the year's last month"), _RUSH
    ),
    "pricing": Signal(DESIGN, 'its pricing is "{}"'.format, _HOURS),
    "award_type": Signal(DESIGN, 'its type is "{}"'.format, _CEILING),
    "is_order": Signal(DESIGN, _either("it is an order from an agreement", "it is a contract of its own"), _CEILING),
    "option_share": Signal(DESIGN, "{:.0%} of its planned value is in options".format, _CEILING),
    "planned_days": Signal(DESIGN, "it is planned to last {:,.0f} days".format, _CEILING),
    "performance_based": Signal(DESIGN, 'performance-based: "{}"'.format, _HOURS),
    "log_planned_value": Signal(SCALE, lambda log: f"its planned value is {math.exp(log):,.0f}", _ESTIMATE),
    "vendor_awards": Signal(VENDOR, "the vendor's earlier awards that year: {:,.0f}".format, _CAPACITY),
    "vendor_value": Signal(VENDOR, "the vendor had won {:,.0f} earlier that year".format, _CAPACITY),
    "has_parent": Signal(
        VENDOR, _either("the vendor has a parent company", "the vendor has no parent company"), _CAPACITY
    ),
    "small_business": Signal(VENDOR, _either("the vendor is small", "the vendor is not small"), _CAPACITY),
    "bureau": Signal(BUREAU, 'its bureau is "{}"'.format, _PEERS),
    "category": Signal(BUREAU, 'its category is "{}"'.format, _PEERS),
    "sector": Signal(BUREAU, 'its NAICS sector is "{}"'.format, _PEERS),
    "office": Signal(BUREAU, 'its office is "{}"'.format, _PEERS, is_papers=False),
    "instrument": Signal(DESIGN, _instrument, _CEILING, is_papers=False),
    "funded_share": Signal(DESIGN, "{:.0%} of its planned value was funded at award".format, _CEILING, is_papers=False),
    "days_to_start": Signal(
        TIMING,
        lambda days: f"work starts {abs(days):,.0f} days {'before' if days < 0 else 'after'} signing",
        _RUSH,
        is_papers=False,
    ),
    "roundness": Signal(
        SCALE,
        lambda level: f"its planned value is {'a' if level > 1 else 'not a'} round sum",
        _ESTIMATE,
        is_papers=False,
    ),
    "vehicle_orders": Signal(DESIGN, "earlier orders from its agreement: {:,.0f}".format, _PEERS, is_papers=False),
    "vendor_growth": _record("vendor", "awards to the vendor"),
    "office_growth": _record("office", "awards of its office"),
    "vehicle_growth": _record("vehicle", "orders from its agreement"),
}
# All that scores and reasons are made from.
COLUMNS = [*SIGNALS, *(name for signal in SIGNALS.values() for name in signal.quotes or ())]
