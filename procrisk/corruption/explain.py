"""The reasons for any one score. On a local lake this needs no JVM."""

import math
from typing import Any

from procrisk.corruption.profiles.reasons import explain_profiles
from procrisk.errors import ProcriskError
from procrisk.explanation.reasons import Reasons, model_of_run
from procrisk.lake.query import first_row, sql
from procrisk.parties.names import tax_key
from procrisk.settings import Settings

_SUPPLIERS_OF_A_BUYER = 5
_RISKIEST_SUPPLIERS = f"""
    SELECT min(supplier_name) AS supplier_name, supplier_id, sum(spending) AS spending,
           sum(risk_score * spending) AS at_risk
    FROM contract_scores WHERE buyer_id = ? GROUP BY supplier_id
    ORDER BY at_risk DESC, supplier_id LIMIT {_SUPPLIERS_OF_A_BUYER}
"""


def explain_party_or_contract(id: str, settings: Settings) -> Reasons | None:
    """Explain the score of a supplier (by any id that it has had), a contract or a buyer."""
    supplier = "SELECT * FROM supplier_scores WHERE supplier_id = ?"
    by_alias = (
        "SELECT * FROM supplier_scores WHERE supplier_id IN (SELECT supplier_id FROM supplier_aliases WHERE alias = ?)"
    )
    if (
        row := first_row(supplier, id, settings)
        or first_row(by_alias, tax_key(id) or id, settings)
        or first_row(by_alias, id, settings)
    ):
        subject = f"Supplier {row['supplier_name']} ({row['supplier_id']}), rank {row['risk_rank']:,}"
        return _of_profile(subject, row, row["riskiest_year"], settings)
    if row := first_row("SELECT * FROM contract_scores WHERE contract_id = ?", id, settings):
        subject = f"Contract {id} of {row['buyer_name']} with {row['supplier_name']}, {row['year']}"
        return _of_profile(subject, row, row["year"], settings)
    if row := first_row("SELECT * FROM buyer_scores WHERE buyer_id = ?", id, settings):
        return _of_buyer(row, settings)
    return None


def _of_profile(subject: str, row: dict[str, Any], year: int, settings: Settings) -> Reasons:
    if row["score_kind"] == "paper_vote_share":
        raise ProcriskError("These scores are the paper preset's, which gives no reasons. Run the default model.")
    subject += ", already sanctioned" if row["sanctioned"] else ""
    if row["reasons"]:
        return Reasons(subject, row["risk_score"], row["reasons"], dict(row["contributions"]))
    model = model_of_run(row["run_id"], settings)
    query = f"SELECT * FROM supplier_features WHERE supplier_id = ? AND year = {int(year)}"
    profile = sql(query, row["supplier_id"], settings=settings).to_pandas().assign(fold=row["fold"])
    if model and len(profile):
        [(reasons, contributions)] = explain_profiles(model, profile)
        if math.isclose(sum(contributions.values()), row["risk_score"], abs_tol=1e-9):
            return Reasons(subject, row["risk_score"], reasons, contributions)
    raise ProcriskError("The model or the features behind this score have changed since. Run `procrisk score`.")


def _of_buyer(row: dict[str, Any], settings: Settings) -> Reasons:
    suppliers = sql(_RISKIEST_SUPPLIERS, row["buyer_id"], settings=settings).to_pylist() if row["spending"] else []
    parts = {
        f"{each['supplier_name']} ({each['supplier_id']})": each["at_risk"] / row["spending"] for each in suppliers
    }
    return Reasons(
        f"Buyer {row['buyer_name']} ({row['buyer_id']}), rank {row['risk_rank']:,}",
        row["risk_score"],
        "A buyer's score is the mean of its contracts' scores, weighted by spending. These suppliers add the most.",
        {**parts, "other suppliers": row["risk_score"] - sum(parts.values())},
    )
