"""From all the lake's releases to `procedures`, `bids`, and rows like those of any file of contracts."""

from collections.abc import Iterable, Iterator
from itertools import batched, groupby
from operator import itemgetter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from procrisk.corruption.intake.contract_rows import FIELDS, convert_contracts
from procrisk.corruption.intake.ocds.processes import process_row
from procrisk.corruption.intake.ocds.releases import merged
from procrisk.lake.job import Job
from procrisk.lake.tables.flags import BIDS, PROCEDURES
from procrisk.reading.grid import grid_from_arrow
from procrisk.reading.layout import load_layouts
from procrisk.reading.records import fields_of
from procrisk.reading.sheet import Sheet
from procrisk.settings import Settings
from procrisk.spark.plans import slow_tasks
from procrisk.spark.workers import without_cycle_collection

_CONTRACT = pa.struct(
    [
        *(
            (name, pa.string())
            for name in ("contract_id", "buyer_id", "buyer", "supplier_id", "supplier", "supplier_tax_id")
        ),
        *(
            (name, pa.string())
            for name in ("procedure_id", "procedure_type", "contract_type", "currency", "title", "category")
        ),
        *((name, pa.string()) for name in ("purchasing_unit", "purchasing_unit_id", "reason")),
        *(
            ("year", pa.int32()),
            ("parts", pa.int32()),
            ("awarded_on", pa.date32()),
            ("start_date", pa.date32()),
            ("end_date", pa.date32()),
            ("amount", pa.float64()),
        ),
    ]
)
_PROCESS = pa.schema(
    [
        ("source_file", pa.string()),
        ("outcome", pa.string()),
        *fields_of(PROCEDURES),
        ("bids", pa.list_(pa.struct([field for field in fields_of(BIDS) if field.name != "ocid"]))),
        ("contracts", pa.list_(_CONTRACT)),
    ]
)
_READ = pa.schema([("source_file", pa.string()), ("reason", pa.string()), *FIELDS])
_PROCESSES_AT_ONCE = 2_000


class Processes(NamedTuple):
    procedures: DataFrame
    bids: DataFrame
    contracts: DataFrame
    left_out: DataFrame


def processes_in(job: Job, releases: DataFrame) -> Processes:
    ordered = releases.repartition(slow_tasks(job.spark), "ocid").sortWithinPartitions("ocid")
    processes = job.keep(
        ordered.select("ocid", "release", "source_file").mapInArrow(_merge, from_arrow_schema(_PROCESS))
    )
    deals = processes.select("source_file", F.inline("contracts"))
    read = job.keep(deals.mapInArrow(_read_as_contracts, from_arrow_schema(_READ)))
    shown = ("contract_code", "buyer_name", "supplier_name", "amount", "currency", "start_date")
    return Processes(
        procedures=processes.drop("bids", "contracts"),
        bids=processes.select("ocid", F.inline("bids")),
        contracts=read.where(F.col("reason").isNull()).drop("reason"),
        left_out=read.where(F.col("reason").isNotNull()).select(
            "source_file", "reason", F.to_json(F.struct(*shown)).alias("raw")
        ),
    )


def _merge(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A process's releases are adjacent, but may span batches."""
    releases = (row for batch in batches for row in zip(*(column.to_pylist() for column in batch.columns), strict=True))
    rows = (_row(ocid, [release[1:] for release in own]) for ocid, own in groupby(releases, key=itemgetter(0)))
    with without_cycle_collection():
        for some in batched(rows, _PROCESSES_AT_ONCE):
            yield pa.RecordBatch.from_struct_array(pa.array(some, pa.struct(_PROCESS)))


def _row(ocid: str, releases: list[tuple[str, str]]) -> dict[str, object]:
    process, file = merged(releases)
    return process_row(process | {"ocid": ocid}) | {"source_file": file}


def _read_as_contracts(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    plain = [layout for layout in load_layouts("contracts") if layout.name == "plain"]
    for batch in batches:
        sheet = Sheet(grid_from_arrow(pa.Table.from_batches([batch]), plain), Settings())
        sheet.reasons = pc.coalesce(batch["reason"], sheet.reasons)
        columns = {**convert_contracts(sheet), "ocid": batch["procedure_id"], "parts": batch["parts"]}
        yield pa.RecordBatch.from_pydict(
            {"source_file": batch["source_file"], "reason": sheet.reasons, **columns}, _READ
        )
