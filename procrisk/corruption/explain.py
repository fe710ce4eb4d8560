"""The reasons for any one score. On a local lake this needs no JVM."""

import math
from dataclasses import dataclass
from typing import Any

from procrisk.corruption.profiles.reasons import explain_profiles
from procrisk.ensembles.registry import Registry
from procrisk.errors import ProcriskError
from procrisk.lake.location import Location
from procrisk.lake.query import sql
from procrisk.parties.names import tax_key
from procrisk.reports.tabular import as_table
from procrisk.reports.wording import NOT_EVIDENCE
from procrisk.settings import PathLike, Settings
from procrisk.text import printable

_SUPPLIERS_OF_A_BUYER = 5
_RISKIEST_SUPPLIERS = f"""
    SELECT min(supplier_name) AS supplier_name, supplier_id, sum(spending) AS spending,
           sum(risk_score * spending) AS at_risk
    FROM contract_scores WHERE buyer_id = ? GROUP BY supplier_id
    ORDER BY at_risk DESC, supplier_id LIMIT {_SUPPLIERS_OF_A_BUYER}
"""


@dataclass(frozen=True)
class Reasons:
    """`contributions` add up to `risk_score`. `str()` gives what the command line prints."""

    subject: str
    risk_score: float
    reasons: str
    contributions: dict[str, float]

    def __str__(self) -> str:
        rows = [
            *((part, round(value, 4)) for part, value in self.contributions.items()),
            ("score", round(self.risk_score, 4)),
        ]
        return "\n\n".join([printable(self.subject), self.reasons, as_table(["Part", "Adds"], rows), NOT_EVIDENCE])


def explain(id: str, lake: PathLike | None = None, *, settings: Settings | None = None) -> Reasons:
    """Explain the score of a supplier (by any id that it has had), a contract or a buyer."""
    settings = (settings or Settings()).overridden(lake=lake)
    supplier = "SELECT * FROM supplier_scores WHERE supplier_id = ?"
    by_alias = (
        "SELECT * FROM supplier_scores WHERE supplier_id IN (SELECT supplier_id FROM supplier_aliases WHERE alias = ?)"
    )
    if (
        row := _one(supplier, id, settings)
        or _one(by_alias, tax_key(id) or id, settings)
        or _one(by_alias, id, settings)
    ):
        subject = f"Supplier {row['supplier_name']} ({row['supplier_id']}), rank {row['risk_rank']:,}"
        return _of_profile(subject, row, row["riskiest_year"], settings)
    if row := _one("SELECT * FROM contract_scores WHERE contract_id = ?", id, settings):
        subject = f"Contract {id} of {row['buyer_name']} with {row['supplier_name']}, {row['year']}"
        return _of_profile(subject, row, row["year"], settings)
    if row := _one("SELECT * FROM buyer_scores WHERE buyer_id = ?", id, settings):
        return _of_buyer(row, settings)
    raise ProcriskError(
        f'No supplier, contract or buyer has the id "{id}". To find one by name: procrisk sql --lake DIR '
        "\"SELECT supplier_id, supplier_name FROM supplier_scores WHERE supplier_name ILIKE '%name%'\""
    )


def _one(query: str, value: str, settings: Settings) -> dict[str, Any] | None:
    return next(iter(sql(query, value, settings=settings).to_pylist()), None)


def _of_profile(subject: str, row: dict[str, Any], year: int, settings: Settings) -> Reasons:
    if row["score_kind"] != "cross_fitted":
        raise ProcriskError("These scores are the paper preset's, which gives no reasons. Run the default model.")
    subject += ", already sanctioned" if row["sanctioned"] else ""
    if row["reasons"]:
        return Reasons(subject, row["risk_score"], row["reasons"], dict(row["contributions"]))
    registry = Registry(settings.mlflow, Location.of(settings))
    run = _one("SELECT model_uri FROM runs WHERE run_id = ?", row["run_id"], settings)
    found = run and registry.load(*run["model_uri"].split("/")[-2:])
    query = f"SELECT * FROM supplier_features WHERE supplier_id = ? AND year = {int(year)}"
    profile = sql(query, row["supplier_id"], settings=settings).to_pandas().assign(fold=row["fold"])
    if found and len(profile):
        [(reasons, contributions)] = explain_profiles(found[0], profile)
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
