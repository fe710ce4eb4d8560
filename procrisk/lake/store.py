"""The one way to read and write a table."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from procrisk.errors import ProcriskError
from procrisk.lake.location import Location
from procrisk.lake.tables.schema import Table
from procrisk.lake.versions import Commit, Versions
from procrisk.spark.literals import literal_rows
from procrisk.spark.session import spark_message

FORMAT_VERSION = 3
# Facts about a table ride in its first column's metadata, because that commits together with the rows.
# Table properties would take a second commit, or a REPLACE that gives the table a new id.
FACTS = "procrisk"
# The one fact of a table that stands for none. Spark cannot delete a table at a path.
_VACANT = "vacant"
_PROPERTIES = {
    # Databricks would turn deletion vectors on, and with them a protocol that many readers lack.
    "delta.enableDeletionVectors": "false",
    # Files are not sorted by any later column, so its minimum and maximum would let no query skip one.
    "delta.dataSkippingNumIndexedCols": "2",
}
_NO_TABLE = re.compile("PATH_NOT_FOUND|DELTA_(PATH_DOES_NOT_EXIST|MISSING_DELTA_TABLE|TABLE_NOT_FOUND|SCHEMA_NOT_SET)")


class Lake:
    def __init__(self, spark: SparkSession, location: Location, run_id: str = "") -> None:
        """Every commit carries the `run_id`, so that a run can be undone."""
        self.spark = spark
        self.location = location
        self.run_id = run_id
        self.commits: dict[str, Commit] = {}
        self.touched: dict[str, Table] = {}
        self.before_write: Callable[[], None] = lambda: None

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
        found = self._open(name)
        return None if found is None or _is_vacant(found) else found

    def versions(self, name: str) -> Versions:
        return Versions(self.spark, self.location.sql_name(name))

    def pinned(self, table: Table) -> DataFrame | None:
        """The table as it is now, even after this job has replaced it."""
        versions = self.versions(table.name)
        return None if self.find(table.name) is None else versions.as_of(versions.renewed())

    def without_runs(self, name: str, run_ids: Collection[str]) -> DataFrame | None:
        """The table as it was before those runs wrote to it, unless they created it."""
        found = self.find(name)
        before = self.versions(name).before(run_ids) if found is not None and run_ids else None
        return self.versions(name).as_of(before.version) if before and before.version >= 0 else found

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
        facts = _facts_of(found)
        if facts is None:
            raise ProcriskError(
                f"{self.location.name} has a table {table.name} that procrisk did not write, and will not "
                "overwrite. Choose another lake."
            )
        if facts["format"] > FORMAT_VERSION:
            raise ProcriskError(f"{self.location.name} was written by a newer procrisk. Upgrade to use it.")
        if facts["format"] < FORMAT_VERSION:
            raise ProcriskError(
                f"{self.location.name} was written before procrisk's first release. Read its files into a new lake."
            )
        return facts

    def replace(self, table: Table, rows: DataFrame, /, **facts: object) -> None:
        """Replace all of a table's rows in one commit."""
        self._change(table, rows, "overwrite", {"overwriteSchema": "true"}, facts)

    def replace_years(self, table: Table, rows: DataFrame, years: Collection[int] | None, /, **facts: object) -> None:
        """Replace the rows of those years, or with None all rows and the facts too."""
        if years is None:
            self.replace(table, rows, **facts)
        elif years:
            condition = f"year IN ({', '.join(str(int(year)) for year in sorted(years))})"
            self._change(table, rows.where(condition), "overwrite", {"replaceWhere": condition}, facts)

    def append(self, table: Table, rows: DataFrame) -> None:
        found = self._open(table.name)
        if self.location.is_schema if found is None else _is_vacant(found):
            self.replace(table, rows)
        else:
            self._change(table, rows, "append", {}, {})

    def undo(self, table: Table, run_id: str) -> None:
        """Take back what a run wrote to a table. Doing so twice is harmless."""
        versions = self.versions(table.name)
        if self._open(table.name) is None or (before := versions.before([run_id])) is None:
            return
        if before.version < 0:
            self._vacate(table, run_id)
        else:
            versions.restore(before)

    def write(
        self, table: Table, rows: DataFrame, mode: str, options: Mapping[str, str], facts: Mapping[str, object]
    ) -> None:
        """One commit, outside any run: it is neither counted nor undone."""
        metadata = column_metadata(table, facts)
        shaped = rows.select(
            [
                F.col(name).cast(column.type).alias(name, metadata=metadata[name])
                for name, column in table.columns.items()
            ]
        )
        if self.location.is_schema:
            self._write_to_catalog(table, shaped, mode, options)
        else:
            writer = shaped.write.format("delta").mode(mode).options(**options, **_PROPERTIES)
            writer.partitionBy(*table.partition_by).save(self.location.path(table.name))

    def _write_to_catalog(self, table: Table, rows: DataFrame, mode: str, options: Mapping[str, str]) -> None:
        """Not with `saveAsTable`: called from a thread on Spark 3.5, that drops the table and its history first."""
        passed_on = {key: value for key, value in options.items() if key not in ("replaceWhere", "overwriteSchema")}
        writer = rows.writeTo(self.location.sql_name(table.name)).options(**passed_on)
        if "replaceWhere" in options:
            writer.overwrite(F.expr(options["replaceWhere"]))
        elif mode == "append" and self._open(table.name) is not None:
            writer.append()
        else:
            writer = writer.using("delta")
            for key, value in _PROPERTIES.items():
                writer = writer.tableProperty(key, value)
            if table.partition_by:
                writer = writer.partitionedBy(*map(F.col, table.partition_by))
            (writer.create if mode == "append" else writer.createOrReplace)()

    def _change(
        self, table: Table, rows: DataFrame, mode: str, options: Mapping[str, str], facts: Mapping[str, object]
    ) -> None:
        self.before_write()
        self.touched[table.name] = table
        if self._open(table.name) is not None:
            self.versions(table.name).renewed()
        elif self.location.is_schema:
            # A catalog will not create a table over the files of a killed attempt, so the table comes first.
            self._vacate(table, self.run_id)
        self.write(table, rows, mode, {**options, "userMetadata": self.run_id}, facts)
        self.commits[table.name] = self.versions(table.name).last()

    def _vacate(self, table: Table, run_id: str) -> None:
        options = {"overwriteSchema": "true", "userMetadata": run_id}
        self.write(table, literal_rows(self.spark, [], table.ddl), "overwrite", options, {_VACANT: True})

    def _open(self, name: str) -> DataFrame | None:
        if self.location.is_schema:
            qualified = self.location.sql_name(name)
            return self.spark.table(qualified) if self.spark.catalog.tableExists(qualified) else None
        return delta_table(self.spark, self.location.path(name))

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


def column_metadata(table: Table, facts: Mapping[str, object]) -> dict[str, dict[str, str]]:
    metadata = {name: {"comment": column.comment} for name, column in table.columns.items()}
    metadata[next(iter(metadata))][FACTS] = json.dumps({"format": FORMAT_VERSION, **facts})
    return metadata


def _facts_of(table: DataFrame) -> dict[str, Any] | None:
    return next((json.loads(field.metadata[FACTS]) for field in table.schema if FACTS in field.metadata), None)


def _is_vacant(table: DataFrame) -> bool:
    return _VACANT in (_facts_of(table) or {})


def delta_table(spark: SparkSession, path: str) -> DataFrame | None:
    """The Delta table at a path, or None if there is none."""
    try:
        table = spark.read.format("delta").load(path)
        # Spark Connect looks only when the schema is asked for.
        return table if table.columns else None
    except AnalysisException as error:
        if _NO_TABLE.search(str(error)):
            return None
        raise
