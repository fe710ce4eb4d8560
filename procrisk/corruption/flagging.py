"""The stage that brings the tables of red flags up to date."""

from dataclasses import dataclass
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.dataset import Dataset
from procrisk.corruption.outputs import Outputs
from procrisk.lake.freshness import checksum
from procrisk.lake.job import Job, stage
from procrisk.lake.tables.flags import CONTRACT_FLAGS, FLAG_SUMMARY, PROCEDURES, RED_FLAGS
from procrisk.lake.tables.inputs import SANCTION_MATCHES
from procrisk.red_flags.catalogue import BITS, DEBARRED, coverage_of
from procrisk.red_flags.summary import Row, sanction_rates, summary_rows
from procrisk.red_flags.verdicts import Flagging
from procrisk.spark.literals import literal_rows
from procrisk.spark.plans import both, slow_tasks
from procrisk.version import VERSION


@dataclass(frozen=True)
class Flags:
    """`years` has a checksum of each year's flags, but for the one that is the label."""

    of_contracts: DataFrame
    summary: list[Row]
    years: dict[str, str]

    @property
    def codes(self) -> list[str]:
        return list(dict.fromkeys(row["code"] for row in self.summary if not row["missing_fields"]))


def raise_flags(job: Job, outputs: Outputs, data: Dataset) -> Flags:
    """All years are judged anew if anything has changed."""
    lake = job.lake
    tables = _, contract_flags, summary = [outputs.own(each) for each in (RED_FLAGS, CONTRACT_FLAGS, FLAG_SUMMARY)]
    written_by = [lake.facts(table).get("run_id") for table in (PROCEDURES, SANCTION_MATCHES)]
    now = checksum(data.years, written_by, job.settings.red_flags.model_dump(), outputs.options, VERSION)
    if any(lake.facts(table).get("made_from") != now for table in tables):
        with stage("Raising red flags"):
            _write(job, outputs, data, {"made_from": now, "mode": outputs.mode})
    rows = [row.asDict() for row in lake.read(summary, "flags").collect()]
    return Flags(
        lake.read(contract_flags, "flags"),
        sorted(rows, key=lambda row: (row["code"], row["subject_type"] or "")),
        lake.facts(summary)["years"],
    )


def _write(job: Job, outputs: Outputs, data: Dataset, facts: dict[str, str]) -> None:
    lake, settings, inputs = job.lake, job.settings.red_flags, data.flag_inputs
    coverage = coverage_of(inputs, settings)
    with job.briefly() as keep:
        flagging = Flagging(inputs, coverage, settings, keep)
        red_flags = flagging.red_flags() or literal_rows(job.spark, [], RED_FLAGS.ddl)
        both(
            partial(lake.replace, outputs.own(RED_FLAGS), red_flags.coalesce(slow_tasks(job.spark)), **facts),
            partial(lake.replace, outputs.own(CONTRACT_FLAGS), flagging.contract_flags(), **facts),
        )
    of_contracts = lake.read(outputs.own(CONTRACT_FLAGS), "flags")
    codes = [flag.code for flag in coverage.supported] if data.has_lists else []
    rows, years = both(
        lambda: summary_rows(
            lake.read(outputs.own(RED_FLAGS), "flags"),
            coverage,
            sanction_rates(of_contracts, data.labels.where("sanctioned"), codes),
        ),
        partial(_year_checksums, of_contracts),
    )
    summary = literal_rows(job.spark, rows, FLAG_SUMMARY.ddl).withColumn("run_id", F.lit(job.run_id))
    lake.replace(outputs.own(FLAG_SUMMARY), summary, years=years, **facts)


def _year_checksums(of_contracts: DataFrame) -> dict[str, str]:
    masks = (F.col(name).bitwiseAND(~BITS[DEBARRED]) for name in ("raised_bits", "judged_bits"))
    sums = of_contracts.groupBy("year").agg(F.bit_xor(F.xxhash64("contract_id", "flag_index", *masks)))
    return {str(year): str(value) for year, value in sums.collect()}
