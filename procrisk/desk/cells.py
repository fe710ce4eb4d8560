"""Values as the desk shows them."""

from collections.abc import Iterable, Mapping
from urllib.parse import urlencode

import pandas as pd

from procrisk.errors import ProcriskError
from procrisk.explanation.reasons import Reasons
from procrisk.explanation.source import Row
from procrisk.reports.page import Cell, Report, Section
from procrisk.reports.plots import waterfall
from procrisk.reports.wording import score_text

_LONGEST_TITLE = 70
_TONES = {"high": "warning", "medium": "notice", "Very High": "warning", "High": "warning", "Medium": "notice"}


class NotFoundError(ProcriskError):
    """No row has that id."""


def found(row: Row | None, kind: str, id: str) -> Row:
    if row is None:
        raise NotFoundError(f'No {kind} with a score has the id "{id}".')
    return row


def link(page: str, id: str, text: str | None = None, key: str = "id") -> Cell:
    """The id goes in the query, since it may hold slashes and dots."""
    return Cell(text or id, f"/{page}?{urlencode({key: id})}")


def shortened(title: str | None) -> str | None:
    return title if not title or len(title) <= _LONGEST_TITLE else f"{title[:_LONGEST_TITLE]}…"


def whole(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}"


def percent(value: float | None, decimals: int = 0) -> str:
    return "" if value is None else f"{value:.{decimals}%}"


def score(value: float | None) -> Cell:
    return Cell("" if value is None else score_text(value), share=value)


def band(name: str | None) -> Cell:
    return Cell(name or "", tone=_TONES.get(name or "", "plain"))


def tiles(facts: Mapping[str, object]) -> dict[str, Cell]:
    return {
        name: fact if isinstance(fact, Cell) else Cell(str(fact))
        for name, fact in facts.items()
        if fact is not None and str(fact)
    }


def frame(rows: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    """Without the columns that are empty on every row."""
    table = pd.DataFrame(list(rows), dtype=object)
    return table[[name for name in table if any(each is not None and str(each) for each in table[name])]]


def why(reasons: Reasons) -> Section:
    scale = "" if reasons.scale == "score" else " The bars add up to the log-odds of the score."
    return Section(
        "reasons",
        "Why it has this score",
        reasons.reasons + scale,
        plot=waterfall(reasons.contributions, "", reasons.scale),
    )


def unfilled(title: str, command: str) -> Report:
    return Report(
        title, sections=[Section("empty", "No data yet", f"This page is filled by: procrisk {command} --lake DIR")]
    )
