"""What every learner must do."""

from typing import get_args

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from procrisk.ensembles.learners import Recipe, Sample, learner_named
from procrisk.settings import LearnerName

every_learner = pytest.mark.parametrize("name", sorted(set(get_args(LearnerName)) - {"synapseml"}))


def sample(rows, seed, missing=0.1):
    random = np.random.default_rng(seed)
    x = np.column_stack([random.normal(size=(rows, 2)), random.integers(0, 4, rows)]).astype(np.float32)
    y = x[:, 0] + 2 * (x[:, 2] == 1) + random.normal(0, 0.5, rows) > 0.5
    x[random.random(x.shape) < missing] = np.nan
    return Sample(x, y, np.ones(rows), categorical=[2])


def member(name, training, seed=0):
    learner = learner_named(name)
    return learner.load(learner.fit(training, Recipe(name, 40), seed))


@every_learner
@pytest.mark.parametrize(("rows", "least_auc"), [(600, 0.88), (30, 0.65)])
def test_it_learns_despite_gaps_and_from_few_rows(name, rows, least_auc):
    test = sample(1000, 2)
    scores = member(name, sample(rows, 1)).predict(test.x)
    assert roc_auc_score(test.y, scores) > least_auc
    assert 0 <= scores.min() < scores.max() <= 1


@every_learner
def test_the_seed_alone_decides(name):
    one, same, other = (learner_named(name).fit(sample(200, 1), Recipe(name, 10), seed) for seed in (1, 1, 2))
    assert one == same != other


@every_learner
def test_a_vote_is_a_majority(name):
    fitted, x = member(name, sample(300, 1)), sample(2000, 2).x
    assert np.array_equal(fitted.vote(x), fitted.predict(x) > 0.5)


@every_learner
def test_weights_count(name):
    plain = sample(400, 1)
    heavy = Sample(plain.x, plain.y, np.where(plain.y, 10.0, 1.0), plain.categorical)
    assert member(name, heavy).predict(plain.x).mean() > member(name, plain).predict(plain.x).mean() + 0.05


def test_a_stored_forest_predicts_what_scikit_learn_does():
    training, x = sample(500, 1, missing=0), sample(2000, 2, missing=0).x
    learner = learner_named("random_forest")
    ours = learner.load(learner.fit(training, Recipe("random_forest", 30, unpruned=True), 7))
    theirs = RandomForestClassifier(30, random_state=7).fit(training.x, training.y, training.weight)
    np.testing.assert_allclose(ours.predict(x), theirs.predict_proba(x)[:, 1], atol=1e-6)
