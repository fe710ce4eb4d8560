"""The main job and its steps, as functions. An argument that is given overrides the same key in `settings`."""

import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

from procrisk.corruption import steps
from procrisk.corruption.dataset import count_labels
from procrisk.corruption.intake import ingestion
from procrisk.corruption.intake.contract_rows import contract_reader
from procrisk.corruption.intake.sanction_rows import sanction_reader
from procrisk.corruption.outputs import mode_of, outputs_of
from procrisk.corruption.simulation.files import simulate
from procrisk.corruption.summary import Summary, summarise
from procrisk.ensembles.fitting import check_learner
from procrisk.ensembles.registry import Registry, tracking_uri
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, running
from procrisk.lake.location import Location
from procrisk.lake.tables.inputs import CONTRACTS
from procrisk.parties.labels import labels_from
from procrisk.reading.sources import expand_local
from procrisk.settings import PathLike, Paths, Settings

_DEMO_ROWS = 30_000
_DEMO_LAKE = "demo-lake"


def run(
    contracts: Paths | None = None,
    sanctions: Paths | None = None,
    lake: PathLike | None = None,
    *,
    settings: Settings | None = None,
    spark: SparkSession | None = None,
) -> Summary:
    """Read contracts and sanction lists, train a model, and write the scores."""
    settings = _checked(settings, contracts=contracts, sanctions=sanctions, lake=lake)
    for name, paths in (("contracts", settings.contracts), ("sanctions", settings.sanctions)):
        if not paths:
            raise ProcriskError(f"No {name} are given. Add --{name} PATH.")
    _check_inputs(settings)
    tracking_uri(settings.mlflow, Location.of(settings))
    with running("run", settings, spark) as job:
        return _run(job)


def ingest(
    contracts: Paths | None = None,
    sanctions: Paths | None = None,
    lake: PathLike | None = None,
    *,
    settings: Settings | None = None,
    spark: SparkSession | None = None,
) -> Summary:
    """Fill `contracts`, `sanctions` or both from the given files, in place of what they held."""
    settings = _checked(settings, contracts=contracts, sanctions=sanctions, lake=lake)
    if settings.corrections and not settings.contracts:
        raise ProcriskError(
            "Corrections can change who is who, so they are read with the contracts. Add --contracts PATH."
        )
    if not (settings.contracts or settings.sanctions):
        raise ProcriskError("There is nothing to read. Add --contracts PATH, --sanctions PATH, or both.")
    _check_inputs(settings)
    with running("ingest", settings, spark) as job:
        outputs = outputs_of(job)
        ingestion.write(job, ingestion.prepare(job))
        return summarise(job, outputs, next_step="features")


def features(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Summary:
    """Compute the features of the lake's contracts, unless they are up to date."""
    with running("features", _checked(settings, lake=lake), spark) as job:
        method = steps.open_method(job, outputs_of(job))
        steps.prepare_features(method)
        return summarise(job, method.outputs, next_step="train")


def train(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Summary:
    """Train, evaluate and register a model. The lake's scores stay as they are."""
    with running("train", _checked(settings, lake=lake), spark) as job:
        method = steps.open_method(job, outputs_of(job))
        check_learner(job.settings.learner, job.spark)
        counts = method.data.count_labels()
        registry = Registry(job.settings.mlflow, job.lake.location)
        steps.prepare_features(method)
        model, units = steps.train_model(method, counts)
        scores = steps.score_contracts(method, model, units, explained=False)
        registry.set_alias(steps.register_model(method, registry, model, scores), method.outputs.model_alias)
        steps.write_metrics(job, scores.figures)
        return summarise(job, method.outputs, counts, scores, next_step="score")


def score(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Summary:
    """Score the lake's contracts with the registered model."""
    with running("score", _checked(settings, lake=lake), spark) as job:
        method = steps.open_method(job, outputs_of(job))
        model, registered = steps.load_model(method, Registry(job.settings.mlflow, job.lake.location))
        steps.prepare_features(method)
        scores = steps.score_contracts(method, model, method.score(model), explained=True)
        steps.write_scores(method, registered, scores)
        return summarise(job, method.outputs, scores=scores)


def demo(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Summary:
    """Run the main job on simulated data."""
    settings = _checked(settings, lake=lake)
    if not (settings.lake or settings.catalog_schema):
        settings = settings.overridden(lake=_DEMO_LAKE)
    tracking_uri(settings.mlflow, Location.of(settings))
    with tempfile.TemporaryDirectory() as scratch:
        files = simulate(_DEMO_ROWS, Path(scratch), seed=settings.seed)
        with running("demo", settings.overridden(contracts=files.contracts, sanctions=files.sanctions), spark) as job:
            if not job.lake.facts(CONTRACTS).get("simulated", True):
                raise ProcriskError(f"{job.lake.location.name} holds real contracts. Give the demo another --lake.")
            return _run(job)


def _run(job: Job) -> Summary:
    outputs = outputs_of(job)
    check_learner(job.settings.learner, job.spark)
    intake = ingestion.prepare(job)
    assert intake.resolved is not None
    assert intake.findings is not None
    # Useless labels or an unreachable MLflow must stop the job before its first write.
    counts = count_labels(intake.resolved, labels_from(intake.findings), job.settings.folds)
    registry = Registry(job.settings.mlflow, job.lake.location)
    if not outputs.prefix:
        ingestion.write(job, intake)
    elif ingestion.differs_from_lake(job, intake):
        raise ProcriskError(
            f"The production scores in {job.lake.location.name} come from other contracts or lists, which a run "
            f"with{outputs.options} will not replace. Give it another lake."
        )
    job.release()

    method = steps.open_method(job, outputs)
    if job.settings.as_of:
        counts = method.data.count_labels()
    steps.prepare_features(method)
    model, units = steps.train_model(method, counts)
    scores = steps.score_contracts(method, model, units, explained=True)
    registered = steps.register_model(method, registry, model, scores)
    steps.write_scores(method, registered, scores)
    registry.set_alias(registered, outputs.model_alias)
    return summarise(job, outputs, counts, scores)


def _checked(settings: Settings | None, **given: object) -> Settings:
    settings = (settings or Settings()).overridden(**given)
    mode_of(settings)
    check_learner(settings.learner)
    return settings


def _check_inputs(settings: Settings) -> None:
    """Find missing files and faulty layouts before Spark takes its seconds to start."""
    expand_local([*settings.contracts, *settings.sanctions, *settings.corrections])
    contract_reader(settings)
    sanction_reader(settings)
