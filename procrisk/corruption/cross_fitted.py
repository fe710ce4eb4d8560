"""The default method: no contract is scored by a model that saw its supplier's label."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.ensembles.fitting import fit_members
from procrisk.ensembles.learners import Recipe
from procrisk.ensembles.model import Ensemble, Feature, TrainedOn
from procrisk.ensembles.sampling import LABEL, OWN_FOLD, WEIGHT, balanced_samples, with_folds
from procrisk.ensembles.scoring import with_common_scale
from procrisk.lake.job import Job

_TREES = 150
_MEMBERS_PER_FOLD = 4


def train_cross_fitted(
    job: Job, variables: DataFrame, features: list[Feature], labels: DataFrame, aliases: DataFrame
) -> Ensemble:
    settings = job.settings
    recipe = Recipe(settings.learner or "lightgbm", settings.trees or _TREES)
    members = settings.members or _MEMBERS_PER_FOLD
    # Each supplier weighs the same, or the few with a thousand contracts would be all that a member learns.
    weighted = labels.select("supplier_id", F.col("sanctioned").alias(LABEL), (1 / F.col("contracts")).alias(WEIGHT))
    suppliers = job.keep(with_folds(weighted, "supplier_id", settings.folds, settings.seed))
    rows = variables.join(suppliers, "supplier_id", "inner")
    samples = job.keep(balanced_samples(rows, "contract_id", settings.folds, members, settings.seed))
    fitted = fit_members(samples, features, recipe, settings.seed, tasks=settings.folds * members)
    seen = samples.select("supplier_id", OWN_FOLD, LABEL).distinct().join(aliases, "supplier_id", "inner")
    trained_on = {
        alias: TrainedOn(fold, label) for alias, fold, label in seen.select("alias", OWN_FOLD, LABEL).collect()
    }
    model = Ensemble(recipe, features, fitted, group="supplier_id", trained_on=trained_on)
    return with_common_scale(model, rows, "contract_id", suppliers.count(), settings.seed)
