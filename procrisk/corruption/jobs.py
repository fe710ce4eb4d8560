"""The main job and its steps, as functions. An argument that is given overrides the same key in `settings`."""

import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

from procrisk.corruption.contract_rows import contract_reader
from procrisk.corruption.ingestion import read_contracts, read_sanctions, write_intakes
from procrisk.corruption.sanction_rows import sanction_reader
from procrisk.corruption.simulation import simulate
from procrisk.corruption.steps import Steps
from procrisk.corruption.summary import Summary, summarise
from procrisk.ensembles.registry import tracking_uri
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, running, stage
from procrisk.lake.location import Location
from procrisk.lake.tables import CONTRACTS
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
    settings = (settings or Settings()).overridden(contracts=contracts, sanctions=sanctions, lake=lake)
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
    settings = (settings or Settings()).overridden(contracts=contracts, sanctions=sanctions, lake=lake)
    if not (settings.contracts or settings.sanctions):
        raise ProcriskError("There is nothing to read. Add --contracts PATH, --sanctions PATH, or both.")
    _check_inputs(settings)
    with running("ingest", settings, spark) as job:
        steps = Steps(job)
        with stage("Reading"):
            readers = ((read_contracts, settings.contracts), (read_sanctions, settings.sanctions))
            write_intakes(job, [read(job) for read, paths in readers if paths])
        return summarise(steps, next_step="features")


def features(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Summary:
    """Compute the variables of the lake's contracts."""
    with running("features", _with_lake(settings, lake), spark) as job:
        steps = Steps(job)
        steps.write_features()
        return summarise(steps, next_step="train")


def train(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Summary:
    """Train, evaluate and register a model. The lake's scores stay as they are."""
    with running("train", _with_lake(settings, lake), spark) as job:
        steps = Steps(job)
        steps.train()
        steps.write_metrics()
        return summarise(steps, next_step="score")


def score(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Summary:
    """Score the lake's contracts with the registered model."""
    with running("score", _with_lake(settings, lake), spark) as job:
        steps = Steps(job)
        steps.score()
        steps.write_scores()
        steps.write_metrics()
        return summarise(steps)


def demo(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Summary:
    """Run the main job on simulated data."""
    settings = (settings or Settings()).overridden(lake=lake)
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
    steps = Steps(job)
    with stage("Reading contracts and sanction lists"):
        contracts, sanctions = read_contracts(job), read_sanctions(job)
    with stage("Matching suppliers to the lists"):
        steps.check_labels(contracts.rows, sanctions.rows)
        steps.registry  # noqa: B018 (an unreachable MLflow must stop the job before its first write)
    with stage("Writing contracts"):
        write_intakes(job, [contracts, sanctions])
    steps.write_features()
    steps.train()
    steps.write_scores()
    steps.write_metrics()
    return summarise(steps)


def _with_lake(settings: Settings | None, lake: PathLike | None) -> Settings:
    return (settings or Settings()).overridden(lake=lake)


def _check_inputs(settings: Settings) -> None:
    """Find missing files and faulty layouts before Spark takes its seconds to start."""
    expand_local([*settings.contracts, *settings.sanctions])
    contract_reader(settings)
    sanction_reader(settings)
