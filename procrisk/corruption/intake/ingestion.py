"""The ingest step. Everything is read, resolved and matched before the first write.

Only new and changed files are read. Ids, repeats and matches are then decided again over all the lake's rows, so the
result is that of reading everything, and only the years that it changes are written.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.intake import derivation
from procrisk.corruption.intake.contract_rows import contract_reader
from procrisk.corruption.intake.contracts import rows_as_read, set_aside
from procrisk.corruption.intake.ocds.tables import Processes, processes_in
from procrisk.corruption.intake.parties import (
    corrections_in,
    note_idle_corrections,
    read_corrections,
    resolve,
    stored_corrections,
)
from procrisk.corruption.intake.plausibility import quality_summary
from procrisk.corruption.intake.sanction_rows import sanction_reader
from procrisk.errors import ProcriskError
from procrisk.lake.freshness import changed_years
from procrisk.lake.job import Job, stage
from procrisk.lake.tables.flags import BIDS, PROCEDURES, RELEASES
from procrisk.lake.tables.inputs import (
    CONTRACTS,
    CORRECTIONS,
    DATA_QUALITY,
    NEAR_MISSES,
    REJECTED_ROWS,
    SANCTION_MATCHES,
    SANCTIONS,
    SOURCES,
    SUPPLIER_ALIASES,
)
from procrisk.lake.tables.schema import Table
from procrisk.parties.corrections import Correction
from procrisk.parties.identity import spellings_in, with_supplier_id
from procrisk.parties.labels import find_on_lists, split_findings
from procrisk.reading import losses
from procrisk.reading.changes import Source
from procrisk.reading.inputs import Input, known_sources, read_input, refuse_idle_patterns, united
from procrisk.reading.simulated import is_simulated
from procrisk.spark.literals import literal_rows
from procrisk.spark.plans import together

DEMO, AWARDS = "demo", "awards"
# A correction may change a contract's amount, dates or id, but seldom its parties.
_CONTRACT_KEY = "xxhash64(buyer_key, supplier_name_key, year)"
_ENTRY_KEY = "xxhash64(list, coalesce(name_key, tax_key))"


@dataclass
class Intake:
    """What an ingest will write. A table that is not here stays as it is."""

    tables: list[tuple[Table, DataFrame]] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    contracts: DataFrame | None = None
    contract_facts: dict[str, Any] = field(default_factory=dict)
    resolved: DataFrame | None = None
    findings: DataFrame | None = None

    def __bool__(self) -> bool:
        return bool(self.tables)


def prepare(job: Job) -> Intake:
    """Read what is new in the inputs that the settings name, and match it with what the lake holds."""
    ingest = _Ingest(job)
    with stage("Reading"):
        rows = ingest.read()
    if ingest.intake:
        with stage("Resolving suppliers and matching them to the lists"):
            ingest.match(rows)
    return ingest.intake


def write(job: Job, intake: Intake) -> None:
    if not intake:
        return
    with stage("Writing contracts and lists"):
        lake = job.lake
        writes = [partial(lake.replace, table, rows, run_id=job.run_id) for table, rows in intake.tables]
        together(partial(_write_contracts, job, intake), *writes)
        job.release()
        lake.replace(DATA_QUALITY, quality_summary(lake.read(REJECTED_ROWS, "ingest"), lake.find(CONTRACTS.name)))


def _write_contracts(job: Job, intake: Intake) -> None:
    if intake.contracts is not None:
        facts, before = intake.contract_facts, job.state.get(CONTRACTS.name)
        now = job.state[CONTRACTS.name] = derivation.year_checksums(intake.contracts, intake.sources, facts)
        is_same_lake = facts.items() <= job.lake.facts(CONTRACTS).items()
        years = changed_years(before, now) if before and is_same_lake else None
        job.lake.replace_years(CONTRACTS, intake.contracts, years, **facts)


class _Ingest:
    def __init__(self, job: Job) -> None:
        self.job, self.intake = job, Intake()
        facts = job.lake.facts(CONTRACTS)
        if facts.get(DEMO) and not (job.settings.contracts and job.settings.sanctions):
            raise ProcriskError(
                f"{job.lake.location.name} holds the demo's invented data, which must not mix with yours. "
                "Give both --contracts and --sanctions in their place, or use another lake."
            )
        # The demo's rows make way for any others, and it starts afresh itself.
        self.is_afresh = job.name == DEMO or bool(facts.get(DEMO))
        self.facts = {} if self.is_afresh else facts
        self.corrections: Sequence[Correction] = []
        self.sanctions: DataFrame | None = None

    def read(self) -> DataFrame | None:
        """Fill in all but what depends on suppliers. Returns the contracts, if they are to be decided again."""
        job, settings, intake = self.job, self.job.settings, self.intake
        known = known_sources(self._held(SOURCES))
        contracts, lists = together(
            partial(read_input, job, CONTRACTS.name, contract_reader(settings), known),
            partial(read_input, job, SANCTIONS.name, sanction_reader(settings), known),
        )
        intake.sources = contracts.sources + lists.sources
        refuse_idle_patterns(job, intake.sources, SOURCES.name)
        decide_again = self._read_corrections() or self._are_options_new() or contracts.change
        if not (decide_again or lists.change):
            return None

        rejected = self._held(REJECTED_ROWS)
        self._take_lists(lists)
        contracts, processes = self._take_releases(contracts)
        rows = self._judge(contracts, processes, rejected) if decide_again else None
        awards = rejected and rejected.where(F.col("input") == AWARDS)
        if processes:
            awards = processes.left_out.withColumns({"is_set_aside": F.lit(False), "input": F.lit(AWARDS)})
        aside = rejected and rejected.where("is_set_aside")
        if rows is not None:
            aside = contracts.as_rejected(set_aside(rows), is_set_aside=True)
        if (rejected := united(aside, awards, contracts.rejected(rejected), lists.rejected(rejected))) is None:
            raise ProcriskError("The lake has nothing to correct yet. Add --contracts PATH.")
        sources = literal_rows(job.spark, map(Source._asdict, intake.sources), SOURCES.ddl)
        intake.tables += [(REJECTED_ROWS, rejected), (SOURCES, sources)]
        return rows and rows.where(F.col("reason").isNull())

    def match(self, contracts: DataFrame | None) -> None:
        job, intake = self.job, self.intake
        if contracts is not None:
            intake.resolved, aliases = resolve(job, contracts, self.corrections, self._held(SUPPLIER_ALIASES))
            intake.contracts = with_supplier_id(contracts, intake.resolved)
            intake.tables.append((SUPPLIER_ALIASES, aliases))
        elif (stored := self._held(CONTRACTS)) is not None:
            intake.resolved = spellings_in(stored, "supplier_id")
        if intake.resolved is not None and self.sanctions is not None:
            intake.findings = job.keep(find_on_lists(intake.resolved, self.sanctions, self.corrections))
            intake.findings.count()
            note_idle_corrections(job, self.corrections, intake.resolved, self.sanctions)
            intake.tables += zip((SANCTION_MATCHES, NEAR_MISSES), split_findings(intake.findings), strict=True)

    def _held(self, table: Table) -> DataFrame | None:
        return None if self.is_afresh else self.job.lake.pinned(table)

    def _read_corrections(self) -> bool:
        """Whether they differ from the lake's."""
        self.corrections = before = stored_corrections(self.job)
        if self.job.settings.corrections:
            rows = read_corrections(self.job)
            self.corrections = corrections_in(rows)
            if self.corrections != before:
                self.intake.tables.append((CORRECTIONS, rows))
        return self.corrections != before

    def _are_options_new(self) -> bool:
        given = {name: getattr(self.job.settings, name) for name in ("currency", "buyer_level") if name in self.facts}
        return any(value and value.upper() != str(self.facts[name]).upper() for name, value in given.items())

    def _take_lists(self, lists: Input) -> None:
        held = self._held(SANCTIONS)
        # Unnamed lists count as one, so that a clearing in one file undoes a sanction in another.
        new = lists.accepted and lists.accepted.fillna({"list": "plain"})
        self.sanctions = lists.rows(held, new)
        if self.sanctions is None or not lists.change:
            return
        if held is not None:
            losses.refuse_losses(lists, held, self.sanctions, _ENTRY_KEY, self.job.settings.max_lost_share)
            if new is not None and not self.job.settings.keep_older_lists:
                losses.refuse_undeclared_editions(lists, held, new, _ENTRY_KEY)
        self.intake.tables.append((SANCTIONS, self.sanctions))

    def _take_releases(self, contracts: Input) -> tuple[Input, Processes | None]:
        """Part the files' releases from their other rows. If the releases change, all processes are merged anew."""
        job, read, is_release = self.job, contracts.accepted, F.col("release").isNotNull()
        new = read and read.where(is_release).select(*RELEASES.columns)
        new = None if new is None or new.isEmpty() else new
        contracts = replace(contracts, accepted=read and read.where(~is_release).drop("release"))
        held = self._held(RELEASES)
        is_changed = new or (held and contracts.change.dropped)
        if not is_changed or (releases := contracts.rows(held, new)) is None:
            return contracts, None
        if held is not None:
            losses.refuse_losses(contracts, held, releases, "ocid", job.settings.max_lost_share)
        processes = processes_in(job, releases)
        self.intake.tables += [(RELEASES, releases), (PROCEDURES, processes.procedures), (BIDS, processes.bids)]
        return contracts, processes

    def _judge(self, contracts: Input, processes: Processes | None, rejected: DataFrame | None) -> DataFrame | None:
        job, stored = self.job, self._held(CONTRACTS)
        held = stored and rejected and rows_as_read(stored, rejected)
        if held is not None and (job.settings.currency or "").upper() not in ("", self.facts["currency"]):
            # A row that named no currency was in the lake's old one.
            held = held.withColumn("layout_currency", F.coalesce("layout_currency", F.lit(self.facts["currency"])))
        of_ocds = processes.contracts if processes else held and held.where(F.col("ocid").isNotNull())
        held = held and held.where(F.col("ocid").isNull())
        if (rows := contracts.rows(held, contracts.accepted)) is None:
            return None
        if held is not None:
            losses.refuse_losses(contracts, held, rows, _CONTRACT_KEY, job.settings.max_lost_share)
        procedures = processes.procedures if processes else self._held(PROCEDURES)
        if procedures is not None and of_ocds is not None:
            rows = rows.unionByName(of_ocds)
        options = derivation.choose_options(job, rows, self.facts)
        rows = derivation.judged(job, rows, options, self.corrections)
        derivation.check_judged(
            job, rows, options, contracts.change.to_read, procedures is not None and not procedures.isEmpty()
        )
        simulated = any(is_simulated(source.source_file) for source in contracts.sources if not source.removed_by)
        self.intake.contract_facts = {**options, "simulated": simulated, DEMO: job.name == DEMO}
        return rows
