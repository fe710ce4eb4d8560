"""The default method: suppliers' yearly profiles, each scored by members that never saw that supplier's label."""

from dataclasses import replace
from functools import cached_property, partial

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.cases import UNSEEN
from procrisk.corruption.dataset import LabelCounts, with_sanctioned
from procrisk.corruption.flagging import Flags, raise_flags
from procrisk.corruption.method import Method
from procrisk.corruption.outputs import BACKTEST
from procrisk.corruption.profiles.explained import explained, top_profiles
from procrisk.corruption.profiles.signals import FEATURES
from procrisk.corruption.profiles.window import WINDOW_YEARS, supplier_profiles
from procrisk.ensembles.calibration import with_scales_and_calibration
from procrisk.ensembles.fitting import fit_members
from procrisk.ensembles.learners import Recipe
from procrisk.ensembles.model import Ensemble, Feature, TrainedOn, trained_on
from procrisk.ensembles.sampling import LABEL, OWN_FOLD, WEIGHT, balanced_samples, with_folds
from procrisk.ensembles.scoring import scored, with_recorded_folds
from procrisk.evaluation.drift import Shift, reference_of, shifts
from procrisk.lake.job import stage
from procrisk.lake.tables.features import FLAG_FEATURES, SUPPLIER_FEATURES
from procrisk.red_flags.summary import raised_share
from procrisk.spark.expressions import draw
from procrisk.spark.plans import broadcast_if_few, together

_TREES = {"extra_trees": 40, "random_forest": 40, "lightgbm": 150, "synapseml": 150}
_MEMBERS_PER_FOLD = 10
# The driver holds this many suppliers, however large the lake is.
_REFERENCE_SUPPLIERS, _REFERENCE_POSITIVES = 25_000, 5_000
_WATCHED_SUPPLIERS = 5_000
_PROFILE = ["supplier_id", "year"]


