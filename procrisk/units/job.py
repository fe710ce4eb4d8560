"""`procrisk unit-risk`. An argument that is given overrides the same key in `settings`."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from procrisk.ensembles.registry import CHALLENGER, Registry, tracking_uri
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, running, stage
from procrisk.lake.location import Location
from procrisk.lake.tables import tables_in
from procrisk.lake.tables import units as unit_tables
from procrisk.lake.tables.inputs import CONTRACTS
from procrisk.lake.tables.records import METRICS
from procrisk.reading.simulated import is_simulated
from procrisk.reading.sources import expand_local
from procrisk.reports.page import Report
from procrisk.reports.wording import SIMULATED
from procrisk.settings import PathLike, Paths, Settings
from procrisk.tracking import Outcome, give_aliases, log_run, outcome_of
from procrisk.units import findings, publishing
from procrisk.units.buyers import buyers_as_units
from procrisk.units.features import feature_matrix
from procrisk.units.labels import labels_of
from procrisk.units.study import NEW, study_units
from procrisk.units.tables import OWN, Tables, add_related, read_units

_NEXT = "SELECT unit_id, risk_score, risk_band, reasons FROM unit_scores ORDER BY risk_score DESC LIMIT 20"


def unit_risk(
    units: Paths | None = None,
    label: str | None = None,
    lake: PathLike | None = None,
    *,
    id: str | None = None,
    agency: str | None = None,
    label_list: Paths | None = None,
    score_only: bool = False,
    settings: Settings | None = None,
    spark: SparkSession | None = None,
) -> Outcome:
    """Rank a table's units, or else the lake's buyers, with a new model or, if `score_only`, the registered one."""
    settings = settings or Settings()
    given = {"label": label, "id": id, "agency": agency, "label_list": label_list}
    own = settings.unit_risk.model_dump() | {key: value for key, value in given.items() if value is not None}
    settings = settings.overridden(units=units, lake=lake, unit_risk=own)
    _check(settings, score_only)
    with running("unit-risk", settings, spark) as job:
        for table in (*tables_in(unit_tables), METRICS):
            job.lake.facts(table)
        return _score_new(job) if score_only else _train(job)


def _check(settings: Settings, score_only: bool) -> None:
    """Find slips before Spark takes its seconds to start."""
    own = settings.unit_risk
    if not score_only and bool(own.label) == bool(own.label_list):
        raise ProcriskError("Give either --label COLUMN, or --label-list PATH with the positive units.")
    if not settings.units and (own.label or own.agency):
        raise ProcriskError("--label and --agency are columns of --units PATH. The lake's buyers take --label-list.")
    if bool(own.grounds_column) != bool(own.grounds):
        raise ProcriskError(
            "unit_risk.grounds_column needs unit_risk.grounds, the words that mean corruption, and the reverse."
        )
    expand_local(settings.inputs)
    tracking_uri(settings.mlflow, Location.of(settings))


def _train(job: Job) -> Outcome:
    with stage("Reading"):
        tables = read_units(job, None) if job.settings.units else buyers_as_units(job)
        labels = labels_of(job, tables)
        add_related(job, tables)
    with ThreadPoolExecutor(1) as pool:
        # MLflow takes seconds to open.
        opening = pool.submit(Registry, job.settings.mlflow, job.lake.location)
        study = study_units(job, tables, labels)
    registry, model, winner = opening.result(), study.model, study.comparison.winner
    objections = model.facts["objections"]
    if not model.features:
        job.notes.append("No model clearly beats chance, so every unit has the base rate and no model is registered.")
    elif objections:
        job.notes.append(f"The model failed validation: {'; '.join(objections)}. Its scores and rules may be noise.")

    with stage("Registering and writing"):
        scores, rules = publishing.scored(study.units, model, study.x), publishing.rules_in(model)
        report = _report(job, tables, f"{len(scores):,} units, of which {labels.sum():,} are positive.")
        report.sections += [
            *findings.study_sections(study),
            *findings.strongest_rules(rules),
            *findings.score_sections(scores),
        ]
        run = log_run(job, registry, winner._asdict(), study.figures, report.files())
        registered = registry.register(run, model, job.settings.mlflow.unit_risk_model) if model.features else None
        publishing.write(job, tables, scores, registered, rules, study.figures)
    if registered:
        give_aliases(registry, registered, has_passed=not objections)
    return outcome_of(job, report, study.figures, run.artifact_uri, _NEXT)


def _score_new(job: Job) -> Outcome:
    name = job.settings.mlflow.unit_risk_model
    registry = Registry(job.settings.mlflow, job.lake.location)
    # The newest, since scores of two models must not share a table.
    if not (found := registry.load(name, CHALLENGER)):
        raise ProcriskError(f"No model is registered as {name}. Run once without --score-only.")
    model, registered = found
    earlier = job.lake.find(unit_tables.UNIT_SCORES.name)
    if earlier is not None and not earlier.where(~F.col("model_version").eqNullSafe(registered.version)).isEmpty():
        raise ProcriskError(
            f"Version {registered.version} did not score the lake's units. Train again, or use another lake."
        )
    if model.facts["objections"]:
        job.notes.append(f"Version {registered.version} failed validation, so its scores may be noise.")
    own = job.settings.unit_risk
    job.settings = job.settings.overridden(unit_risk=own.model_dump() | {"id": own.id or model.facts["id"]})
    definitions = publishing.definitions_in(model)
    with stage("Reading"):
        columns = sorted({each.column for each in definitions if each.table == OWN and each.column})
        tables = read_units(job, columns) if job.settings.units else buyers_as_units(job)
        add_related(job, tables, {each.table for each in definitions})
    with stage("Scoring and writing"):
        x = feature_matrix(tables.units["key"], tables.cells, definitions)
        units = tables.units.assign(label=pd.array([None] * len(x), "boolean"), split=NEW, held_out_score=np.nan)
        scores = publishing.scored(units, model, x)
        report = _report(job, tables, f"{len(scores):,} units, scored with version {registered.version}.")
        report.sections += findings.score_sections(scores)
        publishing.write(job, tables, scores, registered)
    return outcome_of(job, report, [], None, _NEXT)


def _report(job: Job, tables: Tables, opening: str) -> Report:
    is_invented = any(map(is_simulated, job.input_files)) or (
        not job.settings.units and job.lake.facts(CONTRACTS).get("simulated")
    )
    rejected = sum(rows.count() for rows in tables.rejected)
    remarks = [
        SIMULATED if is_invented else "",
        opening,
        rejected and f"{rejected:,} rows could not be used; see the table unit_rejected_rows.",
    ]
    return Report("Risk of management units", [remark for remark in remarks if remark])
