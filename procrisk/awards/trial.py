"""Training a model on the earlier awards, and measuring it on the later ones beside its baselines."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pandas as pd
from pyspark.sql import functions as F

from procrisk.awards.baselines import BASELINES, CHECKLIST, baseline_scores
from procrisk.awards.dataset import Dataset
from procrisk.awards.design import AMOUNT, OUTCOME, TEST, TRAIN, with_outcome
from procrisk.awards.training import expected_overrun, train, usable_features
from procrisk.ensembles.model import Ensemble
from procrisk.errors import ProcriskError
from procrisk.evaluation.figures import CHANCE, Figure, measure_cases
from procrisk.evaluation.measures import at_budget
from procrisk.evaluation.validation import CHAMPION_BASELINE, objections_to
from procrisk.settings import Settings
from procrisk.spark.expressions import draw
from procrisk.spark.plans import together

MODEL, BY_DOLLARS, BY_SIZE = "x_pra", "x_pra_expected_overrun", "baseline_planned_value"
COMPARED = ("auc", at_budget("capture", 0.1), at_budget("money_captured", 0.1))
FLAGGED_SHARE = 0.05
# Of each split. This bounds the driver's memory.
MOST_AWARDS = 200_000
_FEWEST = {TRAIN: 20, TEST: 5}
_FEWEST_TO_TRAIN_ON = 200


class TooFewAwardsError(ProcriskError):
    """No model can be trained and tested on these awards."""


@dataclass(frozen=True)
class Trial:
    """`test` has each ranking's scores."""

    model: Ensemble
    training: pd.DataFrame
    test: pd.DataFrame
    figures: list[Figure]

    @property
    def objections(self) -> list[str]:
        return objections_to((each for each in self.figures if each.model == MODEL), {CHECKLIST: BASELINES[CHECKLIST]})


def try_model(data: Dataset, champion: Ensemble | None, settings: Settings) -> Trial:
    design = data.design
    training, test = _samples(data, settings.seed)
    for split, rows in ((TRAIN, training), (TEST, test)):
        overruns = int(rows[OUTCOME].sum())
        if min(overruns, len(rows) - overruns) < _FEWEST[split] or len(training) < _FEWEST_TO_TRAIN_ON:
            raise TooFewAwardsError(
                f"there are {len(rows):,} awards to {split} on, with {overruns:,} overruns. Training needs "
                f"{_FEWEST_TO_TRAIN_ON} awards with {_FEWEST[TRAIN]} of each outcome, and testing {_FEWEST[TEST]}"
            )
    if not (features := usable_features(training)):
        raise TooFewAwardsError("the awards do not differ in any feature")
    with ThreadPoolExecutor(1) as pool:
        baselines = pool.submit(baseline_scores, training, test, features, settings.seed)
        model = train(training, settings)
        test = test.join(model.predict(test)).assign(**baselines.result(), **{BY_SIZE: test["planned_value"]})
    test[BY_DOLLARS] = expected_overrun(model, test["probability"], test["planned_value"])
    # A champion that trained on any of these awards would look better than it is.
    if champion and champion.facts["trained_until"] < str(test["award_date"].min()):
        test[CHAMPION_BASELINE] = champion.predict(test)["risk_score"]
    definitions = {
        "follow_up_days": design.follow_up_days,
        "fiscal_year_starts": settings.cost_growth.fiscal_year_starts,
        "trained_until": str(training["award_date"].max()),
    }
    return Trial(replace(model, facts=model.facts | definitions), training, test, _figures(test, settings.seed))


def _samples(data: Dataset, seed: int) -> list[pd.DataFrame]:
    """The awards to train on and to test on, each in a random order."""
    awards = with_outcome(data.awards, data.design.follow_up_days).withColumn("split", data.design.split)
    counts = dict(map(tuple, awards.groupBy("split").count().collect()))
    share = F.coalesce(
        *(F.when(F.col("split") == split, MOST_AWARDS / counts.get(split, 1)) for split in (TRAIN, TEST))
    )
    drawn = awards.select(
        "award_id", "split", "planned_value", OUTCOME, AMOUNT, draw("award_id", seed, "sample").alias("draw")
    )
    sample = data.features.join(F.broadcast(drawn.where(F.col("draw") < share)), "award_id", "inner")
    rows = pd.DataFrame(sample.toPandas()).sort_values("draw")
    return [rows[rows["split"] == split].reset_index(drop=True) for split in (TRAIN, TEST)]


def _figures(test: pd.DataFrame, seed: int) -> list[Figure]:
    cases = test.assign(group=test["award_id"], label=test[OUTCOME], rows=1, money=test[AMOUNT])

    def measured(model: str, scores: pd.Series, baselines: list[str]) -> list[Figure]:
        own = cases.assign(risk_score=scores, flagged=scores.rank(pct=True) > 1 - FLAGGED_SHARE)
        found = measure_cases(own, model, baselines, seed, COMPARED)
        return [Figure(row[0], TEST, "award", *row[1:]) for row in found]

    by_risk, by_dollars = together(
        lambda: measured(MODEL, test["risk_score"], [name for name in (*BASELINES, CHAMPION_BASELINE) if name in test]),
        lambda: measured(BY_DOLLARS, test[BY_DOLLARS], [BY_SIZE]),
    )
    return by_risk + [figure for figure in by_dollars if figure.model != CHANCE]
