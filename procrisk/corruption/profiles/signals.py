"""The default model's features: the signal that each belongs to, its scale, and how to say it to an auditor."""

from collections.abc import Callable
from typing import NamedTuple

from procrisk.lake.tables.features import FLAG_FEATURES
from procrisk.red_flags.catalogue import FLAGS

SIZE, TIES, PRICES, PROCEDURES, BUYERS, CHANGE = (
    *("size", "ties to buyers", "prices", "procedures", "kind of buyers", "change"),
)
# Added before taking a logarithm. Random splits need skewed features on that scale.
_COUNT, _RATIO = 1.0, 1e-6


def _whole(value: float) -> str:
    return f"{value:,.0f}"


def _decimal(value: float) -> str:
    return _whole(value) if value >= 10 else f"{value:.2g}" if value >= 0.01 else "under 0.01"


def _percent(value: float) -> str:
    return f"{_decimal(100 * value) if value else 0}%"


def _evenly(concentration: float) -> str:
    """How many equal shares would be that concentrated."""
    return _whole(1 / concentration if concentration else 0)


def _money(value: float) -> str:
    for size, word in ((1e9, " billion"), (1e6, " million")):
        if value >= size:
            return f"{value / size:,.1f}{word}{{currency}}"
    return f"{_whole(value)}{{currency}}"


def _size_class(value: float) -> str:
    return ("micro", "small", "medium", "large")[round(value) - 1]


def _newness(value: float) -> str:
    return "no contract" if value else "at least one"


class Description(NamedTuple):
    """`phrase` has `{}` for the value, and `[one|several]` for a word that depends on it."""

    signal: str
    phrase: str
    shown: Callable[[float], str]
    log_offset: float | None = None


FEATURES = {
    "contracts": Description(SIZE, "won {} [contract|contracts]", _whole, _COUNT),
    "spending": Description(SIZE, "won {} in all", _money, _COUNT),
    "largest_contract": Description(SIZE, "its largest contract was for {}", _money, _COUNT),
    "buyers": Description(SIZE, "sold to {} [buyer|buyers]", _whole, _COUNT),
    "core_number": Description(SIZE, "is in a circle of suppliers with at least {} [buyer|buyers] each", _whole),
    "centrality": Description(SIZE, "its reach among buyers is {} times the average supplier's", _decimal, _RATIO),
    "size_class": Description(SIZE, "is registered as a {} firm", _size_class),
    "main_buyer_share": Description(TIES, "{} of what it won came from one buyer", _percent),
    "income_concentration": Description(TIES, "its income comes mostly from about {} [buyer|buyers]", _evenly),
    "market_share": Description(TIES, "took {} of one buyer's spending", _percent, _RATIO),
    "favouritism": Description(
        TIES, "came {} of the way to one buyer's top supplier, in contracts and money", _percent, _RATIO
    ),
    "most_from_one_buyer": Description(TIES, "won {} [contract|contracts] from one buyer", _whole, _COUNT),
    "usual_amount": Description(PRICES, "its usual contract is for {}", _money, _COUNT),
    "amount_spread": Description(PRICES, "its amounts vary by a factor of {}", _decimal, _RATIO),
    "price_ratio": Description(PRICES, "its contracts are {} times their buyers' usual amount", _decimal, _RATIO),
    "highest_price_ratio": Description(PRICES, "one contract was {} times its buyer's usual amount", _decimal, _RATIO),
    "round_share": Description(PRICES, "{} of its amounts are whole thousands", _percent),
    "repeated_share": Description(PRICES, "{} of its contracts repeat an amount with the same buyer", _percent),
    "shared_share": Description(PROCEDURES, "{} of its contracts came from procedures with several winners", _percent),
    "co_winners": Description(PROCEDURES, "its procedures had {} other [winner|winners] in all", _whole, _COUNT),
    "direct_share": Description(PROCEDURES, "{} of its contracts were direct awards", _percent),
    "most_direct_awards": Description(
        PROCEDURES, "won {} direct [award|awards] from one buyer in {weeks}", _whole, _COUNT
    ),
    "buyers_suppliers": Description(BUYERS, "its buyers use about {} suppliers each", _whole, _COUNT),
    "buyers_concentration": Description(
        BUYERS, "its buyers' money goes mostly to about {} [supplier|suppliers] each", _evenly
    ),
    "buyers_overlap": Description(BUYERS, "{} of its buyers' suppliers also sell to other buyers", _percent),
    "buyers_shared_share": Description(
        BUYERS, "its buyers award {} of their contracts in procedures with several winners", _percent
    ),
    "buyers_repeat_rate": Description(
        BUYERS, "its buyers give each supplier {} [contract|contracts]", _decimal, _COUNT
    ),
    "buyers_usual_amount": Description(BUYERS, "its buyers' usual contract is for {}", _money, _COUNT),
    "is_new": Description(CHANGE, "it had {} in the two years before", _newness),
    "growth": Description(CHANGE, "its share of all spending is {} times that of the year before", _decimal, _RATIO),
    **{
        FLAG_FEATURES[flag.code]: Description(
            "red flags", f'{{}} of its contracts that year raise {flag.code}, "{flag.title}"', _percent
        )
        for flag in FLAGS
        if flag.code in FLAG_FEATURES
    },
}
SIGNAL_OF = {name: description.signal for name, description in FEATURES.items()}
