"""One score's reasons, as `procrisk explain` gives them."""

from dataclasses import dataclass

from procrisk.reports.tabular import as_table
from procrisk.reports.wording import NOT_EVIDENCE
from procrisk.text import printable

LOG_ODDS = "log-odds"


@dataclass(frozen=True)
class Reasons:
    """`contributions` add up to the `scale`: `risk_score` itself, or its log-odds. `str()` gives what is printed."""

    subject: str
    risk_score: float
    reasons: str
    contributions: dict[str, float]
    scale: str = "score"

    def __str__(self) -> str:
        totals = {self.scale: sum(self.contributions.values()), "score": self.risk_score}
        rows = [(part, round(value, 4)) for part, value in (*self.contributions.items(), *totals.items())]
        return "\n\n".join([printable(self.subject), self.reasons, as_table(["Part", "Adds"], rows), NOT_EVIDENCE])

    def waterfall(self) -> bytes:
        """The contributions as a PNG file."""
        from procrisk.reports.plots import waterfall  # matplotlib is slow to import.

        return waterfall(self.contributions, self.subject, self.scale)
