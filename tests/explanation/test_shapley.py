from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from procrisk.ensembles.learners import Recipe, Sample, learner_named
from procrisk.ensembles.model import Ensemble, Feature, Scale
from procrisk.explanation.shapley import explain_rows

SIGNAL_OF = {"a": "first", "b": "first", "c": "second", "d": "third"}


@pytest.mark.parametrize("learner", ["extra_trees", "lightgbm"])
def test_values_equal_the_mean_over_all_orders_and_add_up_to_the_score(learner):
    x = np.random.default_rng(0).normal(size=(800, 4)).astype(np.float32)
    recipe = Recipe(learner, 60)
    fitted = learner_named(learner).fit(Sample(x, x[:, 1] + x[:, 2] > 0.5, np.ones(800), []), recipe, 0)
    features = [Feature(name, typical=0.0) for name in SIGNAL_OF]
    model = Ensemble(recipe, features, [[fitted]], scales=[Scale([0, 0.3, 1], [0, 0.8, 1])])
    row = {"a": 0.3, "b": 2.0, "c": 0.4, "d": -1.0}

    def score(present):
        mixed = {name: value * (SIGNAL_OF[name] in present) for name, value in row.items()}
        return model.predict(pd.DataFrame([mixed]))["risk_score"][0]

    orders = list(permutations(["first", "second", "third"]))
    expected = {
        signal: np.mean(
            [score(order[: order.index(signal) + 1]) - score(order[: order.index(signal)]) for order in orders]
        )
        for signal in orders[0]
    }
    [found] = explain_rows(model, pd.DataFrame([row]), SIGNAL_OF)
    assert found.contributions == pytest.approx(expected)
    assert found.typical_score + sum(found.contributions.values()) == pytest.approx(score(orders[0]))
    assert found.raising["first"][0] == "b"
    assert found.share_alone["first"] > 0.5 > found.share_alone["third"]
