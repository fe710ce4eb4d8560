"""Deciding, from all the rows that the lake will have, which are contracts, and in which years they have changed."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.intake.contracts import PUBLISHED, REPEATS_A_SNAPSHOT, with_buyer_id, with_contract_id
from procrisk.corruption.intake.money import choose_currency, with_spending
from procrisk.corruption.intake.plausibility import with_outliers_marked
from procrisk.errors import ProcriskError
from procrisk.lake.freshness import checksum
from procrisk.lake.job import Job
from procrisk.parties.corrections import Correction
from procrisk.reading.changes import Source
from procrisk.reading.distributed import too_many_rejected
from procrisk.reading.inputs import origin
from procrisk.reading.sources import file_of

_BY_UNIT, _OCDS = "purchasing_unit", "The OCDS data"


def choose_options(job: Job, rows: DataFrame, earlier: Mapping[str, Any]) -> dict[str, Any]:
    """The lake's currency and buyer level. Each stays as it is until a setting changes it."""
    settings = job.settings
    currency = (
        (settings.currency and settings.currency.upper())
        or earlier.get("currency")
        or choose_currency(map(tuple, rows.groupBy("currency", "layout_currency").count().collect()))
    )
    return {"currency": currency, "buyer_level": settings.buyer_level or earlier.get("buyer_level", "institution")}


def judged(job: Job, rows: DataFrame, options: Mapping[str, Any], corrections: Sequence[Correction]) -> DataFrame:
    """The rows with their ids, buyer and spending, and a `reason` on those to set aside."""
    identified = with_contract_id(with_spending(rows, options["currency"]), job.keep)
    return with_outliers_marked(with_buyer_id(identified, options["buyer_level"] == _BY_UNIT, corrections))


def check_judged(
    job: Job, rows: DataFrame, options: Mapping[str, Any], new_files: set[str], has_processes: bool
) -> None:
    """Refuse what leaves too little, and note the files that overlap."""
    # A file of OCDS is often a single process.
    rows = rows.withColumn("source_file", F.when(F.col("ocid").isNull(), F.col("source_file")).otherwise(_OCDS))
    counts = F.count("*").alias("rows"), F.count("unit_key").alias("units"), F.count_if("is_echo").alias("echoes")
    tally = rows.groupBy("source_file", "reason", F.col("spending").isNull().alias("has_no_rate")).agg(*counts)
    groups = tally.withColumn("origin", origin()).collect()
    kept = [group for group in groups if group.reason is None]
    priced: Counter[str] = Counter()
    unpriced: dict[str, Counter[str]] = defaultdict(Counter)
    for group in groups:
        if not group.has_no_rate:
            priced[group.source_file] += group.rows
        elif group.origin in {*new_files, _OCDS} or job.settings.currency:
            unpriced[group.source_file][group.reason] = group.rows
    for source, reasons in sorted(unpriced.items()):
        if problem := too_many_rejected(source, reasons, priced[source], job.settings.max_rejected_share):
            raise ProcriskError(f"{problem} The lake's currency, {options['currency']}, is the setting currency.")
    if not (kept or has_processes):
        raise ProcriskError("That would leave the lake with no contract. To start again, use a new lake.")
    if options["buyer_level"] == _BY_UNIT and kept and not any(group.units for group in kept):
        raise ProcriskError("buyer_level is purchasing_unit, but no contract names one. Set columns.purchasing_unit.")
    job.notes += sorted(
        f"{group.source_file}: {group.rows:,} contracts without an id are in another file too, and count once. If it "
        "is an older snapshot, take it out with --remove, or contracts that were corrected since will count twice."
        for group in groups
        if group.reason == REPEATS_A_SNAPSHOT
    )
    if echoes := sum(group.echoes for group in kept):
        job.notes.append(
            f"{echoes:,} contracts without an id equal one of another file, and were kept as separate ones."
        )


def year_checksums(contracts: DataFrame, sources: Sequence[Source], options: Mapping[str, Any]) -> dict[str, str]:
    """What each year's rows are. A file's digest stands for the columns that come straight from it."""
    # A process's releases may be in several files.
    merged = F.when(F.col("ocid").isNotNull(), F.xxhash64(*PUBLISHED))
    decided = F.bit_xor(F.xxhash64("contract_id", "supplier_id", "supplier_tax_key", "buyer_id", "spending", merged))
    versions = {source.source_file: (source.digest, source.reading) for source in sources if not source.removed_by}
    parts = defaultdict(list)
    for year, file, rows in sorted(contracts.groupBy("year", "source_file").agg(decided).collect()):
        parts[str(year)].append((file, versions.get(file_of(file)), rows))
    return {year: checksum(own, options) for year, own in parts.items()}
