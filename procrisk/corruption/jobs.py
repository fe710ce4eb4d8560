"""The main job and its steps, as functions. An argument that is given overrides the same key in `settings`."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from pyspark.sql import SparkSession

from procrisk.corruption import champion, publishing, steps
from procrisk.corruption.dataset import LabelCounts, count_labels, open_dataset
from procrisk.corruption.flagging import raise_flags
from procrisk.corruption.intake import ingestion
from procrisk.corruption.intake.contract_rows import contract_reader
from procrisk.corruption.intake.sanction_rows import sanction_reader
from procrisk.corruption.method import Method
from procrisk.corruption.outputs import PRODUCTION, Outputs, mode_of, outputs_of
from procrisk.corruption.simulation.files import simulate
from procrisk.corruption.summary import Summary, summarise
from procrisk.corruption.unlabelled import rank_by_flags
from procrisk.ensembles.fitting import check_learner
from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.registry import CHAMPION, Registered, Registry, tracking_uri
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, running
from procrisk.lake.location import Location
from procrisk.lake.tables.inputs import CONTRACTS, SANCTIONS, SOURCES
from procrisk.lake.tables.scores import CONTRACT_SCORES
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
    """Read contracts and sanction lists, train a model, and write the scores. With no list, rank by red flags."""
    settings = _checked(settings, contracts=contracts, sanctions=sanctions, lake=lake)
    if not settings.contracts:
        raise ProcriskError("No contracts are given. Add --contracts PATH.")
    if not settings.sanctions and mode_of(settings) != PRODUCTION:
        raise ProcriskError(
            "No sanctions are given, and the paper preset and backtests need them. Add --sanctions PATH."
        )
    _check_inputs(settings)
    if settings.sanctions and settings.rank_by != "flags":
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
    """Add new files of contracts or lists to the lake, and replace corrected ones."""
    settings = _checked(settings, contracts=contracts, sanctions=sanctions, lake=lake)
    _check_inputs(settings)
    with running("ingest", settings, spark) as job:
        outputs = outputs_of(job)
        ingestion.write(job, ingestion.prepare(job))
        return summarise(job, outputs, next_step="features")


def flags(
    contracts: Paths | None = None,
    sanctions: Paths | None = None,
    lake: PathLike | None = None,
    *,
    settings: Settings | None = None,
    spark: SparkSession | None = None,
) -> Summary:
    """Raise red flags on the lake's contracts and processes, after adding any files that are given."""
    settings = _checked(settings, contracts=contracts, sanctions=sanctions, lake=lake)
    if has_files := bool(settings.contracts or settings.sanctions or settings.corrections or settings.remove):
        _check_inputs(settings)
    with running("flags", settings, spark) as job:
        outputs = outputs_of(job)
        if has_files:
            _write_intake(job, outputs, ingestion.prepare(job))
        return summarise(job, outputs, flags=raise_flags(job, outputs, open_dataset(job)))


