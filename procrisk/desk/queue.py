"""The review queue."""

from typing import Any, Literal

from pydantic import Field

from procrisk.corruption.champion import NO_CHAMPION
from procrisk.corruption.review.job import MOST_CONTRACTS
from procrisk.desk import cells, verdicts
from procrisk.desk.sanctions import sanction_tags
from procrisk.desk.snapshot import Snapshot
from procrisk.errors import ProcriskError
from procrisk.explanation.source import Row
from procrisk.parties.names import PERSON, buyer_key, name_key, tax_key
from procrisk.red_flags.catalogue import BITS
from procrisk.reports.page import Cell, Report, Section
from procrisk.settings import Strict
from procrisk.tracking import NONE_HAS_PASSED

TITLE = "Review queue"
ROWS_SHOWN = 300
_OF_SUPPLIERS = """
    SELECT supplier_id, min(supplier_name) AS supplier_name, count(*) AS contracts, sum(spending) AS spending,
           max(risk_score) AS risk_score, sum(at_risk) AS at_risk, bit_or(raised_bits) AS raised_bits,
           bool_or(during_debarment) AS during_debarment
    FROM contract_scores WHERE {} GROUP BY supplier_id
"""
_OF_CONTRACTS = """
    SELECT contract_id, title, year, buyer_id, buyer_name, supplier_id, supplier_name, spending, risk_score, risk_band,
           at_risk, raised_bits, during_debarment
    FROM contract_scores WHERE {}
"""
# A supplier is found whole, whichever of its rows has the name or the id.
_IS_SOUGHT = f"""(
    supplier_id IN (SELECT supplier_id FROM contract_scores
                    WHERE contains(replace(supplier_name_key, '{PERSON}', ''), ?)
                    UNION SELECT supplier_id FROM scored_as WHERE alias IN (?, ?))
    OR ? IN (contract_id, contract_code, procedure_id, published_supplier_id))"""


class Choice(Strict):
    """The form's fields."""

    level: Literal["supplier", "contract"] = "supplier"
    order: Literal["risk", "money"] = "risk"
    search: str = Field("", max_length=300)
    buyer: str = Field("", max_length=300)
    year: int | None = Field(None, ge=1900, le=2100)
    band: Literal["high", "medium", "low"] | None = None
    flag: str | None = None
    budget: int = Field(100, ge=1, le=MOST_CONTRACTS)


def queue_page(snapshot: Snapshot, choice: Choice) -> Report:
    if not snapshot.value("SELECT count(*) FROM contract_scores"):
        return cells.unfilled(TITLE, "run --contracts PATH")
    rows = _chosen(snapshot, choice, min(choice.budget, ROWS_SHOWN))
    order = "risk" if choice.order == "risk" else "money at risk"
    text = f"Awards made during a debarment come first, and then the rest by {order}. {money_note(snapshot)}"
    if choice.budget > len(rows) == ROWS_SHOWN:
        text += f" These are the first {ROWS_SHOWN}; the export has all."
    title = f"{len(rows):,} {choice.level}{'s' * (len(rows) != 1)} to review"
    section = Section(
        "queue", title, text if rows else "Nothing fits these filters.", cells.frame(_shown(snapshot, choice, rows))
    )
    return Report(TITLE, score_remarks(snapshot), [section])


def exported(snapshot: Snapshot, choice: Choice) -> list[Row]:
    rows, level = _chosen(snapshot, choice, choice.budget), choice.level
    query = f"SELECT {level}_id AS id, reasons FROM {level}_scores WHERE {level}_id IN (SELECT unnest(?::text[]))"
    reasons = {row["id"]: row["reasons"] for row in snapshot.rows(query, [row[f"{level}_id"] for row in rows])}
    tags, found = sanction_tags(snapshot), _latest_verdicts(snapshot, level)
    return [
        {
            "place": place,
            **{name: value for name, value in row.items() if name != "raised_bits"},
            "flags": codes_in(row["raised_bits"]),
            "past_sanctions": str(tags.get(row["supplier_id"], "")),
            "verdict": found.get(row[f"{level}_id"]),
            "reasons": reasons.get(row[f"{level}_id"]),
        }
        for place, row in enumerate(rows, start=1)
    ]


