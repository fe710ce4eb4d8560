"""The contracts and labels that a model works on: the lake's own or, for a backtest, those known at a date."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.intake.parties import resolve, stored_corrections
from procrisk.corruption.verdict_labels import with_verdicts
from procrisk.errors import ProcriskError
from procrisk.lake.freshness import Checksums, checksum
from procrisk.lake.job import Job
from procrisk.lake.tables.flags import BIDS, PROCEDURES
from procrisk.lake.tables.inputs import CONTRACTS, NEAR_MISSES, SANCTION_MATCHES, SANCTIONS, SUPPLIER_ALIASES
from procrisk.lake.tables.reviews import VERDICTS
from procrisk.lake.tables.schema import Table
from procrisk.parties.identity import is_person, with_supplier_id
from procrisk.parties.labels import find_on_lists, labels_from
from procrisk.parties.matching import PRESUMED
from procrisk.red_flags.catalogue import Inputs
from procrisk.spark.literals import literal_rows

MIN_SUPPLIERS_PER_CLASS = 10


@dataclass(frozen=True)
class LabelCounts:
    suppliers: int
    sanctioned: int
    doubtful: int


class Dataset:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.contracts = job.lake.read(CONTRACTS, "ingest --contracts")
        self.facts = job.lake.facts(CONTRACTS)

    @cached_property
    def years(self) -> Checksums:
        """The years that have contracts. If no checksums were left, nothing made from them counts as up to date."""
        if known := self.job.state.get(CONTRACTS.name):
            return dict(known)
        return self._all_years_as(self.job.run_id)

    @property
    def latest_year(self) -> int:
        """A contract that is dated far ahead does not make its year the latest."""
        years = sorted(map(int, self.years))
        return max((year for year in years if year <= datetime.now(UTC).year), default=years[0])

    def _all_years_as(self, *origin: object) -> Checksums:
        return {str(row.year): checksum(*origin) for row in self.contracts.select("year").distinct().collect()}

    @property
    def to_score(self) -> DataFrame:
        """What scores need of each contract."""
        kept = ("contract_id", "year", "buyer_id", "buyer_name", "supplier_id", "supplier_name", "spending")
        return self.contracts.select(*kept, is_person().alias("is_person"))

    @cached_property
    def aliases(self) -> DataFrame:
        return self.job.lake.read(SUPPLIER_ALIASES, "ingest --contracts").select("alias", "supplier_id")

    @cached_property
    def has_lists(self) -> bool:
        lists = self.job.lake.find(SANCTIONS.name)
        return lists is not None and not lists.isEmpty()

    @property
    def flag_inputs(self) -> Inputs:
        return Inputs(
            self.contracts,
            *(self.job.lake.find(table.name) for table in (PROCEDURES, BIDS, SANCTIONS, SANCTION_MATCHES)),
        )

    @cached_property
    def labels(self) -> DataFrame:
        """The suppliers that are sanctioned or doubtful, as `labels_from` gives them."""
        matches, near_misses = (found_or_empty(self.job, table) for table in (SANCTION_MATCHES, NEAR_MISSES))
        labels = labels_from(matches.unionByName(near_misses))
        if self.job.settings.use_verdicts:
            verdicts = self.job.lake.read(VERDICTS, "serve")
            labels = with_verdicts(labels, verdicts, self.aliases, self.contracts)
            self.job.notes.append(
                "Suppliers that auditors confirmed count as sanctioned in training and in the figures."
            )
        return self.job.keep(labels)

    @cached_property
    def outcomes(self) -> DataFrame:
        """What a ranking is judged on: `label` and `lists` by supplier. A null label leaves the supplier out."""
        return self.labels.select("supplier_id", F.col("positive").alias("label"), "lists")

    def count_labels(self) -> LabelCounts:
        if not (self.has_lists or self.job.settings.use_verdicts):
            raise ProcriskError("The lake has no sanction list to learn from. Run `procrisk ingest --sanctions` first.")
        return count_labels(self.contracts, self.labels, self.job.settings.folds)


class DatasetAsOf(Dataset):
    """Suppliers are resolved and matched anew, since even a tax id may have been published only later."""

    def __init__(self, job: Job, day: date) -> None:
        super().__init__(job)
        self._day = day
        self._corrections = stored_corrections(job)
        known = self.contracts.where(F.coalesce("start_date", F.make_date("year", F.lit(12), F.lit(31))) <= day)
        if known.isEmpty():
            raise ProcriskError(f"No contract was known by {day}. One that has only a year counts from 31 December.")
        known = known.withColumn("supplier_tax_key", F.col("given_tax_key"))
        self._suppliers = resolve(job, known, self._corrections, earlier=None)
        self.contracts = job.keep(with_supplier_id(known, self._suppliers.resolved))

    @cached_property
    def years(self) -> Checksums:
        return self._all_years_as(self.job.state.get(CONTRACTS.name, self.job.run_id), self._corrections)

    @cached_property
    def aliases(self) -> DataFrame:
        return self._suppliers.aliases.select("alias", "supplier_id")

    @property
    def flag_inputs(self) -> Inputs:
        """The processes that were decided by then. The lists stay out, since their dates may be later."""
        procedures, bids = (self.job.lake.find(table.name) for table in (PROCEDURES, BIDS))
        decided = F.coalesce(F.to_date("awarded_at"), F.make_date("year", F.lit(12), F.lit(31)))
        return Inputs(self.contracts, procedures and procedures.where(decided <= self._day), bids)

    @cached_property
    def labels(self) -> DataFrame:
        is_known = F.coalesce(F.col("listed_on") <= self._day, F.lit(False))
        # Later clearings do count: a firm that was cleared is never shown as sanctioned.
        status = F.when(is_known | (F.col("status") == "cleared"), F.col("status")).when(
            F.col("presumed_on") <= self._day, PRESUMED
        )
        entries = self._sanctions.withColumn("status", status).where(F.col("status").isNotNull())
        return self.job.keep(self._labelled(entries))

    @cached_property
    def outcomes(self) -> DataFrame:
        """Judged on those first listed later. Whoever was listed or presumed by then, or has no date, is left out."""
        first_listed = F.least("presumed_on", F.when(F.col("status").isin("sanctioned", PRESUMED), F.col("listed_on")))
        is_undated = (F.col("status") == "sanctioned") & F.col("listed_on").isNull()
        # Whatever became of them later, these were already in an auditor's hands.
        known = self._sanctions.where((first_listed <= self._day) | is_undated).withColumn(
            "status", F.lit("sanctioned")
        )
        left_out = self._labelled(known).where(F.col("sanctioned") | F.col("namesake")).select("supplier_id")
        left_out = self.job.keep(left_out)
        later = self._labelled(self._sanctions).join(left_out, "supplier_id", "left_anti").where("sanctioned")
        judged = later.select("supplier_id", F.col("sanctioned").alias("label"), "lists")
        return self.job.keep(judged.unionByName(left_out, allowMissingColumns=True))

    def count_labels(self) -> LabelCounts:
        counts = count_labels(self.contracts, self.labels, self.job.settings.folds, f" dated by {self._day}")
        if self.outcomes.where("label").isEmpty():
            raise ProcriskError(f"No supplier was first listed after {self._day}, so a backtest has nothing to find.")
        return counts

    def _labelled(self, entries: DataFrame) -> DataFrame:
        return labels_from(find_on_lists(self._suppliers.resolved, entries, self._corrections))

    @cached_property
    def _sanctions(self) -> DataFrame:
        return self.job.lake.read(SANCTIONS, "ingest --sanctions")


def found_or_empty(job: Job, table: Table) -> DataFrame:
    return job.lake.find(table.name) or literal_rows(job.spark, [], table.ddl)


def open_dataset(job: Job) -> Dataset:
    return DatasetAsOf(job, job.settings.as_of) if job.settings.as_of else Dataset(job)


def with_sanctioned(rows: DataFrame, labels: DataFrame) -> DataFrame:
    """Add `sanctioned`, `positive`, `namesake` and `doubtful` (any near miss) to rows that have a `supplier_id`."""
    marks = labels.select("supplier_id", "sanctioned", "positive", "namesake", (~F.col("positive")).alias("doubtful"))
    return rows.join(F.broadcast(marks), "supplier_id", "left").fillna(
        False, ["sanctioned", "positive", "namesake", "doubtful"]
    )


def count_labels(rows: DataFrame, labels: DataFrame, folds: int, when: str = "") -> LabelCounts:
    """Count the suppliers of each kind, and refuse labels that nothing can be learned from."""
    suppliers = with_sanctioned(rows.select("supplier_id").distinct(), labels)
    counts = LabelCounts(*suppliers.agg(F.count("*"), F.count_if("positive"), F.count_if("doubtful")).collect()[0])
    near = (
        f" {counts.doubtful:,} more are only near misses, such as a person's name without a tax id: "
        "`procrisk ingest` lists them in near_misses, and --corrections can confirm them."
        if counts.doubtful
        else ""
    )
    near += "" if when else " To rank by red flags instead, add --set rank_by=flags."
    if not counts.sanctioned:
        raise ProcriskError(
            f"No sanction on the lists{when} matches any of the {counts.suppliers:,} suppliers, by tax id or by "
            "name, so there is nothing to learn from. Check that they cover the same country and years. "
            f"Presumed and cleared firms do not count.{near}"
        )
    needed = max(MIN_SUPPLIERS_PER_CLASS, folds)
    unlisted = counts.suppliers - counts.sanctioned - counts.doubtful
    for count, which in ((counts.sanctioned, f"on a list{when}"), (unlisted, "on no list")):
        if count < needed:
            raise ProcriskError(
                f"Too few suppliers to train on: {count} of {counts.suppliers:,} are {which}, and training needs "
                f"at least {needed}. Add more years of contracts, or other lists.{near}"
            )
    return counts
