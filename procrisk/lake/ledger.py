"""The table `runs`, which makes a job all or nothing although Delta commits one table at a time.

A job's row says `running` before its first write, and `succeeded` after its last. What a job that never got there
wrote is undone: by itself if it can, or else by the next job.
"""

import json
import re
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from procrisk.errors import ProcriskError
from procrisk.lake.store import Lake
from procrisk.lake.tables import EVERY_POSSIBLE_TABLE
from procrisk.lake.tables.records import ABANDONED, FAILED, RUNNING, RUNS, SUCCEEDED
from procrisk.lake.tables.schema import Table
from procrisk.spark.literals import literal_rows
from procrisk.spark.plans import together

SECONDS_BETWEEN_SIGNS = 60.0
_LOST_A_RACE = re.compile("concurrent|protocol_?changed|already.exists", re.IGNORECASE)


class Ledger:
    def __init__(self, lake: Lake, opening: Mapping[str, object], is_locked: bool, patience_minutes: float) -> None:
        """Under a lock, any other `running` job is dead. Without one, it is dead once silent for too long."""
        self.state: dict[str, Any] = {}
        self.undone: list[str] = []
        self.is_open = False
        self._lake, self._opening, self._is_locked, self._patience = lake, opening, is_locked, patience_minutes
        self._runs = lake.location.sql_name(RUNS.name)
        self._opening_once, self._ended = threading.Lock(), threading.Event()
        self._signs = threading.Thread(target=self._give_signs_of_life, daemon=True)

    def open(self) -> None:
        """Take the lake over. One with no runs yet waits for the first write, so that a typing slip creates none."""
        if not self._lake.facts(RUNS):
            return
        version = None if self._is_locked else self._lake.versions(RUNS.name).last().version
        unfinished, state = self._survey()
        for run in unfinished:
            if not self._is_locked and run.silent_minutes < self._patience:
                raise ProcriskError(
                    f"The job {run.run_id} is running on {self._lake.location.name}, and was last seen "
                    f"{run.silent_minutes:.0f} minutes ago. This one changed nothing. If that one was killed, wait "
                    f"until it has been silent for {self._patience:g} minutes, or add --set abandon_after_minutes=0."
                )
        self._enter(version, known=[run.run_id for run in unfinished])
        self.state = json.loads(state or "{}")
        for run in unfinished:
            self._undo(EVERY_POSSIBLE_TABLE, run.run_id)
            self._update(run.run_id, f"status = '{ABANDONED}'")
            self.undone.append(run.run_id)

    def before_write(self) -> None:
        with self._opening_once:
            if not self.is_open:
                self._enter(-1, known=[])
            elif not self._is_locked and [run.run_id for run in self._survey()[0]] != [self._lake.run_id]:
                raise ProcriskError(f"Another job took {self._lake.location.name} over, so this one has stopped.")

    def succeed(self, outcome: Mapping[str, object]) -> None:
        self.before_write()
        self._finish({**outcome, "status": SUCCEEDED, "state": json.dumps(self.state)})

    def fail(self, outcome: Mapping[str, object]) -> None:
        """If this fails too, the row stays `running`, and the next job does the same."""
        if self.is_open:
            self.before_write()
            self._undo(self._lake.touched.values(), self._lake.run_id)
            self._finish({**outcome, "status": FAILED})

    def close(self) -> None:
        self._ended.set()
        if self._signs.is_alive():
            self._signs.join()

    def _survey(self) -> tuple[list[Row], str | None]:
        """The unfinished runs, newest first, and the state that the last complete one left."""
        silence = (F.unix_timestamp(F.current_timestamp()) - F.unix_timestamp("seen_at")) / 60
        unfinished = F.when(F.col("status") == RUNNING, F.struct("run_id", F.abs(silence).alias("silent_minutes")))
        state = F.max_by("state", F.when(F.col("status") == SUCCEEDED, F.col("finished_at")))
        [(runs, text)] = self._lake.read(RUNS, "run").agg(F.collect_list(unfinished), state).collect()
        return sorted(runs, reverse=True), text

    def _enter(self, version: int | None, known: list[str]) -> None:
        """Of jobs that saw the same version of `runs`, Delta lets only one add its row."""
        once = {} if version is None or self._is_locked else {"txnAppId": "procrisk", "txnVersion": str(version + 1)}
        try:
            self._lake.write(RUNS, self._row({"status": RUNNING}), "append", once, {})
        except (PySparkException, Py4JError) as error:
            if not _LOST_A_RACE.search(str(error)):
                raise
        if not self._is_locked:
            if {run.run_id for run in self._survey()[0]} != {self._lake.run_id, *known}:
                raise ProcriskError(
                    f"Another job has just started on {self._lake.location.name}. This one changed nothing."
                )
            self._signs.start()
        self.is_open = True

    def _finish(self, outcome: Mapping[str, object]) -> None:
        self.close()
        row = self._row({**outcome, "finished_at": _now()})
        self._lake.write(RUNS, row, "overwrite", {"replaceWhere": _is_run(self._lake.run_id)}, {})

    def _row(self, values: Mapping[str, object]) -> DataFrame:
        return literal_rows(self._lake.spark, [{**self._opening, "seen_at": _now(), **values}], RUNS.ddl)

    def _undo(self, tables: Iterable[Table], run_id: str) -> None:
        together(*(partial(self._lake.undo, table, run_id) for table in tables))

    def _update(self, run_id: str, change: str) -> None:
        self._lake.spark.sql(
            f"UPDATE {self._runs} SET {change} WHERE {_is_run(run_id)} AND status = '{RUNNING}'"
        ).collect()

    def _give_signs_of_life(self) -> None:
        while not self._ended.wait(SECONDS_BETWEEN_SIGNS):
            # One missed sign does no harm.
            with suppress(PySparkException, Py4JError):
                self._update(self._lake.run_id, "seen_at = current_timestamp()")


def _is_run(run_id: str) -> str:
    """An id from the table stays text, whatever it holds."""
    return f"run_id = CAST(X'{run_id.encode().hex()}' AS STRING)"


def _now() -> str:
    return datetime.now(UTC).isoformat()
