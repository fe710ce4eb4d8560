"""The default method: suppliers' yearly profiles, each scored by members that never saw that supplier's label."""

import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from procrisk.corruption.cases import UNSEEN
from procrisk.corruption.dataset import LabelCounts, with_sanctioned
from procrisk.corruption.method import CONTRACT_COLUMNS, Method
from procrisk.corruption.outputs import BACKTEST
from procrisk.corruption.profiles.explained import reasons_for_the_top
from procrisk.corruption.profiles.signals import FEATURES
from procrisk.corruption.profiles.window import supplier_profiles
from procrisk.ensembles.calibration import with_calibration, with_common_scale
from procrisk.ensembles.fitting import fit_members
from procrisk.ensembles.learners import Recipe
from procrisk.ensembles.model import FOLD, Ensemble, Feature, TrainedOn
from procrisk.ensembles.sampling import LABEL, OWN_FOLD, WEIGHT, balanced_samples, with_folds
from procrisk.ensembles.scoring import scored, with_recorded_folds
from procrisk.lake.job import stage, together
from procrisk.lake.tables.features import SUPPLIER_FEATURES
from procrisk.spark.expressions import draw

_TREES = {"extra_trees": 40, "random_forest": 40, "lightgbm": 150, "synapseml": 150}
_MEMBERS_PER_FOLD = 10
# The driver holds this many suppliers, however large the lake is.
_REFERENCE_SUPPLIERS, _REFERENCE_POSITIVES = 25_000, 5_000
_PROFILE = ["supplier_id", "year"]


class CrossFitted(Method):
    profiles: DataFrame
    _scored: DataFrame

    def prepare_features(self) -> None:
        _, self.profiles = together(
            lambda: self.stored_variables(self.data.contracts),
            lambda: self.stored(SUPPLIER_FEATURES, lambda: supplier_profiles(self.data.contracts)),
        )

    def train(self, counts: LabelCounts) -> Ensemble:
        settings = self.job.settings
        learner = settings.learner or "extra_trees"
        recipe = Recipe(learner, settings.trees or _TREES[learner])
        members = settings.members or _MEMBERS_PER_FOLD
        # Each supplier weighs the same, however many years or contracts it has.
        weighted = self.profiles.withColumn(WEIGHT, 1 / F.count("*").over(Window.partitionBy("supplier_id")))
        rows = self.job.keep(
            with_sanctioned(weighted, self.data.labels).withColumn(LABEL, F.col("sanctioned") | F.col("namesake"))
        )
        chance = min(1.0, _REFERENCE_SUPPLIERS / counts.suppliers)
        positive_chance = max(chance, min(1.0, _REFERENCE_POSITIVES / counts.sanctioned))
        sample = self._sample(rows, chance, positive_chance)
        reference = sample[sample["is_drawn"]]
        features = _features_of(reference)

        # Any other near miss is no example of either class.
        examples = rows.where(F.col(LABEL) | ~F.col("doubtful"))
        folds = with_folds(
            examples.select("supplier_id", LABEL).distinct(), "supplier_id", settings.folds, settings.seed
        )
        examples = examples.join(folds.drop(LABEL), "supplier_id", "inner").withColumn(
            "profile", F.concat_ws(":", *_PROFILE)
        )
        samples = self.job.keep(
            balanced_samples(
                self.job.keep(examples), "profile", settings.folds, members, settings.seed, settings.member_rows
            )
        )
        fitted = fit_members(samples, features, recipe, settings.seed, tasks=2 * settings.folds)

        model = Ensemble(
            recipe,
            features,
            fitted,
            group="supplier_id",
            trained_on=self._trained_on(samples),
            facts=self.model_facts(),
        )
        stands_for = sample[LABEL].map({True: 1 / positive_chance, False: 1 / chance})
        return with_calibration(
            with_common_scale(model, reference), sample.assign(**{WEIGHT: stands_for, LABEL: sample["sanctioned"]})
        )

    def score(self, model: Ensemble, is_fresh: bool) -> DataFrame:
        profiles = self.profiles
        if not is_fresh:
            self.check_fits(model, profiles)
            profiles = with_recorded_folds(profiles, model, self.data.aliases)
        self._scored = self.job.keep(scored(profiles, model, keep=self.profiles.columns))
        scores = self._scored.select(*_PROFILE, "risk_score", "probability", FOLD)
        split = F.lit(BACKTEST if self.outputs.mode == BACKTEST else UNSEEN)
        return self.data.contracts.select(*CONTRACT_COLUMNS).join(scores, _PROFILE, "inner").withColumn("split", split)

    def reasons(self, model: Ensemble) -> DataFrame:
        with stage("Explaining"):
            reasons = self.job.keep(reasons_for_the_top(self._scored, model, self.job.settings.review_budget))
            reasons.count()
        return reasons

    def _sample(self, rows: DataFrame, chance: float, positive_chance: float) -> pd.DataFrame:
        """Suppliers drawn without regard to their label (`is_drawn`), and more of the positive ones."""
        drawn = draw("supplier_id", self.job.settings.seed, "reference")
        chosen = rows.where(drawn < F.when(F.col(LABEL), positive_chance).otherwise(chance))
        sample = pd.DataFrame(chosen.withColumn("is_drawn", drawn < chance).toPandas())
        return sample.sort_values(_PROFILE, ignore_index=True)

    def _trained_on(self, samples: DataFrame) -> dict[str, TrainedOn]:
        seen = samples.select("supplier_id", OWN_FOLD, LABEL).distinct()
        ids = (
            seen.join(self.data.aliases, "supplier_id", "inner")
            .select("alias", "supplier_id", OWN_FOLD, LABEL)
            .collect()
        )
        by_alias = {alias: TrainedOn(fold, label) for alias, _, fold, label in ids}
        return by_alias | {supplier: TrainedOn(fold, label) for _, supplier, fold, label in ids}


def _features_of(reference: pd.DataFrame) -> list[Feature]:
    """The features known somewhere. A gap takes the median, so that no model learns which file a row is from."""
    return [
        Feature(name, None, description.log_offset, float(reference[name].dropna().quantile(interpolation="lower")))
        for name, description in FEATURES.items()
        if reference[name].notna().any()
    ]
