"""Holding rows that a job uses more than once."""

import itertools

from pyspark.sql import DataFrame, SparkSession

from procrisk.lake.location import Location
from procrisk.spark.plans import try_to_cache

_SCRATCH = "procrisk_scratch_"


class Keeper:
    """Spark's cache or, where a session refuses that, scratch tables in the schema."""

    def __init__(self, spark: SparkSession, location: Location, run_id: str, purpose: str = "") -> None:
        self._spark, self._location = spark, location
        self._cached: list[DataFrame] = []
        self._tables: list[str] = []
        self._prefix = _SCRATCH + run_id[-8:]
        self._purpose = purpose
        self._numbers = itertools.count()

    def keep(self, rows: DataFrame) -> DataFrame:
        if not try_to_cache(rows):
            return self._in_table(rows) if self._location.is_schema else rows
        self._cached.append(rows)
        return rows

    def release(self) -> None:
        # The latest first, or Spark would plan anew the ones that are built on the earlier.
        while self._cached:
            self._cached.pop().unpersist()
        while self._tables:
            self._spark.sql(f"DROP TABLE IF EXISTS {self._tables.pop()}").collect()

    def _in_table(self, rows: DataFrame) -> DataFrame:
        if not (number := next(self._numbers)):
            self._drop_those_of_killed_jobs()
        name = self._location.sql_name(f"{self._prefix}_{self._purpose}{number}")
        self._tables.append(name)
        rows.write.format("delta").saveAsTable(name)
        return self._spark.table(name)

    def _drop_those_of_killed_jobs(self) -> None:
        for row in self._spark.sql(f"SHOW TABLES IN {self._location.sql_schema} LIKE '{_SCRATCH}*'").collect():
            if not row.tableName.startswith(self._prefix):
                self._spark.sql(f"DROP TABLE IF EXISTS {self._location.sql_name(row.tableName)}").collect()
