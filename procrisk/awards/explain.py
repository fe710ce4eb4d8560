"""The reasons for any one award's score."""

import math

import pandas as pd
from scipy.special import expit

from procrisk.awards.reasons import explain_awards
from procrisk.errors import ProcriskError
from procrisk.explanation.reasons import LOG_ODDS, Reasons
from procrisk.explanation.source import Source


def explain_award(id: str, source: Source) -> Reasons | None:
    row = source.first_row("SELECT * FROM award_scores WHERE award_id = ? AND risk_score IS NOT NULL", id)
    if not row:
        return None
    subject = f"Award {id}, at percentile {row['risk_percentile']:.1f} of fiscal {row['fiscal_year']}"
    if row["reasons"]:
        return Reasons(subject, row["risk_score"], row["reasons"], dict(row["contributions"]), LOG_ODDS)
    if model := source.model_of_run(row["run_id"]):
        features = source.first_row("SELECT * FROM award_features WHERE award_id = ?", id)
        [(reasons, parts)] = explain_awards(model, pd.DataFrame([features]))
        if math.isclose(expit(sum(parts.values())), row["risk_score"], abs_tol=1e-6):
            return Reasons(subject, row["risk_score"], reasons, parts, LOG_ODDS)
    raise ProcriskError("The model behind this score has changed since. Run `procrisk cost-growth`.")
