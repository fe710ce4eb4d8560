"""Awards, by their risk of cost growth."""

from procrisk.awards.explain import explain_award
from procrisk.desk import cells
from procrisk.desk.snapshot import Snapshot
from procrisk.reports.page import Cell, Report, Section

_TITLE, _ROWS_SHOWN = "Cost growth", 100
_EVIDENCE = {
    **{"uei": "The same UEI", "duns": "The same DUNS number", "name": "The same name only; it may be another firm"},
    "duns_but_another_name": "The same DUNS number, but another name; it may be another firm",
}


def awards_page(snapshot: Snapshot, search: str) -> Report:
    if not snapshot.value("SELECT count(*) FROM award_scores"):
        return cells.unfilled(_TITLE, "cost-growth --awards PATH")
    is_sought = (
        "contains(upper(award_id), upper($1)) OR contains(upper(strip_accents(vendor_name)), upper(strip_accents($1)))"
    )
    # A training award's score knew its outcome.
    chosen = snapshot.rows(
        f"SELECT * FROM award_scores WHERE {is_sought if search else '$1 = $1'} "
        f"ORDER BY split = 'train', risk_score DESC, award_id LIMIT {_ROWS_SHOWN}",
        search,
    )
    rows = (
        {
            "Award": cells.link("award", row["award_id"]),
            "Vendor": row["vendor_name"],
            "Signed": row["award_date"],
            "Planned": cells.whole(row["planned_value"]),
            "So far": cells.whole(row["final_value"]),
            "Score": cells.score(row["risk_score"]),
            "Score knew the outcome": "Yes" if row["split"] == "train" else None,
            "Outcome": Cell("Overrun", tone="notice") if row["overrun"] else None,
        }
        for row in chosen
    )
    text = (
        "The riskiest first, and those that the model learned from last. Growth is often legitimate."
        if chosen
        else "Nothing fits."
    )
    return Report(_TITLE, snapshot.remarks_on("award_scores"), [Section("awards", "Awards", text, cells.frame(rows))])


def award_page(snapshot: Snapshot, id: str) -> Report:
    row = cells.found(snapshot.first_row("SELECT * FROM award_scores WHERE award_id = ?", id), "award", id)
    watched = snapshot.value("SELECT status FROM award_watchlist WHERE award_id = ?", id)
    facts = {
        "Signed": row["award_date"],
        "Planned": cells.whole(row["planned_value"]),
        "So far": cells.whole(row["final_value"]),
        "Chance of an overrun": cells.percent(row["probability"]),
        "Expected overrun": cells.whole(row["expected_overrun"]),
        "Watch list": watched and Cell(watched.replace("_", " "), tone="notice"),
    }
    sections = [cells.why(reasons)] if (reasons := explain_award(id, snapshot)) else []
    if excluded := snapshot.rows("SELECT * FROM award_exclusions WHERE award_id = ? ORDER BY starts_on", id):
        rows = (
            {
                **{"When": each["timing"].replace("_", " "), "Listed as": each["excluded_name"], "Kind": each["kind"]},
                **{
                    "From": each["starts_on"],
                    "Until": each["ends_on"],
                    "Basis of the match": _EVIDENCE[each["evidence"]],
                },
            }
            for each in excluded
        )
        sections.append(Section("exclusions", "Exclusions that may be the vendor's", table=cells.frame(rows)))
    remarks = snapshot.remarks_on("award_scores")
    remarks += ["The model learned from this award, so its score knew its outcome."] * (row["split"] == "train")
    return Report(row["vendor_name"] or id, remarks, sections, cells.tiles(facts), f"Award {id}")
