"""SQL over a lake's tables, by their bare names."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from procrisk.errors import NoSuchTableError, ProcriskError
from procrisk.lake.location import Location
from procrisk.lake.tables.records import RUNNING, RUNS
from procrisk.settings import PathLike, Settings

if TYPE_CHECKING:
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


def first_row(query: str, value: str, settings: Settings) -> dict[str, Any] | None:
    """None also where no job has written the table."""
    try:
        return next(iter(sql(query, value, settings=settings).to_pylist()), None)
    except NoSuchTableError:
        return None


def _in_duckdb(query: str, values: Sequence[str], folder: Path) -> pa.Table:
    try:
        import duckdb
        from deltalake import DeltaTable
    except ImportError as error:
        raise ProcriskError(f'{error}. In procrisk\'s folder, run: pip install ".[local]"') from None
    tables = sorted(commit.parent.parent for commit in folder.glob("*/_delta_log/*.json"))
    names = list(dict.fromkeys(table.name for table in tables))
    if not names:
        raise ProcriskError(f"{folder} holds no tables. Fill it with `procrisk run` or `procrisk demo`.")
    # DuckDB would otherwise download extensions unasked.
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        try:
            database.execute("SET enable_progress_bar = false")
            unfinished = _unfinished(DeltaTable(folder / RUNS.name)) if RUNS.name in names else []
            for name in [name for name in names if name.lower() in _words(query)] or names:
                database.register(name, _without_runs(DeltaTable(folder / name), unfinished).to_pyarrow_dataset())
            result = database.sql(query, params=list(values) or None)
            return pa.table({}) if result is None else result.to_arrow_table()
        except duckdb.CatalogException as error:
            raise NoSuchTableError(f"{str(error).splitlines()[0]} The lake's tables are {', '.join(names)}.") from None
        except duckdb.Error as error:
            raise ProcriskError(str(error)) from None


def _unfinished(runs: "DeltaTable") -> list[str]:
    rows = runs.to_pyarrow_dataset().to_table(["run_id", "status"]).to_pylist()
    return [row["run_id"] for row in rows if row["status"] == RUNNING]


def _without_runs(table: "DeltaTable", run_ids: Sequence[str]) -> "DeltaTable":
    commits = table.history() if run_ids else []
    if first := min((commit["version"] for commit in commits if commit.get("userMetadata") in run_ids), default=0):
        table.load_as_version(first - 1)
    return table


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
