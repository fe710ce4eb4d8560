"""Management units, by agency or by id."""

import re

from procrisk.desk import cells
from procrisk.desk.snapshot import Snapshot
from procrisk.reports.page import Report, Section
from procrisk.reports.wording import score_text
from procrisk.units.explain import explain_unit

_TITLE, _ROWS_SHOWN, _AGENCIES_SHOWN = "Management units", 300, 30
_LABELS = {True: "Yes", False: "No", None: ""}


def units_page(snapshot: Snapshot, agency: str, ids: str) -> Report:
    if not snapshot.value("SELECT count(*) FROM unit_scores"):
        return cells.unfilled(_TITLE, "unit-risk --units PATH --label COLUMN")
    # An id may have spaces of its own.
    lines = [line.strip() for line in re.split(r"[,;\n]", ids) if line.strip()]
    wanted = [*lines, *(word for line in lines for word in line.split())]
    chosen = snapshot.rows(
        "SELECT * FROM unit_scores WHERE ($1 = '' OR agency = $1) AND (len($2::text[]) = 0 OR "
        "unit_id IN (SELECT unnest($2::text[]))) "
        "ORDER BY risk_score DESC, unit_id LIMIT $3",
        *(agency, wanted, max(len(wanted), _ROWS_SHOWN if agency else _AGENCIES_SHOWN)),
    )
    have = {row["unit_id"] for row in chosen}
    absent = [word for line in lines if line not in have for word in line.split() if word not in have]
    rows = (
        {
            "Unit": cells.link("unit", row["unit_id"]),
            "Name": row["unit_name"],
            "Agency": row["agency"],
            "Score": cells.score(row["risk_score"]),
            "Band": cells.band(row["risk_band"]),
            "Known case": _LABELS[row["label"]],
        }
        for row in chosen
    )
    text = f"Not found{' in this agency' * bool(agency)}: {', '.join(absent)}." if absent else "The riskiest first."
    sections = [Section("units", "Units", text, cells.frame(rows)), *_agencies(snapshot, agency)]
    return Report(_TITLE, snapshot.remarks_on("unit_scores"), sections)


def unit_page(snapshot: Snapshot, id: str) -> Report:
    row = cells.found(snapshot.first_row("SELECT * FROM unit_scores WHERE unit_id = ?", id), "unit", id)
    agency = snapshot.first_row("SELECT * FROM unit_agencies WHERE agency = ?", row["agency"])
    facts = {
        "Score": score_text(row["risk_score"]),
        "Band": cells.band(row["risk_band"]),
        "Agency": row["agency"],
        "Agency's mean": agency and score_text(agency["mean_risk"]),
        "Agency's maximum": agency and score_text(agency["max_risk"]),
        "Known case": _LABELS[row["label"]],
    }
    remarks = snapshot.remarks_on("unit_scores")
    if row["split"] == "train" and row["held_out_score"] is not None:
        held_out = score_text(row["held_out_score"])
        remarks.append(f"The model learned from this unit. One that never saw it gave {held_out}.")
    values = cells.frame({"Feature": name, "Value": f"{value:,.6g}"} for name, value in row["features"])
    sections = [cells.why(reasons)] if (reasons := explain_unit(id, snapshot)) else []
    sections.append(Section("features", "What the model looked at", table=values))
    return Report(row["unit_name"] or id, remarks, sections, cells.tiles(facts), f"Unit {id}")


def _agencies(snapshot: Snapshot, agency: str) -> list[Section]:
    query = (
        "SELECT * FROM unit_agencies WHERE $1 = '' OR agency = $1 ORDER BY mean_risk "
        f"DESC, agency LIMIT {_AGENCIES_SHOWN}"
    )
    rows = [
        {
            "Agency": cells.link("units", row["agency"], key="agency"),
            "Units": cells.whole(row["units"]),
            "Known cases": cells.whole(row["positives"]),
            "Mean score": cells.score(row["mean_risk"]),
            "Maximum": score_text(row["max_risk"]),
        }
        for row in snapshot.rows(query, agency)
    ]
    return [Section("agencies", "Agencies", table=cells.frame(rows))] * bool(rows)
