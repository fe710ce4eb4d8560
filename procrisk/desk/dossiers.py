"""What is known of one supplier, buyer or contract."""

from collections.abc import Callable, Iterator
from functools import partial

from procrisk.corruption.explain import reasons_of_buyer, reasons_of_profile
from procrisk.desk import cells, verdicts
from procrisk.desk.queue import codes_in, score_remarks, sought
from procrisk.desk.sanctions import sanction_sections, sanction_tags
from procrisk.desk.snapshot import Snapshot
from procrisk.errors import ProcriskError
from procrisk.explanation.reasons import Reasons
from procrisk.explanation.source import Row
from procrisk.parties.names import BY_NAME, tax_key
from procrisk.red_flags.catalogue import BITS, DEBARRED, FLAGS
from procrisk.reports.page import Cell, Report, Section
from procrisk.reports.wording import score_text

_ROWS_SHOWN = 15
_TITLES = {flag.code: flag.title for flag in FLAGS}
_PROCEDURES = {"AD": "Direct award", "LP": "Open tender", "I3P": "By invitation", "OTHER": "Other"}
# As `party_id` in red_flags/contracts.py.
_PARTY_ID = (
    "CASE WHEN ocid IS NULL THEN supplier_id ELSE coalesce(published_supplier_id, "
    f"'{BY_NAME}' || supplier_name_key) END"
)


def supplier_row(snapshot: Snapshot, id: str) -> Row:
    """By any id that it has had."""
    query = "SELECT * FROM supplier_scores WHERE supplier_id = ?"
    known = snapshot.value("SELECT supplier_id FROM scored_as WHERE alias IN (?, ?)", id, tax_key(id))
    return snapshot.first_row(query, id) or cells.found(snapshot.first_row(query, known), "supplier", id)


def contract_row(snapshot: Snapshot, id: str) -> Row:
    query = f"SELECT *, {_PARTY_ID} AS party_id FROM contract_scores WHERE contract_id = ?"
    return cells.found(snapshot.first_row(query, id), "contract", id)


def supplier_page(snapshot: Snapshot, id: str) -> Report:
    row = supplier_row(snapshot, id)
    id = row["supplier_id"]
    facts = {
        "Rank": f"{row['risk_rank']:,} of {snapshot.value('SELECT count(*) FROM supplier_scores'):,}",
        "Score": score_text(row["risk_score"]),
        **_totals(snapshot, row),
        "Buyers": cells.whole(row["buyers"]),
        "Sanctions": sanction_tags(snapshot).get(
            id, "None on the loaded lists" if snapshot.has_lists else "No list is loaded"
        ),
    }
    sections = [
        *sanction_sections(snapshot, id),
        _why(partial(reasons_of_profile, "", row, row["riskiest_year"], snapshot)),
        *_dealings(snapshot, "supplier", id),
        *_verdicts(snapshot, lambda each: each["supplier_id"] == id),
    ]
    return Report(row["supplier_name"], _remarks(snapshot, row), sections, cells.tiles(facts), f"Supplier {id}")


def buyer_page(snapshot: Snapshot, id: str) -> Report:
    row = cells.found(snapshot.first_row("SELECT * FROM buyer_scores WHERE buyer_id = ?", id), "buyer", id)
    facts = {
        "Rank": f"{row['risk_rank']:,} of {snapshot.value('SELECT count(*) FROM buyer_scores'):,}",
        "Score": score_text(row["risk_score"]),
        **_totals(snapshot, row),
        "In the high band": cells.whole(row["flagged_contracts"]),
    }
    sections = [_why(partial(reasons_of_buyer, row, snapshot)), *_dealings(snapshot, "buyer", id)]
    return Report(row["buyer_name"], score_remarks(snapshot), sections, cells.tiles(facts), f"Buyer {id}")