def features(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Summary:
    """Compute the features of the lake's contracts, unless they are up to date."""
    with running("features", _checked(settings, lake=lake), spark) as job:
        method = steps.open_method(job, outputs_of(job))
        method.prepare_features()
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
        method.prepare_features()
        rival = champion.reigning(method, registry)
        scores = steps.score_contracts(method, *steps.train_model(method, counts))
        scores = steps.evaluated(method, scores, rival and rival.units)
        registered = steps.register_model(method, registry, scores)
        publishing.write_records(method, scores)
        champion.give_aliases(method, registry, registered, scores.figures, rival)
        return summarise(job, method.outputs, counts, scores.figures, next_step="score")


def score(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Summary:
    """Score the lake's contracts with the registered model or, if it has no list, by red flags."""
    with running("score", _checked(settings, lake=lake), spark) as job:
        return _score(job, outputs_of(job))


def update(
    contracts: Paths | None = None,
    sanctions: Paths | None = None,
    lake: PathLike | None = None,
    *,
    settings: Settings | None = None,
    spark: SparkSession | None = None,
) -> Summary:
    """`ingest` and `score` as one job, so that no reader sees new contracts without their scores."""
    settings = _checked(settings, contracts=contracts, sanctions=sanctions, lake=lake)
    _check_inputs(settings)
    with running("update", settings, spark) as job:
        outputs = outputs_of(job)
        _write_intake(job, outputs, ingestion.prepare(job))
        return _score(job, outputs)


def rollback(
    lake: PathLike | None = None,
    to: int | None = None,
    *,
    settings: Settings | None = None,
    spark: SparkSession | None = None,
) -> Summary:
    """Make the previous champion, or the version `to`, the champion, and score every year with it."""
    settings = _checked(settings, lake=lake).model_copy(update={"recent_years": None})
    if mode_of(settings) != PRODUCTION:
        raise ProcriskError("Only production has a champion. Leave out the preset and as_of.")
    with running("rollback", settings, spark) as job:
        method = steps.open_method(job, outputs_of(job))
        registry = Registry(settings.mlflow, job.lake.location)
        model, registered = champion.predecessor(method.outputs.model_name, registry, to)
        summary = _score_with(method, model, registered)
        registry.set_alias(registered, CHAMPION)
        return summary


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
            if job.lake.facts(SOURCES) and not job.lake.facts(CONTRACTS).get(ingestion.DEMO):
                raise ProcriskError(f"{job.lake.location.name} holds files of your own. Give the demo another --lake.")
            return _run(job)


def _run(job: Job) -> Summary:
    outputs = outputs_of(job)
    check_learner(job.settings.learner, job.spark)
    intake = ingestion.prepare(job)
    lists = next((rows for table, rows in intake.tables if table is SANCTIONS), None) or job.lake.find(SANCTIONS.name)
    if _ranks_by_flags(job, outputs, lists is not None and not lists.isEmpty()):
        _write_intake(job, outputs, intake)
        return _rank_by_flags(job, outputs)
    counts: LabelCounts | None = None
    # Useless labels should stop the job before its first write.
    if intake.resolved is not None and intake.findings is not None and not job.settings.use_verdicts:
        counts = count_labels(intake.resolved, labels_from(intake.findings), job.settings.folds)
    with ThreadPoolExecutor(1) as pool:
        # MLflow takes seconds to open, and a first write leaves a core idle.
        opening = pool.submit(Registry, job.settings.mlflow, job.lake.location)
        _write_intake(job, outputs, intake)
    registry = opening.result()

    method = steps.open_method(job, outputs)
    if job.settings.as_of or not counts:
        counts = method.data.count_labels()
    method.prepare_features()
    rival = champion.reigning(method, registry)
    scores = steps.score_contracts(method, *steps.train_model(method, counts))
    scores = steps.evaluated_and_explained(method, scores, rival and rival.units)
    registered = steps.register_model(method, registry, scores)
    if rival and champion.objections(scores.figures):
        theirs = steps.explained(method, steps.score_contracts(method, rival.model, rival.units))
        scores = replace(theirs, figures=scores.figures)
        publishing.write_scores(method, rival.registered, scores)
    else:
        publishing.write_scores(method, registered, scores)
    champion.give_aliases(method, registry, registered, scores.figures, rival)
    return summarise(job, outputs, counts, scores.figures, scores.suppliers, flags=method.flags)


def _ranks_by_flags(job: Job, outputs: Outputs, has_lists: bool) -> bool:
    return (
        outputs.mode == PRODUCTION
        and (job.settings.rank_by or ("model" if has_lists or job.settings.use_verdicts else "flags")) == "flags"
    )


def _rank_by_flags(job: Job, outputs: Outputs) -> Summary:
    data = open_dataset(job)
    found = raise_flags(job, outputs, data)
    return summarise(job, outputs, suppliers=rank_by_flags(job, outputs, data, found), flags=found)


def _write_intake(job: Job, outputs: Outputs, intake: ingestion.Intake) -> None:
    if intake and outputs.prefix:
        raise ProcriskError(
            f"The production scores in {job.lake.location.name} come from other contracts or lists, which a run "
            f"with{outputs.options} will not change. Give it another lake."
        )
    ingestion.write(job, intake)
    job.release()


def _score(job: Job, outputs: Outputs) -> Summary:
    method = steps.open_method(job, outputs)
    # A lake that has lost its lists may still have a model.
    has_model = method.data.has_lists or job.lake.facts(CONTRACT_SCORES).get("kind") == "cross_fitted"
    if _ranks_by_flags(job, outputs, has_model):
        return _rank_by_flags(job, outputs)
    return _score_with(method, *champion.in_use(method, Registry(job.settings.mlflow, job.lake.location)))


def _score_with(method: Method, model: Ensemble, registered: Registered) -> Summary:
    method.prepare_features()
    scores = steps.score_contracts(method, model, method.score(model))
    # The figures are over all years, and a night's new contracts hardly move them.
    scores = (steps.explained if method.job.settings.recent_years else steps.evaluated_and_explained)(method, scores)
    publishing.write_scores(method, registered, scores)
    return summarise(method.job, method.outputs, figures=scores.figures, suppliers=scores.suppliers)


def _checked(settings: Settings | None, **given: object) -> Settings:
    settings = (settings or Settings()).overridden(**given)
    mode_of(settings)
    check_learner(settings.learner)
    return settings


def _check_inputs(settings: Settings) -> None:
    """Find missing files and faulty layouts before Spark takes its seconds to start."""
    if settings.replaces and not (settings.contracts or settings.sanctions):
        raise ProcriskError("--replaces needs the files that take their place. To take files out, use --remove.")
    if not (settings.contracts or settings.sanctions or settings.corrections or settings.remove):
        raise ProcriskError("There is nothing to read. Add --contracts PATH, --sanctions PATH, or both.")
    expand_local([*settings.contracts, *settings.sanctions, *settings.corrections])
    contract_reader(settings)
    sanction_reader(settings)
