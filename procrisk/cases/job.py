"""`procrisk case-profiles`. An argument that is given overrides the same key in `settings`."""

import json
import re
from functools import partial

import pandas as pd
from pyspark.sql import DataFrame, SparkSession

from procrisk.cases import findings
from procrisk.cases.case_rows import case_reader
from procrisk.cases.collection import Collection, collected
from procrisk.cases.glossary import Glossary, load_glossary
from procrisk.cases.grouping import grouped, regions_of
from procrisk.cases.portraits import factors_of, portraits
from procrisk.ensembles.registry import Registry, tracking_uri
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, running, stage
from procrisk.lake.location import Location
from procrisk.lake.tables.profiles import CASE_PROFILES, CASE_REJECTED_ROWS, CASES
from procrisk.lake.tables.schema import Table
from procrisk.reading.distributed import read_records
from procrisk.reading.sources import expand_local, find_sources
from procrisk.reports.chinese import font_face
from procrisk.reports.page import Report
from procrisk.settings import PathLike, Paths, Settings
from procrisk.spark.literals import rows_from_pandas
from procrisk.spark.plans import both, together
from procrisk.tracking import Outcome, input_remarks, log_run, outcome_of

MAX_CASES = 100_000
_NEXT = "SELECT profile, cases, description FROM case_profiles ORDER BY profile"
_CAUTION = (
    "Groups describe cases that were tried and published. That a person resembles one is no ground for suspicion."
)


def case_profiles(
    cases: Paths | None = None,
    lake: PathLike | None = None,
    *,
    settings: Settings | None = None,
    spark: SparkSession | None = None,
) -> Outcome:
    """Read judgments or tables of cases, group them on a self-organising map, and describe each group."""
    settings = (settings or Settings()).overridden(cases=cases, lake=lake)
    if not settings.cases:
        raise ProcriskError("Give --cases PATH, with judgments or a table of cases.")
    glossary = load_glossary(settings.case_profiles.glossary)
    expand_local(settings.inputs)
    tracking_uri(settings.mlflow, Location.of(settings))
    with running("case-profiles", settings, spark) as job:
        for table in (CASES, CASE_PROFILES, CASE_REJECTED_ROWS):
            job.lake.facts(table)
        with stage("Reading"):
            collection, rejected = _read(job, glossary)
        return _profile(job, collection, rejected, glossary)


def _read(job: Job, glossary: Glossary) -> tuple[Collection, DataFrame]:
    sources = find_sources(job.spark, job.settings.cases, job.lake.location.name)
    read = read_records(job, sources, case_reader(job.settings, glossary))
    if (count := read.accepted.count()) > MAX_CASES:
        raise ProcriskError(f"There are {count:,} cases, which is over the limit of {MAX_CASES:,}.")
    rows = ({"source_file": file, **json.loads(case)} for file, case in read.accepted.collect())
    collection = collected(rows, glossary, job.settings.case_profiles)
    if collection.unmatched:
        job.notes.append(
            f"{collection.unmatched:,} rows of tables have no judgment's id, and count as cases of their own."
        )
    return collection, read.rejected.unionByName(_in_spark(job, pd.DataFrame(collection.set_aside), CASE_REJECTED_ROWS))


def _profile(job: Job, collection: Collection, rejected: DataFrame, glossary: Glossary) -> Outcome:
    cases = collection.cases
    with stage("Grouping"):
        regions = regions_of(cases["province"])
        grouping, registry = both(
            partial(grouped, collection, regions, job.settings.case_profiles.size, job.settings.seed),
            partial(Registry, job.settings.mlflow, job.lake.location),
        )
        cases["region_level"] = cases["province"].map(regions["level"]).astype("Int64")
        cases["profile"] = grouping.profile.astype("Int64")
        factors = {int(n): factors_of(own) for n, own in collection.behaviours.groupby(grouping.profile)}
        groups = portraits(collection, grouping, factors, glossary)
    with stage("Reporting and writing"):
        about_bidding = sum(bool(own.get("bidding")) for own in cases["stages"])
        remarks = [
            *input_remarks(job, rejected, CASE_REJECTED_ROWS),
            f"{len(cases):,} cases, of which {about_bidding:,} mention bidding and {len(grouping.profile):,} have "
            f"enough values to be grouped. {_CAUTION}",
        ]
        sections = [
            *findings.overview(collection, grouping, groups),
            *findings.views(collection, grouping, regions, factors, glossary),
        ]
        report = Report("Profiles of corruption cases", remarks, sections)
        if chinese := "".join(re.findall("[\u3400-\u9fff]", "".join(map(str, sections)))):
            report.font_face = font_face(chinese)
        run = log_run(job, registry, {}, [], report.files())
        together(
            partial(job.lake.replace, CASES, _in_spark(job, cases, CASES)),
            partial(
                job.lake.replace, CASE_PROFILES, _in_spark(job, pd.DataFrame(groups), CASE_PROFILES), remarks=remarks
            ),
            partial(job.lake.replace, CASE_REJECTED_ROWS, rejected),
        )
    return outcome_of(job, report, [], run.artifact_uri, _NEXT)


def _in_spark(job: Job, rows: pd.DataFrame, table: Table) -> DataFrame:
    return rows_from_pandas(job.spark, rows.assign(run_id=job.run_id).filter(table.columns), table.ddl)
