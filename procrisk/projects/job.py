"""`procrisk project-profiles`. An argument that is given overrides the same key in `settings`."""

from collections.abc import Iterable, Iterator
from functools import partial

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from procrisk.ensembles.registry import Package, Registered, Registry, tracking_uri
from procrisk.ensembles.scoring import joined
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, running, stage
from procrisk.lake.location import Location
from procrisk.lake.tables.profiles import PROJECT_ASSIGNMENTS, PROJECT_PROFILES, PROJECT_REJECTED_ROWS
from procrisk.lake.tables.records import METRICS
from procrisk.projects import findings
from procrisk.projects import model as stored
from procrisk.projects.comparison import compare
from procrisk.projects.description import description_sections
from procrisk.projects.intake import read_projects, reference_of
from procrisk.projects.mapping import clustered
from procrisk.projects.one_project import registered_model
from procrisk.projects.variables import VARIABLES, logged
from procrisk.reading.sources import expand_local
from procrisk.reports.page import Report
from procrisk.settings import PathLike, Paths, Settings
from procrisk.spark.literals import literal_rows
from procrisk.spark.plans import both, together
from procrisk.tracking import Outcome, append_records, give_aliases, input_remarks, log_run, outcome_of

_TITLE = "Profiles of funded projects"
_NEXT = "SELECT project_id, profile, reasons FROM project_assignments WHERE unusual ORDER BY distance DESC LIMIT 20"
_ROWS_AT_ONCE = 100_000
_RESULTS = pa.schema(
    [(name, pa.type_for_alias("bool" if kind == "boolean" else kind)) for name, kind in stored.OUTPUTS.items()]
)


def project_profiles(
    projects: Paths | None = None,
    lake: PathLike | None = None,
    *,
    amendments: Paths | None = None,
    score_only: bool = False,
    settings: Settings | None = None,
    spark: SparkSession | None = None,
) -> Outcome:
    """Fit profiles and assign every project to one or, if `score_only`, assign them with the registered model."""
    settings = (settings or Settings()).overridden(projects=projects, amendments=amendments, lake=lake)
    if not settings.projects:
        raise ProcriskError("Give --projects PATH, or --values with one project's seven numbers.")
    expand_local(settings.inputs)
    tracking_uri(settings.mlflow, Location.of(settings))
    with running("project-profiles", settings, spark) as job:
        for table in (PROJECT_PROFILES, PROJECT_ASSIGNMENTS, PROJECT_REJECTED_ROWS, METRICS):
            job.lake.facts(table)
        return _assign_new(job) if score_only else _fit(job)


def _fit(job: Job) -> Outcome:
    own, seed = job.settings.project_profiles, job.settings.seed
    with stage("Reading"):
        projects, registry = both(
            partial(read_projects, job), partial(Registry, job.settings.mlflow, job.lake.location)
        )
        reference = reference_of(job, projects.accepted)
    values, logs = reference.values, logged(reference.values)
    with stage("Mapping and clustering"):
        clustering = clustered(logs, own.profiles, seed)
    with stage("Comparing classifiers"):
        comparison = compare(logs, clustering.profile, own.repeats, seed)

    with stage("Assigning and writing"):
        medians = values.groupby(clustering.profile).median()
        levels = findings.levels_of(medians)
        descriptions = list(levels.apply(findings.described, axis=1))
        remarks = [*input_remarks(job), *reference.remarks]
        model = stored.ProfileModel(
            values.to_dict("list"),
            clustering.profile.tolist(),
            descriptions,
            comparison.best,
            own.alert_share,
            seed,
            remarks,
        )
        places = pd.DataFrame(clustering.points, values.index, ["map_x", "map_y"]).reset_index()
        assigned = _assigned(job, projects.accepted, model)
        details, alerts = both(
            lambda: list(description_sections(values, pd.Series(clustering.profile, values.index))),
            partial(findings.alert_section, assigned),
        )
        sections = [*findings.profile_sections(medians, clustering), alerts, *findings.comparison_sections(comparison)]
        remarks = [*input_remarks(job, projects.rejected, PROJECT_REJECTED_ROWS), *reference.remarks]
        report, figures = Report(_TITLE, remarks, [*sections, *details]), comparison.figures()
        run = log_run(job, registry, {"classifier": comparison.best}, figures, report.files())
        package = Package(model.save, stored.__name__, model.variables, stored.OUTPUTS, stored.NEEDS)
        registered = registry.register(run, package, job.settings.mlflow.project_profiles_model)
        profiles = [
            {
                "profile": number,
                "projects": int((clustering.profile == number).sum()),
                "description": descriptions[number - 1],
                "levels": levels.loc[number].to_dict(),
                **row,
            }
            for number, row in medians.iterrows()
        ]
        mapped = assigned.join(F.broadcast(job.spark.createDataFrame(places)), "project_id", "left")
        profile_rows = _stamped(job, literal_rows(job.spark, profiles, PROJECT_PROFILES.ddl), registered)
        together(
            partial(job.lake.replace, PROJECT_PROFILES, profile_rows, remarks=model.remarks),
            partial(job.lake.replace, PROJECT_ASSIGNMENTS, _stamped(job, mapped, registered)),
            partial(job.lake.replace, PROJECT_REJECTED_ROWS, projects.rejected),
            partial(append_records, job, METRICS, figures),
        )
    give_aliases(registry, registered, has_passed=True)
    return outcome_of(job, report, figures, run.artifact_uri, _NEXT)