def score_remarks(snapshot: Snapshot) -> list[str]:
    facts, remarks = snapshot.facts.get("contract_scores", {}), snapshot.remarks_on("buyer_scores")
    if facts.get("kind") == "flag_index":
        remarks.append(
            "No model made these scores. Each is the share of the supported red flags that a contract raises."
        )
    if facts.get("mode", "production") != "production":
        remarks.append(
            f"These scores are of a {facts['mode']} run, which is for comparison and not for choosing audits."
        )
    run = snapshot.scoring_run
    if any(words in note for note in run.get("notes") or () for words in (NO_CHAMPION, NONE_HAS_PASSED)):
        remarks.append("The model behind these scores FAILED validation. Its ranking may be no better than chance.")
    if snapshot.learned_from_verdicts:
        remarks.append("The model also counts suppliers that auditors confirmed, which flatters its figures.")
    later = snapshot.rows("SELECT row_counts FROM runs WHERE run_id > ? AND status = 'succeeded'", run.get("run_id"))
    if any(dict(each["row_counts"]).keys() & {"contracts", "sanction_matches"} for each in later):
        remarks.append("Contracts or lists have changed since these scores and flags. Run `procrisk score`.")
    return remarks


def sought(snapshot: Snapshot) -> str:
    """What the model takes for a positive."""
    return "sanctioned or confirmed" if snapshot.learned_from_verdicts else "sanctioned"


def money_note(snapshot: Snapshot) -> str:
    has_chances = snapshot.facts.get("contract_scores", {}).get("kind") == "cross_fitted"
    weight = f"the share of suppliers with such a score that are {sought(snapshot)}" if has_chances else "the score"
    return (
        f"Money at risk is spending{f' in {snapshot.currency}' * bool(snapshot.currency)} times "
        f"{weight}; it is no estimate of loss."
    )


def codes_in(bits: int) -> str:
    return " ".join(code for code, bit in BITS.items() if bits & bit)


def _chosen(snapshot: Snapshot, choice: Choice, limit: int) -> list[Row]:
    if choice.flag and choice.flag not in BITS:
        raise ProcriskError(f'No flag has the code "{choice.flag}".')
    conditions: dict[str, list[Any]] = {"true": []}
    if search := choice.search.strip():
        conditions[_IS_SOUGHT] = [name_key(search).removeprefix(PERSON), search, tax_key(search), search]
    if buyer := choice.buyer.strip():
        conditions["(contains(buyer_key, ?) OR buyer_id = ?)"] = [buyer_key(buyer), buyer]
    given = {"year = ?": choice.year, "risk_band = ?": choice.band, "raised_bits & ? > 0": BITS.get(choice.flag or "")}
    conditions |= {condition: [value] for condition, value in given.items() if value}
    rows = (_OF_SUPPLIERS if choice.level == "supplier" else _OF_CONTRACTS).format(" AND ".join(conditions))
    first = "risk_score" if choice.order == "risk" else "at_risk"
    query = (
        f"SELECT * FROM ({rows}) ORDER BY during_debarment DESC, {first} DESC, spending DESC, {choice.level}_id LIMIT ?"
    )
    return snapshot.rows(query, *(value for values in conditions.values() for value in values), limit)


def _latest_verdicts(snapshot: Snapshot, level: str) -> dict[str, str]:
    own = [row for row in reversed(verdicts.recorded(snapshot)) if row["subject_type"] == level]
    return {row["subject_id"]: verdicts.CHOICES[row["verdict"]] for row in own}


def _shown(snapshot: Snapshot, choice: Choice, rows: list[Row]) -> list[dict[str, object]]:
    tags, found, is_contract = (
        sanction_tags(snapshot),
        _latest_verdicts(snapshot, choice.level),
        choice.level == "contract",
    )
    return [
        {
            "#": place,
            "Contract": cells.link("contract", row["contract_id"], cells.shortened(row["title"]))
            if is_contract
            else None,
            "Supplier": cells.link("supplier", row["supplier_id"], row["supplier_name"]),
            "Buyer": cells.link("buyer", row["buyer_id"], row["buyer_name"]) if is_contract else None,
            "Year": row.get("year"),
            "Score": cells.score(row["risk_score"]),
            "Contracts": cells.whole(row.get("contracts")),
            "Spending": cells.whole(row["spending"]),
            "At risk": cells.whole(row["at_risk"]),
            "Flags": codes_in(row["raised_bits"]),
            "Sanctions": Cell("Awarded while debarred", tone="warning")
            if row["during_debarment"]
            else tags.get(row["supplier_id"]),
            "Verdict": found.get(row[f"{choice.level}_id"]),
        }
        for place, row in enumerate(rows, start=1)
    ]