def contract_page(snapshot: Snapshot, id: str) -> Report:
    row = contract_row(snapshot, id)
    facts = {
        "Supplier": cells.link("supplier", row["supplier_id"], row["supplier_name"]),
        "Buyer": cells.link("buyer", row["buyer_id"], row["buyer_name"]),
        f"Spending {snapshot.currency}": cells.whole(row["spending"]),
        "Score": score_text(row["risk_score"]),
        "Band": cells.band(row["risk_band"]),
    }
    shared = f", as one of {row['parts']} equal shares" if (row["parts"] or 1) > 1 else ""
    published = {
        **{"Year": row["year"], "Start": row["start_date"], "End": row["end_date"]},
        "Amount": row["amount"] and f"{row['amount']:,.2f} {row['currency'] or ''}{shared}",
        **{
            "Procedure": _PROCEDURES.get(row["procedure_type"]),
            "Its id": row["procedure_id"],
            "Office": row["purchasing_unit"],
        },
        "Notice": row["url"],
    }
    earlier = snapshot.rows(
        "SELECT * FROM contract_scores WHERE supplier_id = ? AND buyer_id = ? AND contract_id <> ? "
        f"ORDER BY year DESC, start_date DESC, contract_id LIMIT {_ROWS_SHOWN}",
        *(row["supplier_id"], row["buyer_id"], id),
    )
    sections = [
        Section(
            "published", "As published", table=cells.frame({"Field": k, "Value": v} for k, v in published.items() if v)
        ),
        *sanction_sections(snapshot, row["supplier_id"]),
        _why(partial(reasons_of_profile, "", row, row["year"], snapshot)),
        _contracts_flags(snapshot, row),
        *[
            Section(
                "history",
                "The pair's latest other contracts",
                table=cells.frame(_contract(each, None) for each in earlier),
            )
        ]
        * bool(earlier),
        *_verdicts(snapshot, lambda each: (each["subject_type"], each["subject_id"]) == ("contract", id)),
    ]
    return Report(row["title"] or id, _remarks(snapshot, row), sections, cells.tiles(facts), f"Contract {id}")


def _remarks(snapshot: Snapshot, row: Row) -> list[str]:
    """A reader would otherwise take a score of 0.99 for a chance of 99%."""
    if (share := row["probability"]) is None:
        return score_remarks(snapshot)
    estimate = f"An estimated {cells.percent(share, 1)} of suppliers with such a score are {sought(snapshot)}."
    return [*score_remarks(snapshot), f"The score is a rank among suppliers, and not a probability. {estimate}"]


def _totals(snapshot: Snapshot, row: Row) -> dict[str, str]:
    return {"Contracts": cells.whole(row["contracts"]), f"Spending {snapshot.currency}": cells.whole(row["spending"])}


def _why(explain: Callable[[], Reasons]) -> Section:
    try:
        return cells.why(explain())
    except ProcriskError as error:
        return Section("reasons", "Why it has this score", str(error))


def _dealings(snapshot: Snapshot, party: str, id: str) -> Iterator[Section]:
    own, other = f"FROM contract_scores WHERE {party}_id = ?", "buyer" if party == "supplier" else "supplier"
    yield _partys_flags(snapshot, party, id)

    sums = "count(*) AS contracts, sum(spending) AS spending, max(risk_score) AS score"
    years = snapshot.rows(f"SELECT year, {sums} {own} GROUP BY year ORDER BY year", id)
    total = sum(row["spending"] for row in years) or 1

    def figures(row: Row) -> dict[str, object]:
        share = Cell(cells.percent(row["spending"] / total), share=row["spending"] / total)
        return {
            "Contracts": cells.whole(row["contracts"]),
            "Spending": cells.whole(row["spending"]),
            "Share": share,
            "Highest score": score_text(row["score"]),
        }

    yield Section(
        "history", "History", table=cells.frame({"Year": Cell(f"{row['year']} "), **figures(row)} for row in years)
    )
    query = (
        f"SELECT {other}_id AS id, min({other}_name) AS name, {sums} {own} GROUP BY id ORDER BY "
        f"spending DESC, id LIMIT {_ROWS_SHOWN}"
    )
    rows = (
        {other.capitalize(): cells.link(other, row["id"], row["name"]), **figures(row)}
        for row in snapshot.rows(query, id)
    )
    yield Section("counterparties", f"Main {other}s", table=cells.frame(rows))
    first = snapshot.rows(
        f"SELECT * {own} ORDER BY during_debarment DESC, at_risk DESC, contract_id LIMIT {_ROWS_SHOWN}", id
    )
    text = "Those awarded during a debarment, and then by money at risk."
    yield Section("contracts", "Contracts to see first", text, cells.frame(_contract(row, other) for row in first))


