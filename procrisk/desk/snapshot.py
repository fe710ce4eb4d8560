"""The lake as its last complete job left it, held in DuckDB so that a page takes milliseconds."""

import json
import logging
import re
import tempfile
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from procrisk.errors import NoSuchTableError, ProcriskError
from procrisk.explanation.source import Row, Source
from procrisk.lake.location import Location
from procrisk.lake.query import ended_runs, finished_tables, new_database, table_names
from procrisk.lake.store import FACTS, FORMAT_VERSION
from procrisk.lake.tables import TABLES
from procrisk.lake.tables.schema import Table
from procrisk.reading.simulated import is_simulated
from procrisk.red_flags.catalogue import BITS, DEBARRED
from procrisk.reports.wording import SIMULATED
from procrisk.settings import Settings

log = logging.getLogger(__name__)
_COPIED = (
    *("supplier_scores", "buyer_scores", "supplier_aliases", "flag_summary"),
    *("award_scores", "award_watchlist", "award_exclusions", "award_sources", "award_rejected_rows"),
    *("unit_scores", "unit_agencies", "project_profiles", "project_assignments", "case_profiles"),
    *("metrics", "runs", "drift", "data_quality", "sources"),
)
# A page needs one row of these, and seldom.
_LEFT_IN_DELTA = ("supplier_features", "award_features")
_OF_SUPPLIERS = ("sanction_matches", "near_misses")
_JOINED = (*_OF_SUPPLIERS, "contracts", "contract_scores", "contract_flags", "red_flags")
# An ingest may have given a supplier another id since it was scored.
_SCORED_AS = """
    CREATE TABLE scored_as AS
    WITH scored AS (
        SELECT s.supplier_id, coalesce(a.supplier_id, s.supplier_id) AS now
        FROM supplier_scores s LEFT JOIN supplier_aliases a ON a.alias = s.supplier_id)
    SELECT now AS alias, supplier_id FROM scored
    UNION SELECT alias, scored.supplier_id FROM supplier_aliases a JOIN scored ON a.supplier_id = scored.now
"""
_UNDER_SCORED_IDS = """
    CREATE TABLE {0} AS SELECT m.* REPLACE (coalesce(s.supplier_id, m.supplier_id) AS supplier_id)
    FROM delta_{0} m LEFT JOIN scored_as s ON s.alias = m.supplier_id
"""
# And it may have withdrawn the match on which R046 was raised.
_CONTRACT_SCORES = f"""
    CREATE TABLE contract_scores AS
    SELECT s.*, c.title, c.contract_code, c.procedure_id, c.start_date, c.end_date, c.amount, c.currency, c.parts,
           c.procedure_type, c.purchasing_unit, c.url, c.ocid, c.supplier_tax_key, c.supplier_name_key, c.buyer_key,
           c.published_supplier_id,
           coalesce(f.raised_bits, 0) & {BITS[DEBARRED]} > 0 AND b.supplier_id IS NOT NULL AS during_debarment,
           coalesce(f.raised_bits, 0) & if(during_debarment, -1, {~BITS[DEBARRED]}) AS raised_bits,
           coalesce(f.judged_bits, 0) AS judged_bits,
           coalesce(s.probability, s.risk_score) * s.spending AS at_risk
    FROM delta_contract_scores s LEFT JOIN delta_contracts c USING (contract_id)
         LEFT JOIN delta_contract_flags f USING (contract_id)
         LEFT JOIN (SELECT DISTINCT supplier_id FROM sanction_matches WHERE kind = 'debarment') b
                ON b.supplier_id = s.supplier_id
"""
_RED_FLAGS = "CREATE TABLE red_flags AS SELECT * FROM delta_red_flags WHERE status = 'raised'"
_SECONDS_BETWEEN_LOOKS = 2.0


def local_lake(settings: Settings) -> Path:
    location = Location.of(settings)
    if location.folder is None:
        raise ProcriskError(f"The desk reads a lake on this machine, and {location.name} is none. Copy it here.")
    if not location.folder.is_dir():
        raise ProcriskError(f"{location.name}: no such folder. Fill it with `procrisk run` or `procrisk demo`.")
    return location.folder


