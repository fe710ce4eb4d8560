import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import CategoricalNB

from procrisk.ensembles.bayes.discretisation import cacc_cuts, mdlp_cuts
from procrisk.ensembles.bayes.network import NO_PARENT, Network, counted
from procrisk.ensembles.bayes.structure import arc_gains, attribute_weights, tree_parents


@pytest.mark.parametrize("name", ["iris", "glass", "diabetes"])
def test_cut_points_equal_rs(real_data, name):
    text = (real_data / f"reference/{name}.arff").read_text()
    rows = pd.read_csv(io.StringIO(text[text.lower().index("@data") + 5 :]), header=None, comment="%")
    classes = pd.factorize(rows.iloc[:, -1])[0]
    cuts = pd.read_csv(real_data / "reference/r-discretization-1.0-1.1_cut_points.csv", keep_default_na=False)
    attributes = cuts[cuts["dataset"] == name].groupby("attribute", sort=False)
    assert len(attributes) == rows.shape[1] - 1
    for place, (_, own) in enumerate(attributes):
        found = {"mdlp": mdlp_cuts(rows[place], classes), "cacc": cacc_cuts(rows[place], classes, len(rows))}
        for method, expected in zip(own["method"], own["cut_points"], strict=True):
            assert found[method] == pytest.approx(list(map(float, expected.split())), abs=1e-9)


@pytest.mark.parametrize("name", ["car", "voting"])
def test_arcs_and_posteriors_equal_bnlearns(real_data, name):
    folder = real_data / "reference"
    rows = pd.read_csv(folder / f"{name}.csv", dtype=str).dropna()
    *features, label = rows.columns
    codes = np.column_stack([pd.factorize(rows[feature])[0] for feature in features])
    classes, class_names = pd.factorize(rows[label])
    parents = tree_parents(arc_gains(codes, classes), codes, classes, "loglik")
    arcs = pd.read_csv(folder / f"bnlearn-5.1_tan_{name}_arcs.csv")
    found = {
        (features[parent], feature) for feature, parent in zip(features, parents, strict=True) if parent != NO_PARENT
    }
    assert found == {(one, other) for one, other in arcs.to_numpy() if one != label}
    cuts = [list(np.arange(most) + 0.5) for most in codes.max(axis=0)]
    for family, own in (("nb", [NO_PARENT] * len(features)), ("tan", parents)):
        expected = pd.read_csv(folder / f"bnlearn-5.1_{family}_{name}_posteriors_iss1.csv")[class_names]
        # bnlearn spreads one imaginary row over each table.
        posteriors = counted(codes, classes, cuts, own).posteriors(codes, lambda table: 1 / table.size)
        np.testing.assert_allclose(posteriors, expected, atol=1e-9)


@pytest.fixture
def sample():
    """The first feature tells the class, the second nearly copies it, and the others are noise."""
    random = np.random.default_rng(0)
    classes = np.arange(2_000) % 2
    telling = classes ^ (random.random(2_000) < 0.2)
    codes = np.column_stack([telling, telling ^ (random.random(2_000) < 0.1), random.integers(0, 2, (2_000, 3))])
    return codes, classes


def test_naive_bayes_equals_scikit_learns_and_survives_storage(sample):
    network = replace(counted(*sample, [[0.5]] * 5, [NO_PARENT] * 5), smoothing=3)
    expected = CategoricalNB(alpha=3).fit(*sample).predict_proba(sample[0])[:, 1]
    np.testing.assert_allclose(Network.load(network.stored()).predict(sample[0]), expected)


def test_bic_keeps_only_the_arc_that_pays(sample):
    assert tree_parents(arc_gains(*sample), *sample, "bic") == [NO_PARENT, 0, NO_PARENT, NO_PARENT, NO_PARENT]
    assert tree_parents(arc_gains(*sample), *sample, "loglik").count(NO_PARENT) == 1


def test_a_feature_at_every_root_has_the_full_weight(sample):
    first, *others = attribute_weights(*sample, seed=0)
    assert first == pytest.approx(1)
    assert max(others) <= 2**-0.5


def test_smoothing_does_not_make_a_rare_interval_without_positives_look_risky():
    codes, classes = (np.arange(2_000) >= 1_995).astype(int)[:, None], (np.arange(2_000) < 80).astype(int)
    common, rare = replace(counted(codes, classes, [[0.5]], [NO_PARENT]), smoothing=12).predict(np.array([[0], [1]]))
    assert rare < common
