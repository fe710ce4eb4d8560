"""What each threshold would do: the paper's Figures 4, 5, 7 and 8."""

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from procrisk.corruption.paper import class_counts_by_score
from procrisk.evaluation.measures import decision_measures, threshold_nearest_corner


def threshold_sweep(scores: DataFrame) -> pd.DataFrame:
    """The counts and measures of flagging from each score up, highest first."""
    thresholds, positives, negatives = class_counts_by_score(scores)
    hits, false_alarms = positives.cumsum(), negatives.cumsum()
    counts = {
        "hits": hits,
        "false_alarms": false_alarms,
        "misses": hits[-1] - hits,
        "passes": false_alarms[-1] - false_alarms,
    }
    table = pd.DataFrame({**counts, **decision_measures(**counts)}, pd.Index(thresholds, name="threshold"))
    return table.assign(is_nearest_corner=thresholds == threshold_nearest_corner(thresholds, positives, negatives))


def roc_curve(sweep: pd.DataFrame) -> pd.DataFrame:
    false_rate = pd.Index(np.r_[0, 1 - sweep["specificity"]], name="false_positive_rate")
    return pd.DataFrame({"model": np.r_[0, sweep["recall"]], "chance": false_rate}, false_rate)


def confusion_matrix(sweep: pd.DataFrame, threshold: float) -> pd.DataFrame:
    """Each class's shares, as the paper shows them."""
    reached = sweep[sweep.index >= threshold]
    recall, specificity = reached[["recall", "specificity"]].iloc[-1] if len(reached) else (0.0, 1.0)
    return pd.DataFrame(
        [[recall, 1 - recall], [1 - specificity, specificity]],
        pd.Index(["sanctioned", "not sanctioned"], name="class"),
        ["flagged", "not flagged"],
    )
