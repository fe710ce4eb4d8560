"""Profiles of funded projects, with a form for one project, and profiles of corruption cases."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import pandas as pd

from procrisk.desk import cells
from procrisk.desk.snapshot import Snapshot
from procrisk.projects.model import ProfileModel
from procrisk.projects.one_project import assignment_of, registered_model, seven_numbers
from procrisk.projects.variables import VARIABLES, in_words, logged
from procrisk.reports.page import Cell, Report, Section
from procrisk.reports.plots import grouped_bars
from procrisk.reports.scatter_plots import cluster_map

_PROJECTS, _CASES = "Funded projects", "Corruption cases"
_POINTS_DRAWN, _ALERTS_SHOWN = 6_000, 25
_LEVEL_TONES = {"high": "notice", "low": "plain"}
_models: WeakKeyDictionary[Snapshot, ProfileModel] = WeakKeyDictionary()


def projects_page(snapshot: Snapshot, values: Sequence[str]) -> Report:
    if not (profiles := snapshot.rows("SELECT * FROM project_profiles ORDER BY profile")):
        return cells.unfilled(_PROJECTS, "project-profiles --projects PATH")
    query = f"SELECT * FROM project_assignments WHERE map_x IS NOT NULL ORDER BY hash(project_id) LIMIT {_POINTS_DRAWN}"
    points = (
        snapshot.table(query)
        .to_pandas()
        .rename(columns={"map_x": "x", "map_y": "y", "profile": "cluster"})
        .dropna(subset="cluster")
    )
    sections, mark = [], None
    if any(value.strip() for value in values):
        numbers = seven_numbers(values, snapshot.settings)
        found = assignment_of(numbers, _model(snapshot, profiles[0]["model_version"]))
        sections.append(
            Section("answer", "Unusual project" if found.unusual else f"Profile {found.profile}", found.verdict)
        )
        mark = _nearest(points[points["cluster"] == found.profile], numbers)
    rows = (
        {
            "Profile": row["profile"],
            "Projects": cells.whole(row["projects"]),
            **{
                in_words(name).capitalize(): Cell(cells.whole(row[name]), tone=_LEVEL_TONES.get(level, ""))
                for name, level in row["levels"]
            },
        }
        for row in profiles
    )
    text = (
        "Near points are alike. The star is the nearest project of its profile." if mark else "Near points are alike."
    )
    sections += [
        Section("map", "Map", text, plot=cluster_map(points.astype({"cluster": int}), "", mark)),
        Section(
            "profiles",
            "Profiles",
            "Medians. Yellow is high beside the other profiles, and grey is low.",
            cells.frame(rows),
        ),
        _unusual(snapshot),
    ]
    return Report(_PROJECTS, snapshot.facts["project_profiles"].get("remarks", []), sections)


def cases_page(snapshot: Snapshot) -> Report:
    if not (groups := snapshot.rows("SELECT * FROM case_profiles ORDER BY profile")):
        return cells.unfilled(_CASES, "case-profiles --cases PATH")
    rows = (
        {
            **{"Group": row["profile"], "Cases": cells.whole(row["cases"]), "What sets it apart": row["description"]},
            **{"Median age": cells.whole(row["median_age"]), "Median yuan": cells.whole(row["median_amount"])},
            "Leading words": ", ".join(row["components"]),
        }
        for row in groups
    )
    sections = [
        Section("groups", "Groups", "The run's own report has the word clouds and components.", cells.frame(rows))
    ]
    views = {
        "region_levels": ("Regional level", "Cases"),
        "stages": ("Stage of bidding", "Words per case"),
        "behaviours": ("Behaviour", "Words per case"),
    }
    for name, (title, unit) in views.items():
        table = pd.DataFrame({f"Group {row['profile']}": dict(row[name]) for row in groups})
        if len(table):
            sections.append(
                Section(name, title, plot=grouped_bars(table.sort_index() if unit == "Cases" else table, "", unit))
            )
    return Report(_CASES, snapshot.facts["case_profiles"].get("remarks", []), sections)


def _model(snapshot: Snapshot, version: str) -> ProfileModel:
    if snapshot not in _models:
        _models[snapshot] = registered_model(snapshot.settings, version)[0]
    return _models[snapshot]


def _nearest(points: pd.DataFrame, numbers: dict[str, float]) -> tuple[float, float] | None:
    logs = logged(points[VARIABLES])
    gaps = (logs - logged(pd.DataFrame([numbers])).iloc[0]) / logs.std().clip(lower=0.1)
    return next(((row.x, row.y) for row in points.loc[(gaps**2).sum(axis=1).nsmallest(1).index].itertuples()), None)


def _unusual(snapshot: Snapshot) -> Section:
    own = "FROM project_assignments WHERE unusual"
    rows = snapshot.rows(f"SELECT * {own} ORDER BY distance DESC, project_id LIMIT {_ALERTS_SHOWN}")
    table = cells.frame(
        {"Project": f"{row['project_id']} ", "Status": row["status"], "What is out of line": row["reasons"]}
        for row in rows
    )
    return Section(
        "unusual",
        "Projects that fit no profile",
        f"{snapshot.value(f'SELECT count(*) {own}'):,} in all; the farthest first.",
        table,
    )
