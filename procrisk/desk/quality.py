"""How good the models are, beside rankings that need none, and how good the data are."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from procrisk.awards import baselines as award_baselines
from procrisk.awards import trial
from procrisk.corruption.cases import BASELINES, COMPANIES, UNSEEN
from procrisk.desk import cells
from procrisk.desk.queue import score_remarks, sought
from procrisk.desk.snapshot import Snapshot
from procrisk.evaluation.drift import LARGE_SHIFT
from procrisk.evaluation.figures import CHANCE, Figure, gain
from procrisk.evaluation.measures import at_budget
from procrisk.reports.page import Cell, Report, Section
from procrisk.units.study import LIGHTGBM

_CAPTURE = at_budget("capture", 0.05)
_OTHERS = {
    **BASELINES,
    **award_baselines.BASELINES,
    trial.BY_SIZE: "Sort by planned value",
    LIGHTGBM: "LightGBM, which has no rules",
}
_ROWS_SHOWN = 30


def model_page(snapshot: Snapshot) -> Report:
    sections = list(model_sections(snapshot))
    if not sections:
        return cells.unfilled("How good is the ranking?", "run --contracts PATH --sanctions PATH")
    return Report("How good is the ranking?", score_remarks(snapshot), sections)


def model_sections(snapshot: Snapshot) -> Iterator[Section]:
    tests = (
        ("supplier_scores", "supplier", UNSEEN, "Suppliers", f"{sought(snapshot)} suppliers"),
        (
            "supplier_scores",
            "supplier",
            f"{UNSEEN}/{COMPANIES}",
            "Companies only, which is the stricter test",
            f"{sought(snapshot)} companies",
        ),
        ("award_scores", "award", "test", "Cost growth", "awards that overran"),
        ("unit_scores", "unit", "test", "Management units", "units with a known case"),
    )
    for table, level, split, title, positives in tests:
        if figures := _figures(snapshot, table, level, split):
            yield _comparison(figures, title, positives)
    if snapshot.facts.get("contract_scores", {}).get("kind") == "flag_index":
        yield Section("untested", "Suppliers", "They are ranked by red flags alone. Nothing has tested that ranking.")
    flags = snapshot.rows("SELECT * FROM flag_summary WHERE missing_fields IS NULL ORDER BY code, subject_type")
    rows = [
        {
            **{"Flag": row["code"], "Meaning": row["title"], "Of": row["subject_type"].replace("_", " ")},
            "Raised": Cell(cells.whole(row["raised"]), tone="notice" * row["is_common"]),
            "Clear": cells.whole(row["clear"]),
            "Not judged": cells.whole(row["not_applicable"] + row["missing_data"]),
            "Sanctioned if raised": cells.percent(row["sanction_rate_raised"], 1),
            "If clear": cells.percent(row["sanction_rate_clear"], 1),
        }
        for row in flags
    ]
    if rows:
        text = "A flag says little if it is raised on many (yellow), or if its two sanction rates are close."
        yield Section("flags", "Red flags", text, cells.frame(rows))


def data_page(snapshot: Snapshot) -> Report:
    if not snapshot.value("SELECT count(*) FROM runs"):
        return cells.unfilled("The data", "run --contracts PATH")
    return Report("The data", snapshot.remarks_on("buyer_scores"), list(data_sections(snapshot)), totals(snapshot))


def totals(snapshot: Snapshot) -> dict[str, Cell]:
    [row] = snapshot.rows(
        "SELECT count(*) AS contracts, sum(spending) AS spending, min(year) AS first, max(year) AS last, "
        "avg((supplier_tax_key IS NOT NULL)::int) AS with_tax_id FROM contract_scores"
    )
    facts = {
        "Contracts scored": cells.whole(row["contracts"]),
        "Years": row["first"] and f"{row['first']}–{row['last']}",
        f"Spending {snapshot.currency}": cells.whole(row["spending"]),
        "With a tax id": cells.percent(row["with_tax_id"]),
        "Suppliers": cells.whole(snapshot.value("SELECT count(*) FROM supplier_scores")),
        "Sanctioned": cells.whole(snapshot.value("SELECT count(DISTINCT supplier_id) FROM sanction_matches"))
        if snapshot.has_lists
        else "No list",
    }
    return cells.tiles(facts) if row["contracts"] else {}


def data_sections(snapshot: Snapshot) -> Iterator[Section]:
    problems = snapshot.rows(
        f"""
        SELECT input, problem, effect, sum(rows)::bigint AS count,
               count(DISTINCT source_file) AS files, min(source_file) AS file
        FROM (SELECT source_file, input, problem, effect, rows FROM data_quality
              UNION ALL SELECT source_file, input, reason, 'left out', 1 FROM award_rejected_rows)
        GROUP BY ALL ORDER BY count DESC, problem LIMIT {_ROWS_SHOWN}
        """
    )
    rows = (
        {
            **{
                "Rows": cells.whole(row["count"]),
                "Of": row["input"],
                "Problem": row["problem"],
                "Effect": row["effect"],
            },
            "In": PurePosixPath(row["file"]).name if row["files"] == 1 else f"{row['files']:,} files",
        }
        for row in problems
    )
    text = "A row that is left out has no score." if problems else "No row was left out."
    yield Section("problems", "Problems in the files", text, cells.frame(rows))
    query = (
        "SELECT missing_fields, string_agg(code, ', ' ORDER BY code) AS codes FROM flag_summary WHERE "
        "missing_fields IS NOT NULL GROUP BY ALL ORDER BY codes"
    )
    if lacking := snapshot.rows(query):
        yield Section(
            "coverage",
            "Flags that these data cannot support",
            table=cells.frame({"Flags": row["codes"], "Need": row["missing_fields"]} for row in lacking),
        )
    query = (
        "SELECT * FROM drift WHERE run_id IN (SELECT run_id FROM buyer_scores) AND "
        "stability_index > ? ORDER BY stability_index DESC"
    )
    if shifted := snapshot.rows(query, LARGE_SHIFT):
        text = (
            "The latest year differs from the one that the model learned from, in: "
            f"{', '.join(row['subject'] for row in shifted)}."
        )
        yield Section("drift", "Drift", text)
    jobs = snapshot.rows("SELECT job, status, run_id, notes, error FROM runs ORDER BY run_id DESC LIMIT 10")
    rows_of_jobs = (
        {
            "Run": row["run_id"],
            "Job": row["job"],
            "Status": row["status"],
            "Remarks": row["error"] or "\n".join((row["notes"] or [])[-3:]),
        }
        for row in jobs
    )
    yield Section("runs", "Latest jobs", table=cells.frame(rows_of_jobs))


def _figures(snapshot: Snapshot, table: str, level: str, split: str) -> dict[tuple[str, str], Figure]:
    """Those of the run that trained the table's model. A later run's may be those of a challenger that lost."""
    rows = snapshot.rows(
        f"""
        SELECT {", ".join(Figure._fields)} FROM metrics JOIN runs USING (run_id)
        WHERE level = ? AND split = ?
          AND model_uri IN (SELECT model_uri FROM runs WHERE run_id IN (SELECT run_id FROM {table}))
        QUALIFY dense_rank() OVER (ORDER BY run_id) = 1
        """,
        level,
        split,
    )
    return {(row["model"], row["metric"]): Figure(**row) for row in rows}


def _comparison(figures: dict[tuple[str, str], Figure], title: str, positives: str) -> Section:
    model = next(name for name, metric in figures if metric == gain("auc", CHANCE))
    names = {
        model: "The model",
        **{name: own for name, own in _OTHERS.items() if (name, "auc") in figures},
        CHANCE: "Chance",
    }
    found, auc = figures[model, _CAPTURE], figures[model, "auc"]
    text = (
        f"Reviewing the top 5% would find {found.value:.0%} of the {positives}, probably between {found.low:.0%} and "
        f"{found.high:.0%}. Given one of them and one other, the model puts them in the "
        f"right order {100 * auc.value:.0f} "
        "times in 100. It was measured on cases that it had not learned from."
    )
    rows = (
        {
            "Ranking": own,
            "Found in the top 5%": Cell(
                cells.percent(figures[name, _CAPTURE].value), share=figures[name, _CAPTURE].value
            ),
            "Right order (AUC)": figures[name, "auc"].shown(),
            "The model is": _verdict(figures.get((model, gain("auc", name)))),
        }
        for name, own in names.items()
    )
    return Section(f"{found.level}-{found.split}", title, text, cells.frame(rows))


def _verdict(lead: Figure | None) -> Cell | None:
    if lead is None:
        return None
    return (
        Cell("better", tone="good")
        if lead.low > 0
        else Cell("worse", tone="warning")
        if lead.high < 0
        else Cell("not clearly different", tone="notice")
    )
