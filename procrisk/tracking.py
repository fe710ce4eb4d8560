"""Recording what a job measured, in the lake and in MLflow, and what it reports as it ends."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pyspark.sql import DataFrame

from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.registry import CHALLENGER, CHAMPION, LoggedRun, Registered, Registry
from procrisk.evaluation.figures import Figure
from procrisk.lake.job import Job
from procrisk.lake.tables.schema import Table
from procrisk.reading.simulated import is_simulated
from procrisk.reports.page import REPORT_FILE, Report
from procrisk.reports.wording import NOT_EVIDENCE, SIMULATED, noted
from procrisk.spark.literals import literal_rows

NONE_HAS_PASSED = "No model has passed validation"


def append_records(job: Job, table: Table, records: Iterable[NamedTuple]) -> None:
    if rows := [{"run_id": job.run_id, **record._asdict()} for record in records]:
        job.lake.append(table, literal_rows(job.spark, rows, table.ddl))


def input_remarks(job: Job, rejected: DataFrame | None = None, table: Table | None = None) -> list[str]:
    """That the input is simulated, and how many of its rows went into the table of rejected ones."""
    remarks = [SIMULATED] * any(map(is_simulated, job.input_files))
    if rejected is not None and table and (count := rejected.count()):
        remarks.append(f"{count:,} rows were left out; the table {table.name} says why.")
    return remarks


def log_run(
    job: Job, registry: Registry, parameters: dict[str, object], figures: Sequence[Figure], files: dict[str, bytes]
) -> LoggedRun:
    """Subsets stay in the table `metrics`: their names come from users' files, and MLflow restricts its own."""
    metrics = {f"{f.split}/{f.level}/{f.model}/{f.metric}": f.value for f in figures if "/" not in f.split}
    return registry.log_run(job.run_id, job.recorded_settings() | parameters, metrics, files)


def give_aliases(registry: Registry, new: Registered, has_passed: bool) -> None:
    """A job's last step, since MLflow is not undone with the tables."""
    for alias in (CHALLENGER, CHAMPION) if has_passed else (CHALLENGER,):
        registry.set_alias(new, alias)


def model_in_use(job: Job, registry: Registry, name: str, alias: str = CHAMPION) -> tuple[Ensemble, Registered] | None:
    """The model with that alias or else, with a note, the newest."""
    if not (found := registry.load(name, alias)) and (found := registry.load(name, CHALLENGER)):
        job.notes.append(f"{NONE_HAS_PASSED}, so these scores are of version {found[1].version}, which failed.")
    return found


@dataclass(frozen=True)
class Outcome:
    """The result of a job that has a report. `str()` gives what the command line prints."""

    run_id: str
    report: Report
    figures: list[Figure]
    notes: list[str]
    rows_written: dict[str, int]
    model_uri: str | None
    report_uri: str | None
    next_command: str

    def __str__(self) -> str:
        places = {"Model": self.model_uri, "Report": self.report_uri}
        lines = [f"Run {self.run_id} wrote {', '.join(self.rows_written)}."]
        lines += [f"{name}: {place}" for name, place in places.items() if place]
        parts = [
            str(self.report),
            NOT_EVIDENCE,
            noted(self.notes),
            "\n".join(lines),
            f"Try next:\n  {self.next_command}",
        ]
        return "\n\n".join(filter(None, parts))


def outcome_of(job: Job, report: Report, figures: list[Figure], artifact_uri: str | None, query: str) -> Outcome:
    rows = {table: commit.rows for table, commit in sorted(job.lake.commits.items())}
    report_uri = artifact_uri and f"{artifact_uri}/{REPORT_FILE}"
    next_command = f'procrisk sql {job.lake_option} "{query}"'
    return Outcome(job.run_id, report, figures, job.notes, rows, job.model_uri, report_uri, next_command)
