"""procrisk tells auditors which public contracts and suppliers to examine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from procrisk.errors import ProcriskError
from procrisk.version import VERSION as __version__

if TYPE_CHECKING:
    from procrisk.awards.job import cost_growth
    from procrisk.awards.simulation import simulate_awards
    from procrisk.cases.job import case_profiles
    from procrisk.cases.simulation import simulate_cases
    from procrisk.corruption.jobs import demo, features, flags, ingest, rollback, run, score, train, update
    from procrisk.corruption.review.job import export
    from procrisk.corruption.simulation.files import simulate
    from procrisk.corruption.simulation.ocds import simulate_ocds
    from procrisk.corruption.study.job import study
    from procrisk.desk.app import serve
    from procrisk.desk.printing import report
    from procrisk.lake.query import sql
    from procrisk.lookup import explain
    from procrisk.projects.job import project_profiles
    from procrisk.projects.one_project import project_profile
    from procrisk.projects.simulation import simulate_projects
    from procrisk.settings import Settings, load_settings
    from procrisk.units.job import unit_risk
    from procrisk.units.simulation import simulate_units
    from procrisk.upkeep import maintain

__all__ = [
    "ProcriskError",
    "Settings",
    "__version__",
    "case_profiles",
    "cost_growth",
    "demo",
    "explain",
    "export",
    "features",
    "flags",
    "ingest",
    "load_settings",
    "maintain",
    "project_profile",
    "project_profiles",
    "report",
    "rollback",
    "run",
    "score",
    "serve",
    "simulate",
    "simulate_awards",
    "simulate_cases",
    "simulate_ocds",
    "simulate_projects",
    "simulate_units",
    "sql",
    "study",
    "train",
    "unit_risk",
    "update",
]

# Imported on first use, so that `--help` and Spark's workers do not pay for every library.
_HOMES = {
    **dict.fromkeys(
        ("demo", "features", "flags", "ingest", "rollback", "run", "score", "train", "update"),
        "procrisk.corruption.jobs",
    ),
    **dict.fromkeys(("Settings", "load_settings"), "procrisk.settings"),
    "simulate": "procrisk.corruption.simulation.files",
    "simulate_ocds": "procrisk.corruption.simulation.ocds",
    "unit_risk": "procrisk.units.job",
    "simulate_units": "procrisk.units.simulation",
    "project_profiles": "procrisk.projects.job",
    "project_profile": "procrisk.projects.one_project",
    "simulate_projects": "procrisk.projects.simulation",
    "case_profiles": "procrisk.cases.job",
    "simulate_cases": "procrisk.cases.simulation",
    "explain": "procrisk.lookup",
    "cost_growth": "procrisk.awards.job",
    "simulate_awards": "procrisk.awards.simulation",
    "export": "procrisk.corruption.review.job",
    "serve": "procrisk.desk.app",
    "report": "procrisk.desk.printing",
    "maintain": "procrisk.upkeep",
    "study": "procrisk.corruption.study.job",
    "sql": "procrisk.lake.query",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'procrisk' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
