"""One run of a job: its session, lake, progress, and its row in `runs`."""

import json
import logging
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import TypeVar

from pyspark.sql import DataFrame, SparkSession

from procrisk.lake.location import Location
from procrisk.lake.store import Lake
from procrisk.lake.tables.records import RUNS
from procrisk.settings import Settings
from procrisk.spark.literals import literal_rows
from procrisk.spark.session import get_session
from procrisk.text import without_secrets
from procrisk.version import VERSION

Result = TypeVar("Result")
_THREADS = 3

log = logging.getLogger(__name__)


@dataclass
class Job:
    name: str
    settings: Settings
    lake: Lake
    started_at: datetime
    run_id: str
    input_files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    model_uri: str | None = None
    kept: list[DataFrame] = field(default_factory=list)

    @property
    def spark(self) -> SparkSession:
        return self.lake.spark

    def keep(self, rows: DataFrame) -> DataFrame:
        """Compute these rows once, and hold them until they are released or the job ends."""
        self.kept.append(rows.persist())
        return rows

    def release(self) -> None:
        # The latest first, or Spark would plan anew the ones that are built on the earlier.
        while self.kept:
            self.kept.pop().unpersist()

    def recorded_settings(self) -> dict[str, object]:
        return {key: _scrubbed(value) for key, value in self.settings.recordable().items()}


def together(*tasks: Callable[[], Result]) -> list[Result]:
    """Run independent work side by side. Spark plans each query on one thread, while the other cores would idle."""
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(lambda task: task(), tasks))


@contextmanager
def stage(title: str) -> Iterator[None]:
    """Report a stage as it starts, and its time as it ends."""
    log.info("%s ...", title)
    start = time.monotonic()
    yield
    log.info("  %.1f s", time.monotonic() - start)


@contextmanager
def running(name: str, settings: Settings, spark: SparkSession | None) -> Iterator[Job]:
    """Open the lake, and record how the job ends."""
    started_at = datetime.now(timezone.utc)
    location = Location.of(settings)
    location.check_writable()
    if spark is None:
        with stage("Starting Spark"):
            spark = get_session(settings)
    job = Job(name, settings, Lake(spark, location), started_at, f"{started_at:%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}")
    job.lake.check_reachable()
    has_runs = bool(job.lake.facts(RUNS))
    try:
        yield job
    except Exception as error:
        # A mistyped command must not create a lake, nor a failure to record hide the first error.
        if has_runs or job.lake.commits:
            with suppress(Exception):
                _record(job, error)
        raise
    else:
        _record(job, None)
    finally:
        job.release()


def _record(job: Job, error: Exception | None) -> None:
    commits = job.lake.commits.items()
    row = {
        "run_id": job.run_id,
        "job": job.name,
        "status": "failed" if error else "succeeded",
        "started_at": job.started_at.isoformat(),
        "finished_at": datetime.now(timezone.utc).isoformat(),
        "settings": json.dumps(job.recorded_settings(), ensure_ascii=False),
        "input_files": _scrubbed(job.input_files),
        "table_versions": {table: commit.version for table, commit in commits},
        "row_counts": {table: commit.rows for table, commit in commits},
        "model_uri": job.model_uri,
        "notes": _scrubbed(job.notes),
        "error": without_secrets(str(error))[:2000] if error else None,
        "procrisk_version": VERSION,
    }
    job.lake.append(RUNS, literal_rows(job.spark, [row], RUNS.ddl))


def _scrubbed(value: object) -> object:
    if isinstance(value, dict):
        return {key: _scrubbed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_scrubbed(inner) for inner in value]
    return without_secrets(value) if isinstance(value, str) else value
