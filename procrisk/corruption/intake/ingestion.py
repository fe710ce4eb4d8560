"""The ingest step. Everything is read, resolved and matched before the first write."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial, reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.intake.contract_rows import contract_reader
from procrisk.corruption.intake.contracts import late_rejections, with_buyer_id, with_contract_id
from procrisk.corruption.intake.correction_rows import correction_reader
from procrisk.corruption.intake.money import choose_currency, with_spending
from procrisk.corruption.intake.parties import (
    corrections_in,
    note_idle_corrections,
    refuse_unread_corrections,
    resolve,
    stored_corrections,
)
from procrisk.corruption.intake.sanction_rows import sanction_reader
from procrisk.corruption.simulation.files import is_simulated
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, stage, together
from procrisk.lake.tables.inputs import (
    CONTRACTS,
    CORRECTIONS,
    NEAR_MISSES,
    REJECTED_ROWS,
    SANCTION_MATCHES,
    SANCTIONS,
    SUPPLIER_ALIASES,
)
from procrisk.lake.tables.schema import Table
from procrisk.parties.corrections import Correction
from procrisk.parties.identity import spellings_in, with_supplier_id
from procrisk.parties.labels import find_on_lists, split_findings
from procrisk.reading.distributed import read_records


@dataclass
class Intake:
    """What an ingest will write. A table that is not here stays as it is."""

    tables: dict[str, tuple[Table, DataFrame]] = field(default_factory=dict)
    rejected: dict[str, DataFrame] = field(default_factory=dict)
    contract_facts: dict[str, object] = field(default_factory=dict)
    resolved: DataFrame | None = None
    findings: DataFrame | None = None

    def add(self, table: Table, rows: DataFrame) -> None:
        self.tables[table.name] = table, rows


def prepare(job: Job) -> Intake:
    """Read the inputs that the settings name, and match them with each other or with what the lake holds."""
    settings, intake = job.settings, Intake()
    with stage("Reading"):
        corrections = _read_corrections(job, intake) if settings.corrections else stored_corrections(job)
        contracts, sanctions = together(
            lambda: _read_contracts(job, intake, corrections) if settings.contracts else None,
            lambda: _read_sanctions(job, intake) if settings.sanctions else job.lake.find(SANCTIONS.name),
        )
    with stage("Resolving suppliers and matching them to the lists"):
        if contracts is not None:
            intake.resolved, aliases = resolve(job, contracts, corrections, job.lake.pinned(SUPPLIER_ALIASES))
            intake.add(CONTRACTS, with_supplier_id(contracts, intake.resolved))
            intake.add(SUPPLIER_ALIASES, aliases)
        elif (stored := job.lake.find(CONTRACTS.name)) is not None:
            intake.resolved = spellings_in(stored, "supplier_id")
        if intake.resolved is not None and sanctions is not None:
            intake.findings = job.keep(find_on_lists(intake.resolved, sanctions, corrections))
            intake.findings.count()
            note_idle_corrections(job, corrections, intake.resolved, sanctions)
            for table, rows in zip((SANCTION_MATCHES, NEAR_MISSES), split_findings(intake.findings), strict=True):
                intake.add(table, rows)
    return intake


def write(job: Job, intake: Intake) -> None:
    with stage("Writing contracts and lists"):
        rejected = [rows.withColumn("input", F.lit(name)) for name, rows in intake.rejected.items()]
        inputs = ", ".join(f"'{name}'" for name in intake.rejected)
        facts = {CONTRACTS.name: intake.contract_facts}
        together(
            *(
                partial(job.lake.replace, table, rows, run_id=job.run_id, **facts.get(name, {}))
                for name, (table, rows) in intake.tables.items()
            ),
            partial(
                job.lake.replace_where, REJECTED_ROWS, reduce(DataFrame.unionByName, rejected), f"input IN ({inputs})"
            ),
        )


def differs_from_lake(job: Job, intake: Intake) -> bool:
    """Whether writing the intake would change more than the names of source files."""

    def fingerprint(table: Table, rows: DataFrame) -> object:
        values = [F.col(name).cast(column.type) for name, column in table.columns.items() if name != "source_file"]
        return rows.agg(F.sum(F.xxhash64(*values).cast("decimal(38,0)"))).collect()[0][0]

    return any(
        (stored := job.lake.find(name)) is None or fingerprint(table, stored) != fingerprint(table, rows)
        for name, (table, rows) in intake.tables.items()
        if table in (CONTRACTS, SANCTIONS, CORRECTIONS)
    )


def _read_corrections(job: Job, intake: Intake) -> list[Correction]:
    records = read_records(job, job.settings.corrections, correction_reader(job.settings), may_be_empty=True)
    refuse_unread_corrections(records)
    intake.add(CORRECTIONS, records.accepted)
    return corrections_in(records.accepted)


def _read_sanctions(job: Job, intake: Intake) -> DataFrame:
    records = read_records(job, job.settings.sanctions, sanction_reader(job.settings))
    # Unnamed lists count as one, so that a clearing in one file undoes a sanction in another.
    sanctions = records.accepted.fillna({"list": "plain"})
    intake.add(SANCTIONS, sanctions)
    intake.rejected[SANCTIONS.name] = records.rejected
    return sanctions


def _read_contracts(job: Job, intake: Intake, corrections: Sequence[Correction]) -> DataFrame:
    settings = job.settings
    records = read_records(job, settings.contracts, contract_reader(settings))
    earlier = job.lake.facts(CONTRACTS)
    currency = (
        (settings.currency and settings.currency.upper())
        or (None if earlier.get("simulated") else earlier.get("currency"))
        or choose_currency(map(tuple, records.accepted.groupBy("currency", "layout_currency").count().collect()))
    )
    rows = with_contract_id(with_spending(records.accepted, currency), job.keep)
    contracts = rows.where(F.col("reason").isNull())
    [(kept, with_unit, in_two_files)] = contracts.agg(
        F.count("*"), F.count("unit_key"), F.count_if("is_echo")
    ).collect()
    if not kept:
        raise ProcriskError(
            f"No contract can be converted into the lake's currency, {currency}. "
            "Set the one that they are in, as in --set currency=MXN."
        )
    by_unit = settings.buyer_level == "purchasing_unit"
    if by_unit and not with_unit:
        raise ProcriskError("buyer_level is purchasing_unit, but no contract names one. Set columns.purchasing_unit.")
    if in_two_files:
        job.notes.append(
            f"{in_two_files:,} contracts without an id repeat those of another file, and all were kept. "
            "If the files are snapshots of the same contracts, give only the newest."
        )
    intake.contract_facts = {"currency": currency, "simulated": any(map(is_simulated, records.names))}
    intake.rejected[CONTRACTS.name] = records.rejected.unionByName(late_rejections(rows))
    return with_buyer_id(contracts, by_unit, corrections)
