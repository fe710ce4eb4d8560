"""The steps between ingest and the writing of scores. Each returns what the next one needs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.cases import FLAG_INDEX, judge
from procrisk.corruption.cross_fitted import CrossFitted
from procrisk.corruption.dataset import LabelCounts, open_dataset, with_sanctioned
from procrisk.corruption.method import Method
from procrisk.corruption.outputs import PAPER, Outputs
from procrisk.corruption.paper import HyperForest
from procrisk.corruption.ranking import scored_dealings, supplier_scores, with_bands, with_standing
from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.registry import Registered, Registry
from procrisk.evaluation.figures import Figure
from procrisk.evaluation.reliability import reliability
from procrisk.evaluation.validation import CHAMPION_BASELINE
from procrisk.lake.job import Job, stage
from procrisk.spark.plans import broadcast_if_few
from procrisk.tracking import log_run

_ROWS_THAT_A_REASON_WEIGHS = 8


@dataclass(frozen=True)
class Scores:
    model: Ensemble
    units: DataFrame
    contracts: DataFrame
    dealings: DataFrame
    suppliers: DataFrame
    reasons: DataFrame | None = None
    figures: Sequence[Figure] = ()


def open_method(job: Job, outputs: Outputs) -> Method:
    return (HyperForest if outputs.mode == PAPER else CrossFitted)(job, outputs, open_dataset(job))


def train_model(method: Method, counts: LabelCounts) -> tuple[Ensemble, DataFrame]:
    with stage("Training"):
        return method.train(counts)


def score_contracts(method: Method, model: Ensemble, scored_units: DataFrame) -> Scores:
    job, data = method.job, method.data
    with stage("Scoring"):
        units = job.keep(with_standing(scored_units))
        unit_count = units.count()

        def contracts_of(condition: Column) -> DataFrame:
            return data.to_score.join(broadcast_if_few(units.where(condition), unit_count), list(method.unit), "inner")

        contracts = with_bands(contracts_of, job.settings.review_budget, model.facts.get("threshold"), job.keep)
        dealings = job.keep(scored_dealings(contracts))
        suppliers = job.keep(with_sanctioned(supplier_scores(dealings), data.labels))
        suppliers.count()
    return Scores(model, units, with_sanctioned(contracts, data.labels), dealings, suppliers)


def evaluated(method: Method, scores: Scores, champions_units: DataFrame | None = None) -> Scores:
    with stage("Evaluating"):
        return replace(scores, figures=_figures(method, scores, champions_units))


def explained(method: Method, scores: Scores) -> Scores:
    with stage("Explaining"):
        return replace(scores, reasons=_reasons(method, scores))


def evaluated_and_explained(method: Method, scores: Scores, champions_units: DataFrame | None = None) -> Scores:
    """Side by side, since evaluation is only two tasks."""
    with stage("Evaluating and explaining"), ThreadPoolExecutor(1) as pool:
        reasons = pool.submit(_reasons, method, scores)
        return replace(scores, figures=_figures(method, scores, champions_units), reasons=reasons.result())


def register_model(method: Method, registry: Registry, scores: Scores) -> Registered:
    job, model = method.job, scores.model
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


def _figures(method: Method, scores: Scores, champions_units: DataFrame | None) -> list[Figure]:
    totals = scores.suppliers
    if method.flags:
        index = method.flags.of_contracts.groupBy("supplier_id").agg(F.max("flag_index").alias(FLAG_INDEX))
        totals = totals.join(index, "supplier_id", "inner")
    if champions_units is not None:
        theirs = champions_units.groupBy("supplier_id").agg(F.max("risk_score").alias(CHAMPION_BASELINE))
        totals = totals.join(theirs, "supplier_id", "inner")
    return judge(scores.dealings, totals, method.data, scores.model.recipe.learner, scores.model.facts["seed"])


def _reasons(method: Method, scores: Scores) -> DataFrame | None:
    if (reasons := method.reasons(scores.model, scores.units, scores.suppliers)) is None:
        return None
    reasons = method.job.keep(reasons)
    return broadcast_if_few(reasons, _ROWS_THAT_A_REASON_WEIGHS * reasons.count())


def _reliability_files(suppliers: DataFrame) -> dict[str, bytes]:
    from procrisk.reports.plots import reliability_plot  # Most jobs draw nothing, and matplotlib is slow to import.

    table = reliability(suppliers, "positive")
    return {
        "reliability.csv": table.to_csv(index=False).encode(),
        "reliability.png": reliability_plot(table, "Suppliers on the lists, by predicted probability"),
    }
