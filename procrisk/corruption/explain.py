"""The reasons for any one score. On a local lake this needs no JVM."""

from typing import Any

from procrisk.corruption.profiles.reasons import explain_stored_scores
from procrisk.errors import ProcriskError
from procrisk.explanation.reasons import Reasons
from procrisk.explanation.source import Source
from procrisk.parties.names import tax_key

_SUPPLIERS_OF_A_BUYER = 5
_RISKIEST_SUPPLIERS = f"""
    SELECT min(supplier_name) AS supplier_name, supplier_id, sum(spending) AS spending,
           sum(risk_score * spending) AS at_risk
    FROM contract_scores WHERE buyer_id = ? GROUP BY supplier_id
    ORDER BY at_risk DESC, supplier_id LIMIT {_SUPPLIERS_OF_A_BUYER}
"""


def explain_party_or_contract(id: str, source: Source) -> Reasons | None:
    """Explain the score of a supplier (by any id that it has had), a contract or a buyer."""
    supplier = "SELECT * FROM supplier_scores WHERE supplier_id = ?"
    by_alias = (
        "SELECT * FROM supplier_scores WHERE supplier_id IN (SELECT supplier_id FROM supplier_aliases WHERE alias = ?)"
    )
    if (
        row := source.first_row(supplier, id)
        or source.first_row(by_alias, tax_key(id) or id)
        or source.first_row(by_alias, id)
    ):
        subject = f"Supplier {row['supplier_name']} ({row['supplier_id']}), rank {row['risk_rank']:,}"
        return reasons_of_profile(subject, row, row["riskiest_year"], source)
    if row := source.first_row("SELECT * FROM contract_scores WHERE contract_id = ?", id):
        subject = f"Contract {id} of {row['buyer_name']} with {row['supplier_name']}, {row['year']}"
        return reasons_of_profile(subject, row, row["year"], source)
    if row := source.first_row("SELECT * FROM buyer_scores WHERE buyer_id = ?", id):
        return reasons_of_buyer(row, source)
    return None


def reasons_of_profile(subject: str, row: dict[str, Any], year: int, source: Source) -> Reasons:
    if row["score_kind"] == "paper_vote_share":
        raise ProcriskError("These scores are the paper preset's, which gives no reasons. Run the default model.")
    subject += ", already sanctioned" if row["sanctioned"] else ""
    if row["reasons"]:
        return Reasons(subject, row["risk_score"], row["reasons"], dict(row["contributions"]))
    model = source.model_of_run(row["run_id"])
    query = f"SELECT * FROM supplier_features WHERE supplier_id = ? AND year = {int(year)}"
    profile = source.table(query, row["supplier_id"]).to_pandas().assign(fold=row["fold"], risk_score=row["risk_score"])
    [(reasons, contributions)] = explain_stored_scores(model, profile)
    return Reasons(subject, row["risk_score"], reasons, contributions)


def reasons_of_buyer(row: dict[str, Any], source: Source) -> Reasons:
    suppliers = source.table(_RISKIEST_SUPPLIERS, row["buyer_id"]).to_pylist() if row["spending"] else []
    parts = {
        f"{each['supplier_name']} ({each['supplier_id']})": each["at_risk"] / row["spending"] for each in suppliers
    }
    return Reasons(
        f"Buyer {row['buyer_name']} ({row['buyer_id']}), rank {row['risk_rank']:,}",
        row["risk_score"],
        "A buyer's score is the mean of its contracts' scores, weighted by spending. These suppliers add the most.",
        {**parts, "other suppliers": row["risk_score"] - sum(parts.values())},
    )
