"""A Delta table's commits, and going back to one."""

import time
from collections.abc import Collection, Mapping
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession

# Delta refuses to go back to a version whose commit is over a week old, however recently it was the latest.
_DAYS_UNTIL_RENEWED, _DAYS_SAFELY_IN_REACH = 1, 6
_DAYS_DELTA_KEEPS_ITS_LOG = 30
_SECONDS_A_DAY = 86_400


class Commit(NamedTuple):
    version: int
    rows: int = 0
    days_old: float = 0
    run_id: str | None = None


class Versions:
    def __init__(self, spark: SparkSession, sql_name: str) -> None:
        self._spark, self._name = spark, sql_name

    def last(self) -> Commit:
        return self._history("LIMIT 1")[0]

    def renewed(self) -> int:
        """The latest version, after an empty commit if it was getting too old to go back to."""
        last = self.last()
        if last.days_old < _DAYS_UNTIL_RENEWED:
            return last.version
        self._set({"procrisk.renewed_after": str(last.version)})
        return last.version + 1

    def before(self, run_ids: Collection[str]) -> Commit | None:
        """The commit before the first of those runs: version -1 if they made the table, None if they wrote nothing."""
        history = self._history()
        if (first := min((commit.version for commit in history if commit.run_id in run_ids), default=None)) is None:
            return None
        return next((commit for commit in history if commit.version == first - 1), Commit(first - 1))

    def as_of(self, version: int) -> DataFrame:
        return self._spark.sql(f"SELECT * FROM {self._name} VERSION AS OF {version}")

    def restore(self, commit: Commit) -> None:
        if commit.days_old > _DAYS_SAFELY_IN_REACH:
            # The restore puts the old retention back too.
            self.retain(round(commit.days_old) + 2)
        self._spark.sql(f"RESTORE TABLE {self._name} TO VERSION AS OF {commit.version}").collect()

    def retain(self, days: int) -> None:
        """Set how far back time travel reaches, and a vacuum does not."""
        retention = {"deletedFile": days, "log": max(days, _DAYS_DELTA_KEEPS_ITS_LOG)}
        self._set({f"delta.{of}RetentionDuration": f"interval {kept} days" for of, kept in retention.items()})

    def _history(self, limit: str = "") -> list[Commit]:
        return [
            Commit(
                row.version,
                int((row.operationMetrics or {}).get("numOutputRows", 0)),
                (time.time() - row.timestamp.timestamp()) / _SECONDS_A_DAY,
                row.userMetadata,
            )
            for row in self._spark.sql(f"DESCRIBE HISTORY {self._name} {limit}").collect()
        ]

    def _set(self, properties: Mapping[str, str]) -> None:
        pairs = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        self._spark.sql(f"ALTER TABLE {self._name} SET TBLPROPERTIES ({pairs})").collect()
