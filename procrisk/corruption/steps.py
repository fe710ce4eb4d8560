"""The steps after ingest. Each returns what the next one needs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.cases import judge
from procrisk.corruption.cross_fitted import CrossFitted
from procrisk.corruption.dataset import LabelCounts, open_dataset, with_sanctioned
from procrisk.corruption.method import Method
from procrisk.corruption.outputs import PAPER, Outputs
from procrisk.corruption.paper import HyperForest
from procrisk.corruption.profiles.explained import FOR_CONTRACTS
from procrisk.corruption.ranking import (
    buyer_scores,
    scored_dealings,
    supplier_scores,
    with_bands,
    with_reasons,
    with_standing,
)
from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.registry import LoggedRun, Registered, Registry
from procrisk.errors import ProcriskError
from procrisk.evaluation.figures import Figure
from procrisk.evaluation.reliability import reliability
from procrisk.lake.job import Job, stage, together
from procrisk.lake.tables.records import METRICS
from procrisk.lake.tables.scores import BUYER_SCORES, CONTRACT_SCORES, SUPPLIER_SCORES
from procrisk.spark.literals import literal_rows
from procrisk.spark.plans import broadcast_if_few

_ROWS_THAT_A_REASON_WEIGHS = 8


@dataclass(frozen=True)
class Scores:
    contracts: DataFrame
    dealings: DataFrame
    suppliers: DataFrame
    reasons: DataFrame | None
    figures: list[Figure]


def open_method(job: Job, outputs: Outputs) -> Method:
    return (HyperForest if outputs.mode == PAPER else CrossFitted)(job, outputs, open_dataset(job))


def prepare_features(method: Method) -> None:
    with stage("Computing features"):
        method.prepare_features()


def train_model(method: Method, counts: LabelCounts) -> tuple[Ensemble, DataFrame]:
    with stage("Training"):
        return method.train(counts)


def load_model(method: Method, registry: Registry) -> tuple[Ensemble, Registered]:
    outputs = method.outputs
    found = registry.load(outputs.model_name, outputs.model_alias)
    if found is None:
        raise ProcriskError(f"No model is registered as {outputs.model_name}. Run `procrisk train{outputs.options}`.")
    method.job.model_uri = found[1].uri
    return found


def score_contracts(method: Method, model: Ensemble, units: DataFrame, explained: bool) -> Scores:
    job, data = method.job, method.data
    with stage("Scoring"):
        units = job.keep(with_standing(units))
        unit_count = units.count()

        def contracts_of(condition: Column) -> DataFrame:
            return data.to_score.join(broadcast_if_few(units.where(condition), unit_count), list(method.unit), "inner")

        contracts = with_bands(contracts_of, job.settings.review_budget, model.facts.get("threshold"), job.keep)
        dealings = job.keep(scored_dealings(contracts))
        suppliers = job.keep(with_sanctioned(supplier_scores(dealings), data.labels))
        suppliers.count()

    def explain() -> DataFrame | None:
        reasons = method.reasons(model, units, suppliers) if explained else None
        if reasons is None:
            return None
        reasons = job.keep(reasons)
        return broadcast_if_few(reasons, _ROWS_THAT_A_REASON_WEIGHS * reasons.count())

    with stage("Evaluating and explaining" if explained else "Evaluating"), ThreadPoolExecutor(1) as pool:
        reasons = pool.submit(explain)
        figures = judge(dealings, suppliers, data, model.recipe.learner, model.facts["seed"])
        return Scores(with_sanctioned(contracts, data.labels), dealings, suppliers, reasons.result(), figures)


def register_model(method: Method, registry: Registry, model: Ensemble, scores: Scores) -> Registered:
    job = method.job
    with stage("Registering the model"):
        parameters = {
            "learner": model.recipe.learner,
            "trees": model.recipe.trees,
            "members": sum(map(len, model.members)),
            "features": ",".join(feature.name for feature in model.features),
            "threshold": model.facts.get("threshold"),
        }
        files = _reliability_files(scores.suppliers) if model.calibrations else {}
        run = log_run(job, registry, parameters, scores.figures, files)
        registered = registry.register(run, model, method.outputs.model_name)
    job.model_uri = registered.uri
    return registered


def log_run(
    job: Job, registry: Registry, parameters: dict[str, object], figures: Sequence[Figure], files: dict[str, bytes]
) -> LoggedRun:
    """Subsets stay in the table `metrics`: their names come from users' files, and MLflow restricts its own."""
    metrics = {f"{f.split}/{f.level}/{f.model}/{f.metric}": f.value for f in figures if "/" not in f.split}
    return registry.log_run(job.run_id, job.recorded_settings() | parameters, metrics, files)


def write_scores(method: Method, registered: Registered, scores: Scores) -> None:
    job, outputs = method.job, method.outputs
    origin = {
        "score_kind": F.lit("paper_vote_share" if outputs.mode == PAPER else "cross_fitted"),
        "model_version": F.lit(registered.version),
        "run_id": F.lit(job.run_id),
    }
    for_contracts = scores.reasons and scores.reasons.where(FOR_CONTRACTS)
    with stage("Writing scores"):
        tables = (
            (CONTRACT_SCORES, with_reasons(scores.contracts, for_contracts, "year")),
            (SUPPLIER_SCORES, with_reasons(scores.suppliers, scores.reasons, "riskiest_year")),
            (BUYER_SCORES, buyer_scores(scores.dealings)),
        )
        together(
            *(
                partial(job.lake.replace, outputs.own(table), rows.withColumns(origin), mode=outputs.mode)
                for table, rows in tables
            ),
            partial(write_metrics, job, scores.figures),
        )


def write_metrics(job: Job, figures: Sequence[Figure]) -> None:
    rows = [{"run_id": job.run_id, **figure._asdict()} for figure in figures]
    job.lake.append(METRICS, literal_rows(job.spark, rows, METRICS.ddl))


def _reliability_files(suppliers: DataFrame) -> dict[str, bytes]:
    from procrisk.reports.plots import reliability_plot  # Most jobs draw nothing, and matplotlib is slow to import.

    table = reliability(suppliers, "sanctioned")
    return {
        "reliability.csv": table.to_csv(index=False).encode(),
        "reliability.png": reliability_plot(table, "Suppliers on the lists, by predicted probability"),
    }
