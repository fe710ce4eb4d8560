"""Every flag, and which of them an input can support."""

from dataclasses import dataclass
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.lake.tables.features import FLAG_NUMBERS
from procrisk.parties.debarment import debarments
from procrisk.red_flags import contracts, lots, parties, tenders
from procrisk.red_flags.rules import Flag
from procrisk.settings import RedFlagSettings
from procrisk.spark.plans import together

FLAGS = sorted(
    (
        each
        for module in (tenders, lots, contracts, parties)
        for each in vars(module).values()
        if isinstance(each, Flag)
    ),
    key=lambda each: each.code,
)
BITS = {f"R{number:03}": 1 << place for place, number in enumerate(FLAG_NUMBERS)}
# It is the label itself, so it is neither a feature nor part of the index.
DEBARRED = "R046"
_FIELDS = {
    "published_at": "tender.tenderPeriod.startDate or published_on",
    "deadline": "tender.tenderPeriod.endDate or deadline",
    "decision_days": "awards.date or awarded_on",
    "tenderers": "tender.numberOfTenderers or tenderers",
    "method": "tender.procurementMethod or procedure_type",
    "procedure_type": "contracts with a procurementMethod or procedure_type",
    "spending": "contracts",
    "start_date": "contracts with a start date",
    "market": "contracts with a category or contract_type",
    "category": "contracts with items.classification or category",
    "won_category": "awards.items.classification or category",
    "bid_amount": "bids.details.value",
    "bid_status": "bids.details.status",
    "bid_date": "bids.details.date",
    "debarment": "a list with the dates of debarments",
    "red_flags.competition_threshold": "the setting red_flags.competition_threshold",
}


@dataclass(frozen=True)
class Inputs:
    contracts: DataFrame
    procedures: DataFrame | None = None
    bids: DataFrame | None = None
    sanctions: DataFrame | None = None
    matches: DataFrame | None = None


@dataclass(frozen=True)
class Coverage:
    """The fields that are known somewhere: in the contracts, and in the processes."""

    of_contracts: set[str]
    of_processes: set[str]

    def missing(self, flag: Flag) -> list[str]:
        lacks = ([need for need in flag.needs if need not in known] for known in (self.of_contracts, self.of_processes))
        return [_FIELDS[need] for need in min(lacks, key=len)]

    def flags(self, grain: str, known: set[str]) -> list[Flag]:
        return [flag for flag in FLAGS if grain in flag.grains and known.issuperset(flag.needs)]

    @property
    def supported(self) -> list[Flag]:
        return [flag for flag in FLAGS if not self.missing(flag)]


def coverage_of(inputs: Inputs, settings: RedFlagSettings) -> Coverage:
    terms = {name: F.col(name) for name in ("published_at", "deadline", "decision_days", "tenderers", "method")}
    is_plain = F.col("ocid").isNull()
    of_contracts = {
        **{name: F.when(is_plain, value) for name, value in terms.items()},
        **{name: F.col(name) for name in ("procedure_type", "spending", "start_date", "category")},
        "market": F.coalesce("category", "contract_type"),
        "won_category": F.when(is_plain, F.col("category")),
    }
    sources = [
        (tenders.with_tender_terms(inputs.contracts), of_contracts),
        (inputs.matches and inputs.sanctions and debarments(inputs.sanctions), {"debarment": F.col("kind")}),
        (inputs.procedures, {**terms, "won_category": F.when(F.size("divisions_won") > 0, True)}),
        (
            inputs.bids,
            {"bid_amount": F.col("amount"), "bid_status": F.col("status"), "bid_date": F.col("submitted_at")},
        ),
    ]
    own, listed, of_procedures, of_bids = together(*(partial(_known, *source) for source in sources))
    stated = {"red_flags.competition_threshold"} if settings.competition_threshold else set()
    return Coverage(own and own | listed | stated, of_procedures | of_bids)


def _known(rows: DataFrame | None, fields: dict[str, Column]) -> set[str]:
    if rows is None:
        return set()
    [counts] = rows.agg(*map(F.count, fields.values())).collect()
    return {name for name, count in zip(fields, counts, strict=True) if count}