class CrossFitted(Method):
    unit = tuple(_PROFILE)
    profiles: DataFrame

    def prepare_features(self) -> None:
        flags = self.flags = raise_flags(self.job, self.outputs, self.data)
        with stage("Computing features"):
            _, self.profiles = together(
                lambda: self.stored_variables(self.data.contracts)[0],
                lambda: self.stored(SUPPLIER_FEATURES, partial(self._profiles_of, flags), WINDOW_YEARS, flags.years),
            )

    def train(self, counts: LabelCounts) -> tuple[Ensemble, DataFrame]:
        settings = self.job.settings
        learner = settings.learner or "extra_trees"
        recipe = Recipe(learner, settings.trees or _TREES[learner])
        members = settings.members or _MEMBERS_PER_FOLD
        # Drawn by their keys alone: a profile's features travel only to the members that take it.
        samples = self.job.keep(
            balanced_samples(self._examples(), "profile", settings.folds, members, settings.seed, settings.member_rows)
        )
        sample, sample_rows = self._sample(counts), samples.count()
        features = _features_of(sample[sample["is_drawn"]])
        rows = self.profiles.join(broadcast_if_few(samples, sample_rows), _PROFILE, "inner")
        model = Ensemble(
            recipe,
            features,
            fit_members(rows, features, recipe, settings.seed, settings.folds * members),
            group="supplier_id",
            trained_on=self._trained_on(samples),
            facts=self.model_facts(),
        )
        model = with_scales_and_calibration(model, sample)
        model = replace(model, facts={**model.facts, "drift": reference_of(self._watched(model))})
        return model, self._units(self.profiles, model)

    def score(self, model: Ensemble) -> DataFrame:
        self.check_fits(model, self.profiles)
        return self._units(with_recorded_folds(self.profiles, model, self.data.aliases), model)

    def reasons(self, model: Ensemble, units: DataFrame, suppliers: DataFrame) -> DataFrame:
        top = self.job.keep(top_profiles(units, suppliers, self.job.settings.review_budget))
        return explained(self.profiles.join(broadcast_if_few(top, top.count()), _PROFILE, "inner"), model)

    def drift(self, model: Ensemble) -> list[Shift]:
        return shifts(model.facts["drift"], self._watched(model), self.data.latest_year)

    def _watched(self, model: Ensemble) -> pd.DataFrame:
        names = [feature.name for feature in model.features]
        return self._latest[names].astype(float).join(model.predict(self._latest)["risk_score"])

    @cached_property
    def _latest(self) -> pd.DataFrame:
        """A sample of the latest year's profiles. A supplier that is in it stays in it."""
        latest = self.profiles.where(F.col("year") == self.data.latest_year)
        return pd.DataFrame(latest.orderBy(draw("supplier_id", 0, "drift")).limit(_WATCHED_SUPPLIERS).toPandas())

    def _profiles_of(self, flags: Flags, years: set[int]) -> DataFrame:
        shares = {
            name: raised_share(code) if code in flags.codes else F.max(F.lit(None))
            for code, name in FLAG_FEATURES.items()
        }
        of_years = flags.of_contracts.where(F.col("year").isin(*years)).groupBy(*_PROFILE)
        flagged = of_years.agg(*(share.alias(name) for name, share in shares.items()))
        profiles = supplier_profiles(self.data.contracts, [year for year in years if str(year) in self.data.years])
        return profiles.join(flagged.hint("shuffle_hash"), _PROFILE, "left")

    def _units(self, profiles: DataFrame, model: Ensemble) -> DataFrame:
        units = scored(profiles, model, keep=[*_PROFILE, "contracts_that_year"])
        split = F.lit(BACKTEST if self.outputs.mode == BACKTEST else UNSEEN)
        return units.withColumnRenamed("contracts_that_year", "contracts").withColumn("split", split)

    def _labelled(self, rows: DataFrame) -> DataFrame:
        return with_sanctioned(rows, self.data.labels).withColumn(LABEL, F.col("positive") | F.col("namesake"))

    def _examples(self) -> DataFrame:
        """The profiles to learn from. Each supplier weighs the same, however many years or contracts it has."""
        settings = self.job.settings
        years = self.profiles.select(*_PROFILE)
        # Any other near miss is no example of either class.
        suppliers = self._labelled(years.groupBy("supplier_id").count()).where(F.col(LABEL) | ~F.col("doubtful"))
        folds = with_folds(suppliers, "supplier_id", settings.folds, settings.seed)
        return self.job.keep(
            years.join(folds, "supplier_id", "inner").select(
                *_PROFILE,
                LABEL,
                OWN_FOLD,
                (1 / F.col("count")).alias(WEIGHT),
                F.concat_ws(":", *_PROFILE).alias("profile"),
            )
        )

    def _sample(self, counts: LabelCounts) -> pd.DataFrame:
        """Suppliers drawn without regard to their label (`is_drawn`), and more of the positive ones."""
        chance = min(1.0, _REFERENCE_SUPPLIERS / counts.suppliers)
        positive_chance = max(chance, min(1.0, _REFERENCE_POSITIVES / counts.sanctioned))
        drawn = draw("supplier_id", self.job.settings.seed, "reference")
        own_chance = F.when(F.col(LABEL), positive_chance).otherwise(chance)
        chosen = self._labelled(self.profiles).where(drawn < own_chance)
        marks = {"is_drawn": drawn < chance, WEIGHT: 1 / own_chance, LABEL: F.col("positive")}
        return pd.DataFrame(chosen.withColumns(marks).toPandas()).sort_values(_PROFILE, ignore_index=True)

    def _trained_on(self, samples: DataFrame) -> dict[str, TrainedOn]:
        seen = samples.select("supplier_id", OWN_FOLD, LABEL).distinct()
        ids = pd.DataFrame(seen.join(self.data.aliases, "supplier_id", "inner").toPandas())
        records = list(map(trained_on, ids[OWN_FOLD].tolist(), ids[LABEL].tolist()))
        return dict(zip(ids["alias"], records, strict=True)) | dict(zip(ids["supplier_id"], records, strict=True))


def _features_of(reference: pd.DataFrame) -> list[Feature]:
    """The features known somewhere. A gap takes the median, so that no model learns which file a row is from."""
    return [
        Feature(name, None, description.log_offset, float(reference[name].dropna().quantile(interpolation="lower")))
        for name, description in FEATURES.items()
        # A flag that is never raised would only slow the reasons down.
        if reference[name].nunique() > (name in FLAG_FEATURES.values())
    ]
