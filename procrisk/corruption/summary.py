"""What a job reports when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.dataset import LabelCounts
from procrisk.corruption.detection import describe_detection
from procrisk.corruption.flagging import Flags
from procrisk.corruption.intake.ingestion import AWARDS
from procrisk.corruption.intake.plausibility import LEFT_OUT
from procrisk.corruption.outputs import PAPER, Outputs
from procrisk.evaluation.figures import Figure
from procrisk.lake.job import Job
from procrisk.lake.tables.flags import PROCEDURES, RED_FLAGS
from procrisk.lake.tables.inputs import CONTRACTS, DATA_QUALITY, NEAR_MISSES, SANCTIONS
from procrisk.lake.tables.scores import SUPPLIER_SCORES
from procrisk.red_flags.summary import Row, describe_flags
from procrisk.reports.tabular import as_table
from procrisk.reports.wording import NOT_EVIDENCE, SIMULATED, noted
from procrisk.text import printable

_TOP_SUPPLIERS = 10
_PROBLEMS_SHOWN = 5


class Problem(NamedTuple):
    """The rows of the lake's files that have one problem. See the table `data_quality`."""

    input: str
    problem: str
    effect: str
    rows: int


class TopSupplier(NamedTuple):
    risk_rank: int
    supplier_id: str
    supplier_name: str
    risk_score: float
    contracts: int
    spending: float


@dataclass(frozen=True)
class Summary:
    """The result of a job. `str()` gives what the command line prints."""

    run_id: str
    rows_written: dict[str, int]
    rows_held: dict[str, int]
    problems: list[Problem]
    sanctioned_suppliers: int | None
    notes: list[str]
    figures: list[Figure]
    flags: list[Row]
    # The lake's OCDS processes, by outcome.
    processes: dict[str, int]
    top_suppliers: list[TopSupplier]
    model_uri: str | None
    simulated: bool
    next_command: str

    def __str__(self) -> str:
        sections = [
            SIMULATED if self.simulated else "",
            self._counts(),
            noted(self.notes),
            describe_flags(self.flags),
            describe_detection(self.figures),
            self._top_suppliers() or (NOT_EVIDENCE if self.flags else ""),
            f"Run {self.run_id} wrote {', '.join(self.rows_written) or 'nothing: all was up to date'}."
            + (f"\nModel: {self.model_uri}" if self.model_uri else ""),
            f"Try next:\n  {self.next_command}",
        ]
        return "\n\n".join(filter(None, sections))

    def _counts(self) -> str:
        outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in self.processes.items())
        lines = [f"Processes: {sum(self.processes.values()):,} ({outcomes})"] if outcomes else []
        for table, noun in ((CONTRACTS.name, "Contracts"), (SANCTIONS.name, "List entries")):
            if table in self.rows_held:
                own = [problem for problem in self.problems if problem.input.replace(AWARDS, CONTRACTS.name) == table]
                kept, rejected = self.rows_held[table], sum(each.rows for each in own if each.effect == LEFT_OUT)
                lines.append(f"{noun}: {kept + rejected:,} rows read, {kept:,} kept, {rejected:,} rejected")
                lines += [
                    f"  {each.rows:,}: {printable(each.problem)}"
                    + ("" if each.effect == LEFT_OUT else f" ({each.effect})")
                    for each in own[:_PROBLEMS_SHOWN]
                ]
        if self.sanctioned_suppliers:
            lines.append(f"Sanctioned suppliers: {self.sanctioned_suppliers:,}")
        if near_misses := self.rows_written.get(NEAR_MISSES.name):
            lines.append(f"Near misses, for a person to review: {near_misses:,}, in the table {NEAR_MISSES.name}")
        return "\n".join(lines)

    def _top_suppliers(self) -> str:
        if not self.top_suppliers:
            return ""
        rows = [
            (s.risk_rank, s.supplier_id, s.supplier_name[:50], s.risk_score, s.contracts, round(s.spending))
            for s in self.top_suppliers
        ]
        table = as_table(["Rank", "Id", "Supplier", "Score", "Contracts", "Spending"], rows)
        return f"Top suppliers not yet sanctioned:\n{table}\n{NOT_EVIDENCE}"


def summarise(
    job: Job,
    outputs: Outputs,
    counts: LabelCounts | None = None,
    figures: Sequence[Figure] = (),
    suppliers: DataFrame | None = None,
    flags: Flags | None = None,
    next_step: str | None = None,
) -> Summary:
    lake = job.lake
    problems, rows_held = [], {}
    if DATA_QUALITY.name in lake.commits:
        rows_held = {table.name: held.count() for table in (CONTRACTS, SANCTIONS) if (held := lake.find(table.name))}
        found = lake.read(DATA_QUALITY, "ingest").groupBy(*Problem._fields[:-1]).sum("rows").collect()
        problems = sorted((Problem(*row) for row in found), key=lambda each: (-each.rows, each.problem))
    processes = _processes(job) if PROCEDURES.name in lake.commits else {}
    top_suppliers = []
    if suppliers is not None and outputs.own(SUPPLIER_SCORES).name in lake.commits:
        top = suppliers.where(~F.col("sanctioned")).orderBy("risk_rank").select(*TopSupplier._fields)
        top_suppliers = [TopSupplier(*row) for row in top.take(_TOP_SUPPLIERS)]
    where = job.lake_option
    query = (
        f"SELECT supplier_name, risk_score, {'contracts' if outputs.mode == PAPER else 'reasons'} "
        f"FROM {outputs.own(SUPPLIER_SCORES).name} WHERE NOT sanctioned ORDER BY risk_rank LIMIT 20"
    )
    if flags and suppliers is None:
        query = f"SELECT code, subject_id, reason FROM {outputs.own(RED_FLAGS).name} WHERE status = 'raised' LIMIT 20"
    return Summary(
        run_id=job.run_id,
        rows_written={table: commit.rows for table, commit in sorted(lake.commits.items())},
        rows_held=rows_held,
        problems=problems,
        sanctioned_suppliers=counts.sanctioned if counts else None,
        notes=job.notes,
        figures=list(figures),
        flags=flags.summary if flags else [],
        processes=processes,
        top_suppliers=top_suppliers,
        model_uri=job.model_uri,
        simulated=bool(lake.facts(CONTRACTS).get("simulated")),
        next_command=f"procrisk {next_step} {where}{outputs.options}"
        if next_step
        else f'procrisk sql {where} "{query}"',
    )


def _processes(job: Job) -> dict[str, int]:
    tally = job.lake.read(PROCEDURES, "ingest").groupBy("outcome").agg(F.count("*"), F.count_if("is_dated_by_release"))
    rows = sorted(tally.collect(), key=lambda row: (-row[1], row[0]))
    if undated := sum(row[2] for row in rows if row.outcome == "awarded"):
        job.notes.append(
            f"{undated:,} awarded processes have no date, and take the year of their release, which may be later."
        )
    return {outcome: count for outcome, count, _ in rows}
