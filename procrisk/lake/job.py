"""One run of a job: its session, lake, progress, and its row in `runs`."""

import json
import logging
import shlex
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from procrisk.lake.exclusion import exclusively
from procrisk.lake.keeping import Keeper
from procrisk.lake.ledger import Ledger
from procrisk.lake.location import Location
from procrisk.lake.store import Lake
from procrisk.settings import Settings
from procrisk.spark.session import get_session, spark_message
from procrisk.text import without_secrets
from procrisk.version import VERSION

_LONGEST_ERROR = 2_000

log = logging.getLogger(__name__)


class Job:
    def __init__(self, name: str, settings: Settings, spark: SparkSession, location: Location, is_locked: bool) -> None:
        started_at = datetime.now(UTC)
        self.name, self.settings, self.spark = name, settings, spark
        self.run_id = f"{started_at:%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}"
        self.lake = Lake(spark, location, self.run_id)
        self.input_files: list[str] = []
        self.notes: list[str] = []
        self.model_uri: str | None = None
        keeper = Keeper(spark, location, self.run_id)
        # `keep` computes rows once, and holds them until `release` or the job's end. Use the rows that it returns.
        self.keep, self.release = keeper.keep, keeper.release
        opening = {
            "run_id": self.run_id,
            "job": name,
            "started_at": started_at.isoformat(),
            "settings": json.dumps(self.recorded_settings(), ensure_ascii=False),
            "procrisk_version": VERSION,
        }
        self.ledger = Ledger(self.lake, opening, is_locked, settings.abandon_after_minutes)
        self.lake.before_write = self.ledger.before_write

    @contextmanager
    def briefly(self) -> Iterator[Callable[[DataFrame], DataFrame]]:
        """A `keep` for one stage, which leaves alone what the job holds."""
        keeper = Keeper(self.spark, self.lake.location, self.run_id, "brief")
        try:
            yield keeper.keep
        finally:
            keeper.release()

    @property
    def state(self) -> dict[str, Any]:
        """What the last complete job left for this one. Changes pass on to the next if this one succeeds."""
        return self.ledger.state

    @property
    def lake_option(self) -> str:
        """How a command names this lake."""
        location = self.lake.location
        return f"--{'schema' if location.is_schema else 'lake'} {shlex.quote(self.settings.lake or location.name)}"

    def recorded_settings(self) -> dict[str, object]:
        return {key: _scrubbed(value) for key, value in self.settings.recordable().items()}

    def outcome(self, error: BaseException | None = None) -> dict[str, object]:
        commits = {} if error else self.lake.commits
        return {
            "input_files": _scrubbed(sorted(self.input_files)),
            "table_versions": {table: commit.version for table, commit in commits.items()},
            "row_counts": {table: commit.rows for table, commit in commits.items()},
            "model_uri": self.model_uri,
            "notes": _scrubbed(self.notes),
            "error": without_secrets(str(error) or type(error).__name__)[:_LONGEST_ERROR] if error else None,
        }


@contextmanager
def stage(title: str) -> Iterator[None]:
    """Report a stage as it starts, and its time as it ends."""
    log.info("%s ...", title)
    start = time.monotonic()
    yield
    log.info("  %.1f s", time.monotonic() - start)


@contextmanager
def running(name: str, settings: Settings, spark: SparkSession | None) -> Iterator[Job]:
    """Have the lake alone, and leave in it either all that the job writes or none of it."""
    location = Location.of(settings)
    location.check_writable()
    with exclusively(location) as is_locked:
        if spark is None:
            with stage("Starting Spark"):
                spark = get_session(settings)
        job = Job(name, settings, spark, location, is_locked)
        with closing(job.ledger):
            try:
                with stage("Opening the lake"):
                    job.lake.check_reachable()
                    job.ledger.open()
                job.notes += [f"The job {run} never ended, so what it wrote was undone." for run in job.ledger.undone]
                yield job
                job.release()
                job.ledger.succeed(job.outcome())
            except BaseException as error:
                try:
                    job.release()
                    job.ledger.fail(job.outcome(error))
                # A failure to clear up must not hide the first error.
                except Exception as second:
                    log.warning(
                        "The next job will undo what this one wrote. %s", without_secrets(spark_message(second))
                    )
                raise


def _scrubbed(value: object) -> object:
    if isinstance(value, dict):
        return {key: _scrubbed(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_scrubbed(inner) for inner in value]
    return without_secrets(value) if isinstance(value, str) else value
