"""What sets the two refinements of naive Bayes apart: a tree among the features, or a weight on each."""

from typing import Literal

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import xlogy
from sklearn.tree import DecisionTreeClassifier

from procrisk.ensembles.bayes.network import NO_PARENT, Codes
from procrisk.ensembles.learners import Vector

Score = Literal["loglik", "aic", "bic"]
# Hall's, which R's bnclassify has too.
_TREES, _BOOTSTRAP_SHARE = 10, 0.5


def arc_gains(codes: Codes, classes: Codes) -> Vector:
    """What an arc between each pair of features adds to the log-likelihood: their information, given the class."""
    sizes = codes.max(axis=0) + 1
    starts = sizes.cumsum() - sizes
    places = np.arange(len(codes)).repeat(len(sizes)), (codes + starts).ravel()
    indicators = sparse.csr_array((np.ones(codes.size), places))
    gains = np.zeros((len(sizes), len(sizes)))
    for own in (indicators[classes == each].toarray() for each in np.unique(classes)):
        pairs = own.T @ own
        singles = np.maximum(pairs.diagonal(), 1)
        cells = xlogy(pairs, pairs * len(own) / np.outer(singles, singles))
        gains += np.add.reduceat(np.add.reduceat(cells, starts), starts, axis=1)
    return gains


def tree_parents(gains: Vector, codes: Codes, classes: Codes, score: Score) -> list[int]:
    """Chow and Liu's tree, from the first feature. AIC and BIC drop arcs that cost more than they gain."""
    free = codes.max(axis=0)
    price = {"loglik": 0, "aic": 1, "bic": np.log(len(codes)) / 2}[score]
    net = gains - price * (classes.max() + 1) * np.outer(free, free)
    is_allowed = np.triu((net > 0) | (score == "loglik"), 1)
    forest = minimum_spanning_tree(np.where(is_allowed, net.max() + 1 - net, 0))
    parents: dict[int, int] = {}
    for root in range(len(gains)):
        if root not in parents:
            reached, sources = breadth_first_order(forest, root, directed=False)
            parents |= {int(feature): max(int(sources[feature]), NO_PARENT) for feature in reached}
    return [parents[feature] for feature in range(len(gains))]


def attribute_weights(codes: Codes, classes: Codes, seed: int) -> list[float]:
    """One over the root of the least depth at which an unpruned tree tests a feature, averaged over bagged trees."""
    random, weights = np.random.default_rng(seed), np.zeros(codes.shape[1])
    for rows in random.integers(len(codes), size=(_TREES, round(_BOOTSTRAP_SHARE * len(codes)))):
        tree = DecisionTreeClassifier(criterion="entropy", random_state=seed).fit(codes[rows], classes[rows]).tree_
        is_test, least = tree.feature >= 0, np.full(len(weights), np.inf)
        np.minimum.at(least, tree.feature[is_test], tree.compute_node_depths()[is_test])
        weights += least**-0.5 / _TREES
    return list(map(float, weights))
