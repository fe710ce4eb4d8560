"""Past sanctions, shown for what they were."""

from collections.abc import Iterator

from procrisk.desk import cells
from procrisk.desk.snapshot import Snapshot
from procrisk.explanation.source import Row
from procrisk.reports.page import Cell, Section

_KINDS = {"fine": "Fined", "debarment": "Debarred", "false invoicing": "False invoicing", None: "Listed"}
_BASES = {
    "tax_id": "The same tax id",
    "name": "The same name only; check that it is this firm",
    "identifier_and_name": "The same number, and a like name",
    "correction": "Confirmed by your office",
    "person_name": "A person with the same name",
    "shared_name": "Several parties have this name",
    "other_tax_id": "The same name, but another tax id",
    "other_legal_form": "The same name, but another legal form",
    "similar_name": "A similar name",
    "name_only": "The same name, on a list of many countries",
    "identifier_only": "The same number, but another name",
    "presumed": "The list only presumes",
}


def sanction_tags(snapshot: Snapshot) -> dict[str, Cell]:
    """A few words for each sanctioned supplier."""
    words: dict[str, set[str]] = {}
    for row in snapshot.rows("SELECT supplier_id, kind, listed_on, starts_on, ends_on FROM sanction_matches"):
        words.setdefault(row["supplier_id"], set()).add(_in_brief(row))
    return {id: Cell("; ".join(sorted(own)), tone="notice") for id, own in words.items()}


def sanction_sections(snapshot: Snapshot, supplier_id: str) -> Iterator[Section]:
    query = "SELECT * FROM {} WHERE supplier_id = ? ORDER BY listed_on DESC, listed_name"
    if matches := snapshot.rows(query.format("sanction_matches"), supplier_id):
        rows = (
            {
                "Sanction": Cell(_kind(row), tone="notice"),
                **_entry(row),
                "Basis of the match": _BASES[row["basis"]],
            }
            for row in matches
        )
        yield Section(
            "sanctions",
            "Past sanctions",
            "Only a debarment bars a firm from contracts, and only for its term.",
            cells.frame(rows),
        )
    if near := snapshot.rows(query.format("near_misses"), supplier_id):
        text = "These are NOT sanctions of this supplier. They are entries that a person might check."
        yield Section(
            "near_misses",
            "Similar entries",
            text,
            cells.frame({**_entry(row), "Why it is no match": _BASES[row["basis"]]} for row in near),
        )


def _kind(row: Row) -> str:
    """A user's layout may have kinds of its own."""
    return _KINDS.get(row["kind"]) or str(row["kind"]).capitalize()


def _in_brief(row: Row) -> str:
    days = (
        [row["starts_on"], row["ends_on"]]
        if row["kind"] == "debarment" and row["starts_on"] and row["ends_on"]
        else [row["listed_on"]]
    )
    years = "–".join(dict.fromkeys(str(day.year) for day in days if day))
    return f"{_kind(row)} {years}".strip()


def _entry(row: Row) -> dict[str, object]:
    names = {
        "list": "List",
        "listed_name": "Listed as",
        "listed_tax_id": "Listed tax id",
        "listed_on": "Listed on",
        "starts_on": "From",
        "ends_on": "Until",
    }
    return {title: row[name] for name, title in names.items()}