class Snapshot(Source):
    """A table that no job has written is empty."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.lake = local_lake(settings)
        self.runs = ended_runs(self.lake)
        wanted = [name for name in table_names(self.lake) if name in (*_COPIED, *_LEFT_IN_DELTA, *_JOINED)]
        found = finished_tables(self.lake, wanted)
        self.facts = {name: _facts_of(name, table.schema().fields[0].metadata) for name, table in found.items()}
        self._delta = {name: table.to_pyarrow_dataset() for name, table in found.items()}
        self._spill = tempfile.TemporaryDirectory(prefix="procrisk-")
        self._database = new_database(temp_directory=self._spill.name, preserve_insertion_order=False)
        self._load()

    def table(self, query: str, *values: Any) -> pa.Table:
        with self._database.cursor() as cursor:
            for name in _LEFT_IN_DELTA:
                if name in query and name in self._delta:
                    cursor.register(name, self._delta[name])
            try:
                return cursor.sql(query, params=values).to_arrow_table()
            except duckdb.CatalogException as error:
                raise NoSuchTableError(str(error)) from None

    def value(self, query: str, *values: Any) -> Any:
        return next(iter((self.first_row(query, *values) or {}).values()), None)

    def remarks_on(self, table: str) -> list[str]:
        """That the table's rows are simulated, if they are."""
        if table == "award_scores":
            files = [
                row["source_file"]
                for row in self.rows("SELECT source_file FROM award_sources WHERE removed_by IS NULL")
            ]
        else:
            files = (
                self.value(f"SELECT flatten(list(input_files)) FROM runs WHERE run_id IN (SELECT run_id FROM {table})")
                or []
            )
        return [SIMULATED] * any(map(is_simulated, files))

    @cached_property
    def has_lists(self) -> bool:
        return bool(self.value("SELECT count(*) FROM sources WHERE input = 'sanctions' AND removed_by IS NULL"))

    @cached_property
    def scoring_run(self) -> Row:
        return self.first_row("SELECT * FROM runs WHERE run_id IN (SELECT run_id FROM buyer_scores)") or {}

    @cached_property
    def learned_from_verdicts(self) -> bool:
        query = "SELECT settings FROM runs WHERE model_uri = ? ORDER BY run_id LIMIT 1"
        return bool(json.loads(self.value(query, self.scoring_run.get("model_uri")) or "{}").get("use_verdicts"))

    @cached_property
    def currency(self) -> str:
        return str(self.facts.get("contracts", {}).get("currency") or "")

    def _load(self) -> None:
        database = self._database
        for table in TABLES:
            if table.name in (*_COPIED, *_JOINED):
                database.register(
                    f"delta_{table.name}",
                    self._delta[table.name] if table.name in self._delta else _empty(database, table),
                )
            if table.name in _COPIED:
                database.execute(f"CREATE TABLE {table.name} AS FROM delta_{table.name}")
        for statement in (_SCORED_AS, *map(_UNDER_SCORED_IDS.format, _OF_SUPPLIERS), _CONTRACT_SCORES, _RED_FLAGS):
            database.execute(statement)


class Watcher:
    """Keeps a snapshot current. The old one answers until the new one is ready."""

    def __init__(self, settings: Settings, prepare: Callable[[Snapshot], None]) -> None:
        self._settings, self._prepare, self._stopped = settings, prepare, threading.Event()
        self.snapshot = self._taken()
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _taken(self) -> Snapshot:
        self._prepare(snapshot := Snapshot(self._settings))
        return snapshot

    def _watch(self) -> None:
        while not self._stopped.wait(_SECONDS_BETWEEN_LOOKS):
            try:
                if ended_runs(self.snapshot.lake) != self.snapshot.runs:
                    self.snapshot = self._taken()
            # Whatever is wrong with the lake, auditors keep the pages that they had.
            except Exception as error:
                log.warning("The lake could not be read again: %s", error)


def _facts_of(name: str, metadata: dict[str, Any]) -> dict[str, Any]:
    facts: dict[str, Any] = json.loads(metadata.get(FACTS, "{}"))
    if facts.get("format") != FORMAT_VERSION:
        raise ProcriskError(f"The table {name} was not written by this version of procrisk.")
    return facts


def _empty(database: duckdb.DuckDBPyConnection, table: Table) -> pa.Table:
    types = (
        re.sub(r"array<(.+)>", r"\1[]", column.type).replace("<", "(").replace(">", ")")
        for column in table.columns.values()
    )
    columns = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in zip(table.columns, types, strict=True))
    return database.sql(f"SELECT {columns} LIMIT 0").to_arrow_table()
