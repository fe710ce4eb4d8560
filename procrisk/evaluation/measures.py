"""The measures. Each takes counts for many resamples at once, one resample to a row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
BUDGETS = (0.001, 0.01, 0.05, 0.1, 0.2)


class Tiers(NamedTuple):
    """What each tier of a ranking holds, riskiest first. Within a tier there is no order."""

    positives: Array
    negatives: Array
    positive_money: Array


def at_budget(measure: str, budget: float) -> str:
    """A measure's name, such as `capture_at_5pct`."""
    return f"{measure}_at_{budget * 100:g}pct"


def ranking_measures(tiers: Tiers) -> dict[str, Array]:
    """AUC, average precision, and what each budget finds. A budget that ends inside a tie takes its share of it."""
    positives, negatives, money = tiers
    sizes = positives + negatives
    reviewed = sizes.cumsum(axis=1)
    found = positives.cumsum(axis=1)
    all_rows, all_positives = reviewed[:, -1], found[:, -1]
    measures = {
        "auc": _ratio((negatives * (found - positives / 2)).sum(axis=1), all_positives * (all_rows - all_positives)),
        "average_precision": _ratio(np.nansum(positives * _ratio(found, reviewed), axis=1), all_positives),
    }
    money_found, resamples = money.cumsum(axis=1), np.arange(len(sizes))
    for budget in BUDGETS:
        allowed = budget * all_rows
        last = resamples, (reviewed >= allowed[:, None]).argmax(axis=1)
        beyond = (reviewed[last] - allowed) / np.maximum(sizes[last], 1e-9)
        hits = found[last] - beyond * positives[last]
        measures[at_budget("precision", budget)] = _ratio(hits, allowed)
        measures[at_budget("capture", budget)] = _ratio(hits, all_positives)
        measures[at_budget("money_captured", budget)] = _ratio(
            money_found[last] - beyond * money[last], money_found[:, -1]
        )
    return measures


def decision_measures(hits: Array, false_alarms: Array, misses: Array, passes: Array) -> dict[str, Array]:
    """The measures of a yes-or-no decision. Those of the negative class are what the hyper-forest paper reports."""
    recall, specificity = _ratio(hits, hits + misses), _ratio(passes, passes + false_alarms)
    return {
        "accuracy": _ratio(hits + passes, hits + false_alarms + misses + passes),
        "balanced_accuracy": (recall + specificity) / 2,
        "recall": recall,
        "specificity": specificity,
        "precision": _ratio(hits, hits + false_alarms),
        "f1": _ratio(2 * hits, 2 * hits + false_alarms + misses),
        "negative_precision": _ratio(passes, passes + misses),
        "negative_f1": _ratio(2 * passes, 2 * passes + false_alarms + misses),
    }


def threshold_nearest_corner(scores: Array, positives: Array, negatives: Array) -> float:
    """The lowest score to flag, chosen as the point of the ROC curve nearest to (0, 1). Scores are distinct."""
    order = np.argsort(-scores)
    true_rate, false_rate = (counts[order].cumsum() / counts.sum() for counts in (positives, negatives))
    return float(scores[order][np.argmin(false_rate**2 + (1 - true_rate) ** 2)])


def _ratio(part: Array, whole: Array) -> Array:
    return np.asarray(np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole > 0))
