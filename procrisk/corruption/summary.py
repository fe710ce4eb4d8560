"""What a job reports when it ends."""

import shlex
from dataclasses import dataclass
from typing import NamedTuple

from pyspark.sql import functions as F

from procrisk.corruption.cases import BASELINES, PAPER_TEST
from procrisk.corruption.steps import Steps
from procrisk.evaluation.figures import Figure
from procrisk.evaluation.measures import at_budget
from procrisk.lake.tables import CONTRACTS, REJECTED_ROWS, SANCTIONS
from procrisk.reports.tabular import as_table
from procrisk.reports.wording import NOT_EVIDENCE, SIMULATED
from procrisk.text import printable

_TOP_SUPPLIERS = 10
_NOTES_SHOWN = 8
_HEADLINES = {
    ("supplier", "auc"): "Supplier AUC",
    ("supplier", at_budget("capture", 0.05)): "Sanctioned found in top 5%",
    ("contract", "auc"): "Contract AUC",
}
_OPTIMISTIC = (
    "Detection on the paper's test set. These figures are optimistic: the model trained on other contracts of the\n"
    "same suppliers, so they do not show how well it finds new ones."
)


class Rejection(NamedTuple):
    input: str
    reason: str
    rows: int


class TopSupplier(NamedTuple):
    risk_rank: int
    supplier_name: str
    risk_score: float
    contracts: int
    spending: float


@dataclass(frozen=True)
class Summary:
    """The result of a job. `str()` gives what the command line prints."""

    run_id: str
    rows_written: dict[str, int]
    rejections: list[Rejection]
    sanctioned_suppliers: int | None
    notes: list[str]
    figures: list[Figure]
    top_suppliers: list[TopSupplier]
    model_uri: str | None
    simulated: bool
    next_command: str

    def __str__(self) -> str:
        sections = [
            SIMULATED if self.simulated else "",
            self._counts(),
            self._notes(),
            self._detection(),
            self._top_suppliers(),
            f"Run {self.run_id} wrote {', '.join(self.rows_written)}."
            + (f"\nModel: {self.model_uri}" if self.model_uri else ""),
            f"Try next:\n  {self.next_command}",
        ]
        return "\n\n".join(filter(None, sections))

    def _counts(self) -> str:
        lines = []
        for table, noun in ((CONTRACTS.name, "Contracts"), (SANCTIONS.name, "List entries")):
            if table in self.rows_written:
                own = [rejection for rejection in self.rejections if rejection.input == table]
                kept, rejected = self.rows_written[table], sum(rejection.rows for rejection in own)
                lines.append(f"{noun}: {kept + rejected:,} rows read, {kept:,} kept, {rejected:,} rejected")
                lines += [f"  {rejection.rows:,}: {printable(rejection.reason)}" for rejection in own[:3]]
        if self.sanctioned_suppliers:
            lines.append(f"Sanctioned suppliers: {self.sanctioned_suppliers:,}")
        return "\n".join(lines)

    def _notes(self) -> str:
        # The latest notes concern the whole run, and the earliest single files.
        hidden = len(self.notes) - _NOTES_SHOWN
        more = [f"{hidden} more notes are in the table runs."] if hidden > 0 else []
        return "\n".join(f"Note: {printable(note)}" for note in self.notes[-_NOTES_SHOWN:] + more)

    def _detection(self) -> str:
        by_model: dict[str, dict[tuple[str, str], Figure]] = {}
        for figure in self.figures:
            if (figure.level, figure.metric) in _HEADLINES:
                by_model.setdefault(figure.model, {})[figure.level, figure.metric] = figure
        model = next((name for name in by_model if name not in (*BASELINES, "chance")), None)
        if model is None:
            return ""
        titles = {model: f"Model ({model})", **BASELINES}
        rows = [[title, *(_with_interval(by_model[name][key]) for key in _HEADLINES)] for name, title in titles.items()]
        is_paper = self.figures[0].split == PAPER_TEST
        heading = _OPTIMISTIC if is_paper else "Detection of suppliers that the model has not seen (95% intervals):"
        auc = {name: by_model[name]["supplier", "auc"].value for name in titles}
        best = max(BASELINES, key=auc.__getitem__)
        verdict = f'\nThe model ranks suppliers no better than "{BASELINES[best]}".' if auc[best] >= auc[model] else ""
        return f"{heading}\n{as_table(['Ranking', *_HEADLINES.values()], rows)}{verdict}"

    def _top_suppliers(self) -> str:
        if not self.top_suppliers:
            return ""
        rows = [
            (s.risk_rank, s.supplier_name[:60], s.risk_score, s.contracts, round(s.spending))
            for s in self.top_suppliers
        ]
        table = as_table(["Rank", "Supplier", "Score", "Contracts", "Spending"], rows)
        return f"Top suppliers not yet sanctioned:\n{table}\n{NOT_EVIDENCE}"


def summarise(steps: Steps, next_step: str | None = None) -> Summary:
    job, lake = steps.job, steps.job.lake
    rejections = []
    if REJECTED_ROWS.name in lake.commits and lake.commits[REJECTED_ROWS.name].rows:
        counts = lake.read(REJECTED_ROWS, "ingest").groupBy("input", "reason").count().collect()
        rejections = sorted((Rejection(*row) for row in counts), key=lambda found: (-found.rows, found.reason))
    top_suppliers = []
    if steps.suppliers is not None and steps.outputs.supplier_scores.name in lake.commits:
        top = steps.suppliers.where(~F.col("sanctioned")).orderBy("risk_rank").select(*TopSupplier._fields)
        top_suppliers = [TopSupplier(*row) for row in top.take(_TOP_SUPPLIERS)]
    where = (
        f"--{'schema' if lake.location.is_schema else 'lake'} {shlex.quote(job.settings.lake or lake.location.name)}"
    )
    query = (
        f"SELECT year, buyer_name, supplier_name, spending, risk_score FROM {steps.outputs.contract_scores.name} "
        "WHERE flagged AND NOT sanctioned ORDER BY risk_score DESC LIMIT 20"
    )
    preset = " --preset paper" if steps.is_paper else ""
    return Summary(
        run_id=job.run_id,
        rows_written={table: commit.rows for table, commit in lake.commits.items()},
        rejections=rejections,
        sanctioned_suppliers=steps.sanctioned_suppliers,
        notes=job.notes,
        figures=steps.figures,
        top_suppliers=top_suppliers,
        model_uri=job.model_uri,
        simulated=bool(lake.facts(CONTRACTS).get("simulated")),
        next_command=f"procrisk {next_step} {where}{preset}" if next_step else f'procrisk sql {where} "{query}"',
    )


def _with_interval(figure: Figure) -> str:
    style = ".2f" if figure.metric == "auc" else ".0%"
    return f"{figure.value:{style}} ({figure.low:{style}} to {figure.high:{style}})"
