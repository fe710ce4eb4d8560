"""The reasons for any one unit's score."""

from procrisk.explanation.reasons import LOG_ODDS, Reasons
from procrisk.explanation.source import Source


def explain_unit(id: str, source: Source) -> Reasons | None:
    if not (row := source.first_row("SELECT * FROM unit_scores WHERE unit_id = ?", id)):
        return None
    subject = f"Unit {' '.join(filter(None, [id, row['unit_name']]))}, {row['risk_band']} risk"
    return Reasons(subject, row["risk_score"], row["reasons"], dict(row["contributions"]), LOG_ODDS)
