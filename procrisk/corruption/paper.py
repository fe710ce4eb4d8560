"""The hyper-forest paper's own method. It splits contracts, not suppliers, so its figures are optimistic."""

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.ensembles.fitting import fit_members
from procrisk.ensembles.learners import Recipe
from procrisk.ensembles.model import Ensemble, Feature
from procrisk.ensembles.sampling import LABEL, OWN_FOLD, WEIGHT, balanced_samples, with_split
from procrisk.evaluation.measures import threshold_nearest_corner
from procrisk.settings import Settings

SHARES = {"train": 0.5, "calibration": 0.2, "test": 0.3}
_TREES = 500
# A list that matches very few contracts would otherwise ask for thousands of forests.
_MOST_FORESTS = 200
_IN_NO_FOLD = -1


def with_paper_split(variables: DataFrame, labels: DataFrame, seed: int) -> DataFrame:
    """Add `label` and the stratified `split`."""
    labelled = variables.join(labels.select("supplier_id", F.col("sanctioned").alias(LABEL)), "supplier_id", "inner")
    splits = with_split(labelled.select("contract_id", LABEL), "contract_id", SHARES, seed)
    return variables.join(splits, "contract_id", "inner")


def train_hyper_forest(rows: DataFrame, features: list[Feature], settings: Settings) -> Ensemble:
    recipe = Recipe(settings.learner or "random_forest", settings.trees or _TREES, unpruned=True)
    forests = settings.members or _MOST_FORESTS
    training = rows.where(F.col("split") == "train").withColumns({OWN_FOLD: F.lit(_IN_NO_FOLD), WEIGHT: F.lit(1.0)})
    samples = balanced_samples(training, "contract_id", 1, forests, settings.seed)
    return Ensemble(recipe, features, fit_members(samples, features, recipe, settings.seed, forests), by_vote=True)


def calibrated_threshold(scores: DataFrame) -> float:
    """The share of votes from which to flag, chosen on the calibration set."""
    positives = F.sum(F.col(LABEL).cast("int"))
    calibration = scores.where(F.col("split") == "calibration")
    counts = calibration.groupBy("risk_score").agg(positives, F.count("*") - positives).collect()
    return threshold_nearest_corner(*np.array(counts, dtype=float).T)
