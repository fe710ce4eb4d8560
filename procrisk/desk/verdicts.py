"""Auditors' verdicts. They are no part of any job, so they can be recorded while one runs."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, Schema, write_deltalake
from deltalake.exceptions import DeltaError

from procrisk.desk.snapshot import Snapshot
from procrisk.errors import ProcriskError
from procrisk.explanation.source import Row
from procrisk.lake.store import FACTS, column_metadata
from procrisk.lake.tables.reviews import CONFIRMED, VERDICTS
from procrisk.reading.records import fields_of

CHOICES = {CONFIRMED: "Irregularity confirmed", "cleared": "Nothing found", "inconclusive": "Inconclusive"}
LONGEST_NOTE, LONGEST_NAME = 5_000, 100
_APPENDS_PER_COMPACTION = 20


def record(
    lake: Path, subject_type: str, subject_id: str, supplier_id: str, verdict: str, note: str, auditor: str
) -> None:
    if verdict not in CHOICES:
        raise ProcriskError("Choose a verdict.")
    if len(note) > LONGEST_NOTE or len(auditor) > LONGEST_NAME:
        raise ProcriskError(f"A note may have {LONGEST_NOTE:,} characters, and a name {LONGEST_NAME}.")
    values = (subject_type, subject_id, supplier_id, verdict, note, auditor, datetime.now(UTC))
    try:
        table = _opened(lake) or _created(lake)
        write_deltalake(table, pa.table([[value] for value in values], schema=fields_of(VERDICTS)), mode="append")
    except (OSError, DeltaError) as error:
        raise ProcriskError(f"The verdict could not be stored: {error}") from None
    # Each append is a file, and every page reads them all. If another writer is in the way, a later turn does it.
    if table.version() % _APPENDS_PER_COMPACTION == 0:
        with suppress(OSError, DeltaError):
            table.optimize.compact()


def recorded(snapshot: Snapshot) -> list[Row]:
    """The latest first, under the ids that their suppliers have in the scores."""
    if not (table := _opened(snapshot.lake)):
        return []
    rows = table.to_pyarrow_dataset().to_table().sort_by([("recorded_at", "descending")]).to_pylist()
    query = """
        SELECT 'supplier' AS kind, alias AS id, supplier_id FROM scored_as WHERE alias IN (SELECT unnest($1::text[]))
        UNION ALL SELECT 'contract', contract_id, supplier_id FROM contract_scores
        WHERE contract_id IN (SELECT unnest($1::text[]))
    """
    found = snapshot.rows(query, [row["subject_id"] for row in rows])
    now = {(each["kind"], each["id"]): each["supplier_id"] for each in found}
    for row in rows:
        row["supplier_id"] = now.get((row["subject_type"], row["subject_id"]), row["supplier_id"])
        if row["subject_type"] == "supplier":
            row["subject_id"] = row["supplier_id"]
    return list(rows)


def _opened(lake: Path) -> DeltaTable | None:
    if not any((lake / VERDICTS.name).glob("_delta_log/*.json")):
        return None
    table = DeltaTable(lake / VERDICTS.name)
    if FACTS not in table.schema().fields[0].metadata:
        raise ProcriskError(f"{lake} has a table {VERDICTS.name} that procrisk did not write.")
    return table


def _created(lake: Path) -> DeltaTable:
    folder = lake / VERDICTS.name
    if folder.exists() and any(each.name != "_delta_log" for each in folder.iterdir()):
        raise ProcriskError(f"{folder} holds other files, and the table {VERDICTS.name} goes there.")
    fields = [
        {"name": name, "type": VERDICTS.columns[name].type, "nullable": True, "metadata": metadata}
        for name, metadata in column_metadata(VERDICTS, {}).items()
    ]
    return DeltaTable.create(folder, Schema.from_json(json.dumps({"type": "struct", "fields": fields})), mode="ignore")
