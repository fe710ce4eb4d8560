"""The one way to read and write a table."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from procrisk.errors import ProcriskError
from procrisk.lake.location import Location
from procrisk.lake.tables.schema import Table
from procrisk.spark.session import spark_message

FORMAT_VERSION = 1
# Facts about a table ride in its first column's metadata, because that commits together with the rows.
# Table properties would take a second commit, or a REPLACE that gives the table a new id.
_FACTS = "procrisk"


class Commit(NamedTuple):
    version: int
    rows: int


class Lake:
    def __init__(self, spark: SparkSession, location: Location) -> None:
        self.spark = spark
        self.location = location
        self.commits: dict[str, Commit] = {}

    def check_reachable(self) -> None:
        """Turn a store or catalog that Spark cannot use into one message, before any work."""
        try:
            if not self.location.is_schema:
                self.find("runs")
            else:
                self._create_schema()
        except (PySparkException, Py4JError) as error:
            raise ProcriskError(f"{self.location.name} cannot be used as a lake. {spark_message(error)}") from None

    def find(self, name: str) -> DataFrame | None:
        """The table of that name, if there is one."""
        if self.location.is_schema:
            qualified = self.location.sql_name(name)
            return self.spark.table(qualified) if self.spark.catalog.tableExists(qualified) else None
        return delta_table(self.spark, self.location.path(name))

    def pinned(self, table: Table) -> DataFrame | None:
        """The table as it is now, even after this job has replaced it."""
        if self.find(table.name) is None:
            return None
        name = self.location.sql_name(table.name)
        return self.spark.sql(f"SELECT * FROM {name} VERSION AS OF {self._last_commit(name).version}")

    def read(self, table: Table, filled_by: str) -> DataFrame:
        """A table that an earlier command must have written."""
        found = self.find(table.name)
        if found is None:
            raise ProcriskError(f"{self.location.name} has no table {table.name}. Run `procrisk {filled_by}` first.")
        return found

    def facts(self, table: Table) -> dict[str, Any]:
        """What was recorded with the table; nothing if it does not exist. Refuses a table that is not ours."""
        found = self.find(table.name)
        if found is None:
            self._refuse_foreign_folder(table)
            return {}
        recorded = next((field.metadata[_FACTS] for field in found.schema if _FACTS in field.metadata), None)
        if recorded is None:
            raise ProcriskError(
                f"{self.location.name} has a table {table.name} that procrisk did not write, and will not "
                "overwrite. Choose another lake."
            )
        facts: dict[str, Any] = json.loads(recorded)
        if facts["format"] > FORMAT_VERSION:
            raise ProcriskError(f"{self.location.name} was written by a newer procrisk. Upgrade to use it.")
        return facts

    def replace(self, table: Table, rows: DataFrame, /, **facts: object) -> None:
        """Replace all of a table's rows in one commit."""
        self._write(table, rows, "overwrite", {"overwriteSchema": "true"}, facts)

    def replace_where(self, table: Table, rows: DataFrame, condition: str) -> None:
        self._write(table, rows, "overwrite", {"replaceWhere": condition}, {})

    def append(self, table: Table, rows: DataFrame) -> None:
        self._write(table, rows, "append", {}, {})

    def _write(
        self, table: Table, rows: DataFrame, mode: str, options: Mapping[str, str], facts: Mapping[str, object]
    ) -> None:
        metadata = {name: {"comment": column.comment} for name, column in table.columns.items()}
        metadata[next(iter(metadata))][_FACTS] = json.dumps({"format": FORMAT_VERSION, **facts})
        shaped = rows.select(
            [
                F.col(name).cast(column.type).alias(name, metadata=metadata[name])
                for name, column in table.columns.items()
            ]
        )
        writer = shaped.write.format("delta").mode(mode).options(**options).partitionBy(*table.partition_by)
        # Databricks would turn deletion vectors on, and with them a protocol that many readers lack.
        writer = writer.option("delta.enableDeletionVectors", "false")
        # Files are not sorted by any later column, so its minimum and maximum would let no query skip one.
        writer = writer.option("delta.dataSkippingNumIndexedCols", "2")
        name = self.location.sql_name(table.name)
        if self.location.is_schema:
            writer.saveAsTable(name)
        else:
            writer.save(self.location.path(table.name))
        self.commits[table.name] = self._last_commit(name)

    def _last_commit(self, sql_name: str) -> Commit:
        [commit] = self.spark.sql(f"DESCRIBE HISTORY {sql_name} LIMIT 1").collect()
        return Commit(commit.version, int((commit.operationMetrics or {}).get("numOutputRows", 0)))

    def _create_schema(self) -> None:
        if not self.spark.catalog.databaseExists(self.location.sql_schema):
            self.spark.sql(f"CREATE SCHEMA IF NOT EXISTS {self.location.sql_schema}")

    def _refuse_foreign_folder(self, table: Table) -> None:
        """Delta would move in beside a user's files, and its VACUUM would later delete them."""
        if self.location.folder is None:
            return
        folder = self.location.folder / table.name
        if folder.exists() and not (folder / "_delta_log").is_dir() and (folder.is_file() or any(folder.iterdir())):
            raise ProcriskError(
                f"{folder} holds other files, and the table {table.name} goes there. Choose another lake."
            )


def delta_table(spark: SparkSession, path: str) -> DataFrame | None:
    """The Delta table at a path, or None if there is none."""
    try:
        table = spark.read.format("delta").load(path)
        # Spark Connect looks only when the schema is asked for.
        return table if table.columns else None
    except AnalysisException:
        return None
