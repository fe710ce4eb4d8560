"""The ingest step. Everything is read and checked before the first write."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.contract_rows import contract_reader
from procrisk.corruption.contracts import late_rejections, with_buyer_id, with_contract_id
from procrisk.corruption.money import choose_currency, with_spending
from procrisk.corruption.sanction_rows import sanction_reader
from procrisk.corruption.simulation import is_simulated
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job
from procrisk.lake.tables import CONTRACTS, REJECTED_ROWS, SANCTIONS, Table
from procrisk.parties.identity import with_supplier_id
from procrisk.reading.distributed import read_records


@dataclass(frozen=True)
class Intake:
    """One input, ready to be written."""

    table: Table
    rows: DataFrame
    rejected: DataFrame
    facts: dict[str, object]


def read_contracts(job: Job) -> Intake:
    settings = job.settings
    records = read_records(job, settings.contracts, contract_reader(settings))
    simulated = any(map(is_simulated, records.names))
    earlier = job.lake.facts(CONTRACTS)
    currency = (
        (settings.currency and settings.currency.upper())
        or (None if earlier.get("simulated") else earlier.get("currency"))
        or choose_currency(map(tuple, records.accepted.groupBy("currency", "layout_currency").count().collect()))
    )
    rows = job.keep(with_contract_id(with_spending(records.accepted, currency)))
    contracts = rows.where(F.col("reason").isNull())
    [found] = contracts.agg(F.count("*").alias("contracts"), F.count("unit_key").alias("with_unit")).collect()
    if not found.contracts:
        raise ProcriskError(
            f"No contract can be converted into the lake's currency, {currency}. "
            "Set the one that they are in, as in --set currency=MXN."
        )
    by_unit = settings.buyer_level == "purchasing_unit"
    if by_unit and not found.with_unit:
        raise ProcriskError("buyer_level is purchasing_unit, but no contract names one. Set columns.purchasing_unit.")
    facts: dict[str, object] = {"currency": currency, "simulated": simulated}
    identified = with_supplier_id(with_buyer_id(contracts, by_unit))
    return Intake(CONTRACTS, identified, records.rejected.unionByName(late_rejections(rows)), facts)


def read_sanctions(job: Job) -> Intake:
    records = read_records(job, job.settings.sanctions, sanction_reader(job.settings))
    # Unnamed lists count as one, so that a clearing in one file undoes a sanction in another.
    return Intake(SANCTIONS, records.accepted.fillna({"list": "plain"}), records.rejected, {})


def write_intakes(job: Job, intakes: Sequence[Intake]) -> None:
    """Replace each input's table and its rejected rows. An input that was not given stays as it is."""
    for intake in intakes:
        job.lake.replace(intake.table, intake.rows, run_id=job.run_id, **intake.facts)
    rejected = [intake.rejected.withColumn("input", F.lit(intake.table.name)) for intake in intakes]
    inputs = ", ".join(f"'{intake.table.name}'" for intake in intakes)
    job.lake.replace_where(REJECTED_ROWS, reduce(DataFrame.unionByName, rejected), f"input IN ({inputs})")
