"""One row per project from the given files, and the choice of those to fit on."""

from dataclasses import dataclass

import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from procrisk.errors import ProcriskError
from procrisk.evaluation.components import varying
from procrisk.lake.job import Job
from procrisk.projects.project_rows import amendment_reader, project_reader
from procrisk.projects.variables import VARIABLES, titled
from procrisk.reading.distributed import Records, read_records
from procrisk.reading.records import RecordReader
from procrisk.reading.sources import find_sources
from procrisk.spark.expressions import draw
from procrisk.spark.plans import slow_tasks

MIN_FITTED = 100
_LEAST_KNOWN_SHARE = 0.8
_STATUSES_SHOWN = 6


@dataclass(frozen=True)
class Reference:
    """`values` has the usable variables of the projects to fit on, by id."""

    values: pd.DataFrame
    remarks: list[str]


def read_projects(job: Job) -> Records:
    """Rows that repeat a project count once. If they differ, none can be trusted."""
    read = _read(job, job.settings.projects, project_reader(job.settings))
    versions = (
        read.accepted.repartition(slow_tasks(job.spark), "project_id")
        .groupBy("project_id", "status", "is_reference", *VARIABLES)
        .agg(F.min("source_file").alias("source_file"))
    )
    versions = job.keep(versions.withColumn("is_disputed", F.count("*").over(Window.partitionBy("project_id")) > 1))
    [[rows, disputed, example]] = versions.agg(
        F.count("*"), F.count_if("is_disputed"), F.min(F.when(F.col("is_disputed"), F.col("project_id")))
    ).collect()
    if disputed > max(2, job.settings.max_rejected_share * rows):
        raise ProcriskError(
            f'{disputed:,} rows share a project id, such as "{example}", but differ. Give one snapshot at a time, or '
            "name a column that is unique in project_columns.project_id."
        )
    set_aside = versions.where("is_disputed").select(
        "source_file",
        F.lit("another row has this project id, and differs").alias("reason"),
        F.to_json(F.struct("project_id", "status", *VARIABLES)).alias("raw"),
    )
    projects = Records(versions.where(~F.col("is_disputed")), read.rejected.unionByName(set_aside))
    return _with_amendments(job, projects) if job.settings.amendments else projects


def reference_of(job: Job, projects: DataFrame) -> Reference:
    own = job.settings.project_profiles
    tally = projects.groupBy("is_reference", "status").count().orderBy(F.desc("count"), "status").collect()
    has_status = any(row.is_reference is not None for row in tally)
    if not has_status and own.fit_on:
        raise ProcriskError("project_profiles.fit_on needs a status column. Set project_columns.status.")
    eligible = sum(row["count"] for row in tally if row.is_reference or not has_status)
    if has_status and eligible < MIN_FITTED:
        statuses = ", ".join(f'"{row.status}" ({row["count"]:,})' for row in tally[:_STATUSES_SHOWN])
        raise ProcriskError(
            f"Only {eligible:,} projects have {'a chosen status' if own.fit_on else 'approved accounts'}, and profiles "
            f"need {MIN_FITTED}. The commonest statuses are {statuses}. Name some with "
            "--set project_profiles.fit_on=STATUS,STATUS, or use fit_on=all."
        )
    chosen = projects.where("is_reference") if has_status else projects
    drawn = chosen.orderBy(draw("project_id", job.settings.seed, "profiles"), "project_id").limit(own.max_fitted)
    values = pd.DataFrame(drawn.select("project_id", *VARIABLES).toPandas()).set_index("project_id").astype(float)
    values = values.loc[:, values.notna().mean() >= _LEAST_KNOWN_SHARE].dropna()
    usable = list((values := varying(values)).columns)
    if len(usable) < 2 or len(values.drop_duplicates()) < MIN_FITTED:
        raise ProcriskError(
            f"Profiles need two variables, and {MIN_FITTED} projects that differ in them. There are "
            f"{len(values.drop_duplicates()):,}, with {', '.join(map(titled, usable)) or 'no variable'}. "
            f"project_columns can name the columns for {', '.join(VARIABLES)}."
        )
    basis = "projects whose accounts were approved"
    if own.fit_on or not has_status:
        found = "; ".join([row.status or "none" for row in tally if row.is_reference][:_STATUSES_SHOWN]) or "none"
        basis = (
            f"projects, NOT only approved ones. Their commonest statuses are: {found}. A profile is what is common, "
            "which may not be what is right"
        )
    remarks = [f"The profiles are fitted on {len(values):,} of {eligible:,} {basis}."]
    if lacking := [titled(name) for name in VARIABLES if name not in usable]:
        remarks.append(f"These variables are missing or constant, and left out: {', '.join(lacking)}.")
    return Reference(values, remarks)


def _with_amendments(job: Job, projects: Records) -> Records:
    """The counts fill in where a project has none of its own."""
    read = _read(job, job.settings.amendments, amendment_reader(job.settings))
    rows = read.accepted.drop("source_file")
    numbered = rows.where(F.col("number").isNotNull()).groupBy("project_id", "number")
    once = numbered.agg(F.max("is_extension").alias("is_extension")).unionByName(rows.where(F.col("number").isNull()))
    counts = once.groupBy("project_id").agg(
        F.count("*").alias("counted_amendments"), F.count_if("is_extension").alias("counted_extensions")
    )
    [[matched, with_subject]] = (
        rows.join(projects.accepted, "project_id", "semi").agg(F.count("*"), F.count("is_extension")).collect()
    )
    if not matched:
        raise ProcriskError("No amendment has the id of a project. Check amendment_columns.project_id.")
    counted = ["amendments", "extensions"] if with_subject else ["amendments"]
    filled = {name: F.coalesce(name, f"counted_{name}", F.lit(0.0)) for name in counted}
    accepted = projects.accepted.join(counts, "project_id", "left").withColumns(filled)
    return Records(accepted, projects.rejected.unionByName(read.rejected))


def _read(job: Job, paths: list[str], reader: RecordReader) -> Records:
    return read_records(job, find_sources(job.spark, paths, job.lake.location.name), reader)
