"""The hyper-forest paper's own method. It splits contracts, not suppliers, so its figures are optimistic."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.dataset import Dataset, LabelCounts, with_sanctioned
from procrisk.corruption.intake.money import PESOS, in_ppp_dollars
from procrisk.corruption.method import Method
from procrisk.ensembles.fitting import features_named, fit_members
from procrisk.ensembles.learners import Recipe
from procrisk.ensembles.model import Ensemble, Feature
from procrisk.ensembles.sampling import LABEL, OWN_FOLD, WEIGHT, balanced_samples, with_split
from procrisk.ensembles.scoring import scored
from procrisk.errors import ProcriskError
from procrisk.evaluation.measures import Array, threshold_nearest_corner
from procrisk.lake.job import stage
from procrisk.lake.tables.inputs import SANCTION_MATCHES
from procrisk.spark.plans import slow_tasks
from procrisk.text import alternatives

SHARES = {"train": 0.5, "calibration": 0.2, "test": 0.3}
_TREES = 500
# A list that matches very few contracts would otherwise ask for thousands of forests.
_MOST_FORESTS = 200
_IN_NO_FOLD = -1


class HyperForest(Method):
    unit = ("contract_id", "year")
    _rows: DataFrame
    _usable: list[str]

    def prepare_features(self) -> None:
        with stage("Computing features"):
            contracts, self.money = in_paper_money(self.data)
            self._rows, self._usable = self.stored_variables(contracts)

    def train(self, counts: LabelCounts) -> tuple[Ensemble, DataFrame]:
        settings = self.job.settings
        rows = self.job.keep(with_paper_split(self._rows, self.data.labels, settings.seed))
        recipe = Recipe(settings.learner or "random_forest", settings.trees or _TREES, unpruned=True)
        forests = settings.members or _MOST_FORESTS
        features = chosen_variables(features_named(self._rows, self._usable), settings.variables)
        samples = training_samples(rows, forests, settings.seed)
        model = fit_hyper_forest(samples, features, recipe, settings.seed, forests)
        votes = self.job.keep(self._votes(rows, model))
        facts = {**self.model_facts(), "threshold": calibrated_threshold(votes), "ingest": self._last_ingest()}
        return replace(model, facts=facts), votes

    def score(self, model: Ensemble) -> DataFrame:
        self.check_fits(model, self._rows)
        if model.facts["ingest"] != self._last_ingest():
            self.refuse_model("was trained before the last ingest, so its split no longer describes these contracts")
        return self._votes(with_paper_split(self._rows, self.data.labels, model.facts["seed"]), model)

    def _votes(self, rows: DataFrame, model: Ensemble) -> DataFrame:
        return scored(rows, model, [*self.unit, "split", LABEL]).withColumn("contracts", F.lit(1))

    def _last_ingest(self) -> object:
        return self.job.lake.facts(SANCTION_MATCHES).get("run_id")


def in_paper_money(data: Dataset) -> tuple[DataFrame, str | None]:
    """The contracts with their spending in PPP dollars if it is in pesos, and the name of the unit."""
    if data.facts["currency"] != PESOS:
        data.job.notes.append("Money was not turned into PPP dollars: that needs pesos (--set currency=MXN).")
        return data.contracts, data.facts["currency"]
    return data.contracts.withColumn("spending", in_ppp_dollars(F.col("spending"), F.col("year"))), "PPP dollars"


def chosen_variables(usable: Sequence[Feature], names: Sequence[str]) -> list[Feature]:
    known = [feature.name for feature in usable]
    if unknown := [name for name in names if name not in known]:
        raise ProcriskError(f"variables: this input has no {alternatives(unknown)}. It has {', '.join(known)}.")
    return [feature for feature in usable if not names or feature.name in names]


def with_paper_split(variables: DataFrame, labels: DataFrame, seed: int, unit: str = "contract_id") -> DataFrame:
    """Add `label` and the stratified `split`. The paper's unit is the contract."""
    labelled = with_sanctioned(variables, labels).withColumnRenamed("sanctioned", LABEL)
    units = labelled.select(unit, LABEL)
    splits = with_split(units if unit == "contract_id" else units.distinct(), unit, SHARES, seed)
    return variables.join(splits, unit, "inner").repartition(slow_tasks(variables.sparkSession), "contract_id")


def training_samples(rows: DataFrame, forests: int, seed: int) -> DataFrame:
    training = rows.where(F.col("split") == "train").withColumns({OWN_FOLD: F.lit(_IN_NO_FOLD), WEIGHT: F.lit(1.0)})
    return balanced_samples(training, "contract_id", 1, forests, seed)


def fit_hyper_forest(samples: DataFrame, features: list[Feature], recipe: Recipe, seed: int, forests: int) -> Ensemble:
    return Ensemble(recipe, features, fit_members(samples, features, recipe, seed, forests), by_vote=True)


def calibrated_threshold(scores: DataFrame) -> float:
    """The share of votes from which to flag, chosen on the calibration set."""
    return threshold_nearest_corner(*class_counts_by_score(scores.where(F.col("split") == "calibration")))


def class_counts_by_score(scores: DataFrame) -> Array:
    """Three rows: the distinct scores from the top, their positives and their negatives. Votes have few values."""
    counts = scores.groupBy("risk_score").agg(F.count_if(LABEL), F.count_if(~F.col(LABEL))).collect()
    return np.array(sorted(counts, reverse=True), dtype=float).T
