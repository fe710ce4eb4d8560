import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from procrisk.evaluation.bootstrap import Estimate
from procrisk.evaluation.figures import measure_cases
from procrisk.evaluation.measures import threshold_nearest_corner


def figures(model="model", **columns):
    cases = pd.DataFrame({"split": "test", "level": "supplier", "rows": 1, "money": 1.0, "flagged": False, **columns})
    measured = measure_cases(cases, "model", [], seed=0)
    return {metric: Estimate(*estimate) for ranking, metric, *estimate in measured if ranking == model}


def test_measures_agree_with_scikit_learn_on_ties_and_weights():
    random = np.random.default_rng(0)
    label, rows = random.random(3000) < 0.05, random.integers(1, 9, 3000)
    score = (random.normal(size=3000) + label).round(1)
    found = figures(group=range(3000), label=label, risk_score=score, rows=rows, flagged=score > 1)
    for name, function, argument in [
        ("auc", metrics.roc_auc_score, score),
        ("average_precision", metrics.average_precision_score, score),
        ("accuracy", metrics.accuracy_score, score > 1),
        ("balanced_accuracy", metrics.balanced_accuracy_score, score > 1),
        ("precision", metrics.precision_score, score > 1),
        ("recall", metrics.recall_score, score > 1),
        ("f1", metrics.f1_score, score > 1),
    ]:
        assert found[name].value == pytest.approx(function(label, argument, sample_weight=rows))
        assert found[name].low < found[name].value < found[name].high


def test_a_budget_takes_its_share_of_a_tie():
    # 20% of ten is two places: the leader, and a quarter of the four who tie behind.
    columns = {
        "group": range(10),
        "risk_score": [9, 5, 5, 5, 5, 1, 1, 1, 1, 1],
        "label": [True, True, True] + [False] * 6 + [True],
        "money": [10.0, 40, 40, 1, 1, 1, 1, 1, 1, 10],
    }
    found = figures(**columns)
    assert [found[f"{name}_at_20pct"].value for name in ("capture", "precision", "money_captured")] == [
        0.375,
        0.75,
        0.3,
    ]
    assert figures("chance", **columns)["capture_at_20pct"].value == pytest.approx(0.2)
    assert found["auc_gain_over_chance"].value == pytest.approx(found["auc"].value - 0.5)


def test_intervals_resample_groups_and_not_rows():
    random = np.random.default_rng(0)
    label = np.arange(400) < 40
    columns = {"label": np.repeat(label, 25), "risk_score": np.repeat(random.normal(size=400) + label, 25)}
    clustered, independent = (figures(group=np.arange(10_000) // size, **columns)["auc"] for size in (25, 1))
    assert (clustered.high - clustered.low) / (independent.high - independent.low) == pytest.approx(5, rel=0.25)


def test_the_threshold_is_nearest_the_corner():
    scores, positives, negatives = np.array([[0.1, 0.9, 0.5], [1, 5, 4], [80, 5, 15]])
    assert threshold_nearest_corner(scores, positives, negatives) == 0.5
