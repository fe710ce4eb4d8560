"""Evaluating a model beside its baselines, on the executors."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.evaluation.bootstrap import Resampler, estimate
from procrisk.evaluation.measures import at_budget

CHANCE = "chance"
_LEVELS = ("contract", "supplier")
COMPARED = ("auc", "average_precision", at_budget("capture", 0.05))


class Figure(NamedTuple):
    model: str
    split: str
    level: str
    metric: str
    value: float
    low: float
    high: float

    def shown(self, decimals: int = 2) -> str:
        """The value with its interval, which chance does without."""
        style = f".{decimals}f" if self.metric in ("auc", "average_precision") else ".0%"
        value = f"{self.value:{style}}"
        return value if self.model == CHANCE else f"{value} ({self.low:{style}}-{self.high:{style}})"


_FIGURE_DDL = "model string, split string, level string, metric string, value double, low double, high double"


def gain(metric: str, baseline: str) -> str:
    """The name of a model's lead over a baseline, measured on the same resamples."""
    return f"{metric}_gain_over_{baseline}"


def evaluate(
    cases: DataFrame,
    model: str,
    baselines: Sequence[str],
    subsets: Mapping[str, Column],
    seed: int,
) -> list[Figure]:
    """Measure each `split` of the cases, and each subset of it, at the level of rows and at that of groups.

    Cases have a Resampler's columns, the model's `risk_score` and `flagged`, and a column for each baseline.
    A group scores as its highest case. A subset's figures have the split `split/subset`.
    """
    subset_names = {f"subset_{place}": name for place, name in enumerate(subsets)}

    def measure(part: pd.DataFrame) -> pd.DataFrame:
        split, level = part[["split", "level"]].iloc[0]
        part = part.drop(columns=["split", "level"])
        part = part.sort_values(["group", "risk_score", "flagged"])
        if level == _LEVELS[1]:
            groups = part.groupby("group", as_index=False)
            part = groups.max().assign(rows=1, money=groups["money"].sum()["money"])
        parts = {split: part, **{f"{split}/{name}": part[part[column]] for column, name in subset_names.items()}}
        rows = [
            (ranking, name, level, *rest)
            for name, own in parts.items()
            if own["label"].nunique() == 2
            for ranking, *rest in measure_cases(own, model, baselines, seed)
        ]
        return pd.DataFrame(rows, columns=Figure._fields)

    marks = [condition.alias(column) for column, condition in zip(subset_names, subsets.values(), strict=True)]
    needed = cases.select(
        "split",
        F.xxhash64("group").alias("group"),
        "label",
        "rows",
        "money",
        "risk_score",
        "flagged",
        *baselines,
        *marks,
    )
    by_level = needed.withColumn("level", F.explode(F.array(*map(F.lit, _LEVELS)))).groupBy("split", "level")
    return sorted(Figure(*row) for row in by_level.applyInPandas(measure, _FIGURE_DDL).collect())


def measure_cases(
    cases: pd.DataFrame, model: str, baselines: Sequence[str], seed: int, compared: Sequence[str] = COMPARED
) -> Iterator[tuple[str, str, float, float, float]]:
    """Yield the ranking, the metric, its value and its interval."""
    resampler = Resampler(cases, seed)
    others = {baseline: resampler.ranking(cases[baseline].to_numpy()) for baseline in baselines}
    others[CHANCE] = resampler.ranking(np.zeros(len(cases)))
    own = resampler.ranking(cases["risk_score"].to_numpy()) | resampler.decision(cases["flagged"].to_numpy(bool))
    own |= {gain(metric, name): own[metric] - other[metric] for name, other in others.items() for metric in compared}
    for ranking, measures in {model: own, **others}.items():
        for metric, values in measures.items():
            if estimated := estimate(values):
                yield (ranking, metric, *estimated)
