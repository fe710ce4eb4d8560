"""The reasons for any one unit's score."""

from procrisk.explanation.reasons import LOG_ODDS, Reasons
from procrisk.lake.query import first_row
from procrisk.settings import Settings


def explain_unit(id: str, settings: Settings) -> Reasons | None:
    if not (row := first_row("SELECT * FROM unit_scores WHERE unit_id = ?", id, settings)):
        return None
    subject = f"Unit {' '.join(filter(None, [id, row['unit_name']]))}, {row['risk_band']} risk"
    return Reasons(subject, row["risk_score"], row["reasons"], dict(row["contributions"]), LOG_ODDS)