def _assign_new(job: Job) -> Outcome:
    """The projects join those that the lake has, and replace those with their ids."""
    model, registered = registered_model(job.settings)
    earlier = job.lake.pinned(PROJECT_ASSIGNMENTS)
    if earlier is not None and not earlier.where(F.col("model_version") != registered.version).isEmpty():
        raise ProcriskError(
            f"Version {registered.version} did not assign the lake's projects, and numbers its profiles differently. "
            "Fit again, or use another lake."
        )
    with stage("Reading"):
        projects = read_projects(job)
        [known] = projects.accepted.agg(*(F.count(name).alias(name) for name in model.variables)).collect()
    lacking = [name for name in model.variables if not known[name]]
    if len(model.variables) - len(lacking) < 2:
        raise ProcriskError(f"The projects lack {', '.join(lacking)}. Name those columns in project_columns.")
    if lacking:
        job.notes.append(f"The projects lack {', '.join(lacking)}, and were judged on the other variables.")
    with stage("Assigning and writing"):
        assigned = _assigned(job, projects.accepted, model)
        alerts = findings.alert_section(assigned)
        rows = _stamped(job, assigned, registered).withColumns(
            dict.fromkeys(("map_x", "map_y"), F.lit(None).cast("double"))
        )
        if earlier is not None:
            # The map stays whole: a fitted project keeps the place that it had.
            places = earlier.where(F.col("map_x").isNotNull()).select("project_id", "map_x", "map_y")
            rows = rows.drop("map_x", "map_y").join(F.broadcast(places), "project_id", "left")
            rows = rows.unionByName(earlier.join(assigned, "project_id", "anti"))
        together(
            partial(job.lake.replace, PROJECT_ASSIGNMENTS, rows),
            partial(job.lake.replace, PROJECT_REJECTED_ROWS, projects.rejected),
        )
    remarks = dict.fromkeys([*input_remarks(job, projects.rejected, PROJECT_REJECTED_ROWS), *model.remarks])
    return outcome_of(job, Report(_TITLE, list(remarks), [alerts]), [], None, _NEXT)


def _assigned(job: Job, projects: DataFrame, model: stored.ProfileModel) -> DataFrame:
    rows, text = projects.select("project_id", "status", *VARIABLES), model.as_text()

    def assign(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in joined(batches, _ROWS_AT_ONCE):
            results = stored.from_text(text).predict(batch.select(VARIABLES).to_pandas())
            arrays = [pa.array(results[field.name], field.type) for field in _RESULTS]
            yield pa.RecordBatch.from_arrays([*batch.columns, *arrays], [*batch.schema.names, *_RESULTS.names])

    return job.keep(rows.mapInArrow(assign, StructType([*rows.schema, *from_arrow_schema(_RESULTS)])))


def _stamped(job: Job, rows: DataFrame, registered: Registered) -> DataFrame:
    job.model_uri = registered.uri
    return rows.withColumns({"model_version": F.lit(registered.version), "run_id": F.lit(job.run_id)})
