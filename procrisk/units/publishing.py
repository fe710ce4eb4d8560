"""Scoring units, and writing their tables."""

from collections.abc import Sequence
from functools import partial, reduce

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.ensembles.bayes.network import Network
from procrisk.ensembles.learners import Matrix
from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.registry import Registered
from procrisk.evaluation.figures import Figure
from procrisk.lake.job import Job
from procrisk.lake.tables.records import METRICS
from procrisk.lake.tables.units import UNIT_AGENCIES, UNIT_REJECTED_ROWS, UNIT_RULES, UNIT_SCORES
from procrisk.spark.expressions import total
from procrisk.spark.literals import literal_rows, rows_from_pandas
from procrisk.spark.plans import together
from procrisk.tracking import append_records
from procrisk.units.features import Definition
from procrisk.units.rules import Rule, explain_units, rules_of
from procrisk.units.study import TEST
from procrisk.units.tables import Tables, key_of

# The paper's. Each holds its lower end.
_BANDS = {"Very Low": 0.0, "Low": 0.2, "Medium": 0.4, "High": 0.6, "Very High": 0.8}


def definitions_in(model: Ensemble) -> list[Definition]:
    return [Definition(*each) for each in model.facts["definitions"]]


def rules_in(model: Ensemble) -> list[Rule]:
    return list(rules_of(_network(model), definitions_in(model)).values())


def band_of(scores: pd.Series) -> pd.Series:
    return pd.cut(scores, [*_BANDS.values(), 2], labels=list(_BANDS), right=False)


def scored(units: pd.DataFrame, model: Ensemble, x: Matrix) -> pd.DataFrame:
    scores = pd.Series(_network(model).predict(x))
    reasons, contributions = zip(*explain_units(_network(model), definitions_in(model), x), strict=True)
    return units.assign(
        risk_score=scores,
        risk_band=band_of(scores),
        held_out_score=units["held_out_score"].mask(units["split"] == TEST, scores),
        reasons=reasons,
        contributions=contributions,
        features=[dict(zip(model.inputs, row, strict=True)) for row in x.tolist()],
    )


def write(
    job: Job,
    tables: Tables,
    scores: pd.DataFrame,
    registered: Registered | None,
    rules: Sequence[Rule] | None = None,
    figures: Sequence[Figure] = (),
) -> None:
    """Without `rules`, the model is an earlier one, and the units join those that the lake has."""
    job.model_uri = registered.uri if registered else None
    origin = {"model_version": F.lit(registered.version if registered else None), "run_id": F.lit(job.run_id)}
    rows = rows_from_pandas(job.spark, scores.filter(UNIT_SCORES.columns), UNIT_SCORES.ddl).withColumns(origin)
    if rules is None and (earlier := job.lake.pinned(UNIT_SCORES)) is not None:
        rows = _merged(rows, earlier)
    agencies = (
        rows.where(F.col("agency").isNotNull())
        .groupBy("agency")
        .agg(
            F.count("*").alias("units"),
            F.count_if("label").alias("positives"),
            (total("risk_score") / F.count("*")).alias("mean_risk"),
            F.max("risk_score").alias("max_risk"),
        )
    )
    written = [(UNIT_SCORES, rows), (UNIT_AGENCIES, agencies.withColumn("run_id", origin["run_id"]))]
    if tables.rejected:
        written.append((UNIT_REJECTED_ROWS, reduce(DataFrame.unionByName, tables.rejected)))
    if rules is not None:
        written.append(
            (UNIT_RULES, literal_rows(job.spark, map(Rule._asdict, rules), UNIT_RULES.ddl).withColumns(origin))
        )
    together(*(partial(job.lake.replace, *each) for each in written), partial(append_records, job, METRICS, figures))


def _network(model: Ensemble) -> Network:
    [[network]] = model.parsed_members()
    assert isinstance(network, Network)
    return network


def _merged(rows: DataFrame, earlier: DataFrame) -> DataFrame:
    """A unit that is scored again keeps its label and split, and what the new table does not say of it."""
    rows, earlier = (each.withColumn("key", key_of(F.col("unit_id"))) for each in (rows, earlier))
    kept, filled = ("label", "split", "held_out_score"), ("unit_name", "agency")
    before = earlier.select("key", *(F.col(name).alias(f"old_{name}") for name in (*kept, *filled)))
    columns = {name: F.coalesce(f"old_{name}", name) for name in kept} | {
        name: F.coalesce(name, f"old_{name}") for name in filled
    }
    renewed = rows.join(before, "key", "left").withColumns(columns).select(*earlier.columns)
    return renewed.unionByName(earlier.join(rows, "key", "anti"))
