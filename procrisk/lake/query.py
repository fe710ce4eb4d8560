"""SQL over a lake's tables, by their bare names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from procrisk.errors import NoSuchTableError, ProcriskError
from procrisk.lake.location import Location
from procrisk.lake.tables.records import RUNNING, RUNS
from procrisk.settings import PathLike, Settings

if TYPE_CHECKING:
    import duckdb
    from deltalake import DeltaTable


def sql(
    query: str, *values: str, lake: PathLike | None = None, schema: str | None = None, settings: Settings | None = None
) -> pa.Table:
    """Run a query: in DuckDB, with no JVM, on a local lake, and in Spark on any other. Values fill each `?`.

    It sees the tables as the last complete job left them.
    """
    settings = (settings or Settings()).overridden(lake=lake, schema=schema)
    location = Location.of(settings)
    return (
        _in_duckdb(query, values, location.folder) if location.folder else _in_spark(query, values, location, settings)
    )


def _in_duckdb(query: str, values: Sequence[str], folder: Path) -> pa.Table:
    try:
        import duckdb
    except ImportError as error:
        raise ProcriskError(f'{error}. In procrisk\'s folder, run: pip install ".[local]"') from None
    if not (names := table_names(folder)):
        raise ProcriskError(f"{folder} holds no tables. Fill it with `procrisk run` or `procrisk demo`.")
    with new_database() as database:
        try:
            for name, table in finished_tables(
                folder, [n for n in names if n.lower() in _words(query)] or names
            ).items():
                database.register(name, table.to_pyarrow_dataset())
            result = database.sql(query, params=list(values) or None)
            return pa.table({}) if result is None else result.to_arrow_table()
        except duckdb.CatalogException as error:
            raise NoSuchTableError(f"{str(error).splitlines()[0]} The lake's tables are {', '.join(names)}.") from None
        except duckdb.Error as error:
            raise ProcriskError(str(error)) from None


def new_database(**options: str | bool) -> "duckdb.DuckDBPyConnection":
    import duckdb

    # It would otherwise download extensions unasked.
    database = duckdb.connect(config={"autoinstall_known_extensions": False, **options})
    # In Jupyter without widgets there is no bar, and it refuses even to turn one off.
    with suppress(duckdb.InvalidInputException):
        database.execute("SET enable_progress_bar = false")
    return database


def table_names(folder: Path) -> list[str]:
    return sorted(log.parent.name for log in folder.glob("*/_delta_log") if any(log.glob("*.json")))


def finished_tables(folder: Path, names: Sequence[str]) -> dict[str, "DeltaTable"]:
    """Those tables as the last complete job left them. One that a running job has created is not there yet."""
    from deltalake import DeltaTable

    while True:
        runs = _runs(folder)
        unfinished = [run_id for run_id, status in runs.items() if status == RUNNING]
        found = {name: table for name in names if (table := _without_runs(DeltaTable(folder / name), unfinished))}
        # A job that started or ended meanwhile would show in some tables only.
        if _runs(folder) == runs:
            return found


def ended_runs(folder: Path) -> set[str]:
    return {run_id for run_id, status in _runs(folder).items() if status != RUNNING}


def _runs(folder: Path) -> dict[str, str]:
    from deltalake import DeltaTable

    if not any((folder / RUNS.name).glob("_delta_log/*.json")):
        return {}
    runs = DeltaTable(folder / RUNS.name).to_pyarrow_dataset().to_table(columns=["run_id", "status"])
    return dict(zip(*runs.to_pydict().values(), strict=True))


def _without_runs(table: "DeltaTable", run_ids: Sequence[str]) -> "DeltaTable | None":
    commits = table.history() if run_ids else []
    first = min((commit["version"] for commit in commits if commit.get("userMetadata") in run_ids), default=None)
    if first:
        table.load_as_version(first - 1)
    return None if first == 0 else table


def _in_spark(query: str, values: Sequence[str], location: Location, settings: Settings) -> pa.Table:
    from pyspark.errors import PySparkException

    from procrisk.lake.store import Lake
    from procrisk.lake.tables import TABLES
    from procrisk.spark.session import get_session

    lake = Lake(get_session(settings), location)
    names = [word for word in _words(query) if word.endswith(tuple(table.name for table in TABLES))]
    try:
        runs = lake.find(RUNS.name)
        unfinished = [] if runs is None else [row.run_id for row in runs.where(runs.status == RUNNING).collect()]
        for name in names:
            if (table := lake.without_runs(name, unfinished)) is not None:
                table.createOrReplaceTempView(name)
        return pa.Table.from_pandas(lake.spark.sql(query, list(values) or None).toPandas(), preserve_index=False)
    except PySparkException as error:
        kind = NoSuchTableError if "TABLE_OR_VIEW_NOT_FOUND" in str(error) else ProcriskError
        raise kind(str(error).splitlines()[0]) from None
    finally:
        for name in names:
            lake.spark.catalog.dropTempView(name)


def _words(query: str) -> set[str]:
    return set(re.findall(r"\w+", query.lower()))
