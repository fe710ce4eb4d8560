"""What every learner must do."""

from dataclasses import replace
from typing import get_args

import lightgbm
import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from procrisk.ensembles.forest.growing import grow_trees
from procrisk.ensembles.forest.stored import Forest, stored_forest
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


@pytest.mark.parametrize("categorical", [[], [2]])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_boosted_trees_predict_what_lightgbm_does(categorical, missing):
    training, x = replace(sample(500, 1, missing), categorical=categorical), sample(2000, 2).x
    learner = learner_named("lightgbm")
    fitted = learner.fit(training, Recipe("lightgbm", 30), 7)
    theirs = lightgbm.Booster(model_str=fitted.decode())
    np.testing.assert_allclose(learner.load(fitted).predict(x), theirs.predict(x), atol=1e-6)


@pytest.mark.parametrize("rows", [50, 2000], ids=["swept", "walked"])
def test_stored_extra_trees_predict_what_scikit_learn_does(rows):
    training, x = sample(rows, 1, missing=0), sample(2000, 2, missing=0).x
    learner = learner_named("extra_trees")
    ours = learner.load(learner.fit(training, Recipe("extra_trees", 30, unpruned=True), 7))
    theirs = ExtraTreesClassifier(30, random_state=7).fit(training.x, training.y, training.weight)
    np.testing.assert_allclose(ours.predict(x), theirs.predict_proba(x)[:, 1], atol=1e-6)


@pytest.mark.parametrize("leaf_rows", [1, 25])
def test_a_grown_tree_is_the_one_that_scikit_learn_grows(leaf_rows):
    cases, random = sample(6000, 1, missing=0), np.random.default_rng(0)
    weight, taken = random.random(6000) + 0.5, random.integers(0, 3, 6000)
    [tree] = grow_trees(cases.x, cases.y, weight, [taken], tried=3, leaf_rows=leaf_rows, seed=0)
    x, y = cases.x[taken > 0], cases.y[taken > 0]
    theirs = DecisionTreeClassifier(min_samples_leaf=leaf_rows, random_state=0).fit(x, y, (weight * taken)[taken > 0])
    np.testing.assert_allclose(Forest(stored_forest([tree])).predict(x), theirs.predict_proba(x)[:, 1], atol=1e-6)


def test_an_unpruned_forest_is_as_good_as_scikit_learns_and_stops_early_without_changing_its_votes():
    training, test = sample(1500, 1, missing=0), sample(30_000, 2, missing=0)
    learner = learner_named("random_forest")
    ours = learner.load(learner.fit(training, Recipe("random_forest", 500, unpruned=True), 0))
    theirs = RandomForestClassifier(500, random_state=0).fit(training.x, training.y).predict_proba(test.x)[:, 1]
    assert np.abs(ours.predict(test.x) - theirs).mean() < 0.015
    assert (ours.vote(test.x) == (ours.predict(test.x) > 0.5)).mean() >= 0.9999
