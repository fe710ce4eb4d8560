"""Evaluating a model beside its baselines, on the executors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from procrisk.evaluation.bootstrap import Resampler, estimate

CHANCE = "chance"


class Figure(NamedTuple):
    model: str
    split: str
    level: str
    metric: str
    value: float
    low: float
    high: float


_FIGURE_DDL = "model string, split string, level string, metric string, value double, low double, high double"


def evaluate(cases: DataFrame, model: str, baselines: Sequence[str], seed: int) -> list[Figure]:
    """Measure each `split` and `level` of the cases in a task of its own.

    Cases have a Resampler's columns, the model's `risk_score` and `flagged`, and a column for each baseline.
    """

    def measure(part: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(measure_cases(part, model, baselines, seed), columns=Figure._fields)

    rows = cases.groupBy("split", "level").applyInPandas(measure, _FIGURE_DDL).collect()
    return sorted(Figure(*row) for row in rows)


def measure_cases(cases: pd.DataFrame, model: str, baselines: Sequence[str], seed: int) -> list[Figure]:
    """The figures for the cases of one split and level."""
    cases = cases.sort_values(["group", "risk_score", "flagged"])
    resampler = Resampler(cases, seed)
    measured = {
        model: resampler.ranking(cases["risk_score"].to_numpy()) | resampler.decision(cases["flagged"].to_numpy(bool)),
        **{baseline: resampler.ranking(cases[baseline].to_numpy()) for baseline in baselines},
        CHANCE: resampler.ranking(np.zeros(len(cases))),
    }
    split, level = cases[["split", "level"]].iloc[0]
    return [
        Figure(ranking, split, level, metric, *estimated)
        for ranking, measures in measured.items()
        for metric, values in measures.items()
        if (estimated := estimate(values))
    ]