def _contract(row: Row, party: str | None) -> dict[str, object]:
    return {
        "Contract": cells.link("contract", row["contract_id"], cells.shortened(row["title"])),
        **({party.capitalize(): cells.link(party, row[f"{party}_id"], row[f"{party}_name"])} if party else {}),
        "Start": row["start_date"] or row["year"],
        "Spending": cells.whole(row["spending"]),
        "Band": cells.band(row["risk_band"]),
        "Flags": Cell(codes_in(row["raised_bits"]), tone="warning" * row["during_debarment"]),
    }


def _partys_flags(snapshot: Snapshot, party: str, id: str) -> Section:
    own = f"FROM contract_scores WHERE {party}_id = ?"
    patterns = snapshot.rows(f"SELECT raised_bits, judged_bits, count(*) AS contracts {own} GROUP BY ALL", id)
    ids = f"SELECT {_PARTY_ID if party == 'supplier' else 'buyer_id'} {own}"
    query = (
        f"SELECT * FROM red_flags WHERE subject_type = ? AND (subject_id = ? OR subject_id IN ({ids})) ORDER BY year"
    )
    latest = {row["code"]: f"In {row['year']}: {row['reason']}" for row in snapshot.rows(query, party, id, id)}
    rows = []
    for code, bit in BITS.items():
        raised, judged = (
            sum(row["contracts"] for row in patterns if row[mask] & bit) for mask in ("raised_bits", "judged_bits")
        )
        if raised or code in latest:
            counts = f"{raised:,} of {judged:,}" if judged else ""
            rows.append(
                {
                    "Flag": code,
                    "Meaning": _TITLES[code],
                    "On its contracts": counts,
                    f"On the {party} itself": latest.get(code),
                }
            )
    return Section("flags", "Red flags", "" if rows else "None is raised.", cells.frame(rows))


def _contracts_flags(snapshot: Snapshot, row: Row) -> Section:
    query = """
        SELECT * FROM red_flags WHERE (subject_type = 'contract' AND subject_id = ?)
           OR (subject_type = 'process' AND subject_id = ?)
           OR (year = ? AND (subject_type, subject_id) IN (('buyer', ?), ('supplier', ?)))
        ORDER BY code, subject_type
    """
    found = snapshot.rows(query, *(row[name] for name in ("contract_id", "ocid", "year", "buyer_id", "party_id")))
    rows = [
        {"Flag": each["code"], "Meaning": _TITLES[each["code"]], "On the": each["subject_type"], "Why": each["reason"]}
        for each in found
        if each["code"] != DEBARRED or row["during_debarment"]
    ]
    clear = codes_in(row["judged_bits"] & ~row["raised_bits"])
    return Section(
        "flags",
        "Red flags",
        f"{'' if rows else 'None is raised. '}Checked and clear: {clear or 'none'}.",
        cells.frame(rows),
    )


def _verdicts(snapshot: Snapshot, is_own: Callable[[Row], bool]) -> list[Section]:
    rows = [
        {
            "When (UTC)": f"{row['recorded_at']:%Y-%m-%d %H:%M}",
            "On": cells.link(row["subject_type"], row["subject_id"], f"{row['subject_type']} {row['subject_id']}"),
            "Verdict": Cell(verdicts.CHOICES[row["verdict"]], tone="plain"),
            "Auditor": row["auditor"],
            "Note": row["note"],
        }
        for row in verdicts.recorded(snapshot)
        if is_own(row)
    ]
    return [Section("verdicts", "Verdicts", table=cells.frame(rows))] * bool(rows)
