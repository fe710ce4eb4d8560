"""Choosing among the Bayesian classifiers by ten-fold AUC, with every step fitted inside the folds."""

import os
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from procrisk.ensembles.bayes.discretisation import cacc_cuts, mdlp_cuts
from procrisk.ensembles.bayes.network import NO_PARENT, Codes, Network, counted, intervals
from procrisk.ensembles.bayes.structure import Score, arc_gains, attribute_weights, tree_parents
from procrisk.ensembles.learners import Matrix, Vector
from procrisk.units.leaks import aucs
from procrisk.units.selection import Places, Selection, folds_of, select_features

# Simplest first. Unchecked, CACC gives a continuous feature hundreds of intervals.
_DISCRETISERS: dict[str, Callable[[Vector, Codes], list[float]]] = {
    "mdlp": mdlp_cuts,
    "cacc": partial(cacc_cuts, most_intervals=12),
}
_SCORES: tuple[Score, ...] = ("bic", "aic", "loglik")
# The paper's 0 to 19, with Laplace's 1 preferred. With none, one unseen value would make a unit certain.
_SMOOTHINGS = (*range(1, 20), 0.1)
# Each holds a copy of the features.
_MOST_THREADS = 4


class Candidate(NamedTuple):
    discretiser: str
    family: str
    smoothing: float

    @property
    def name(self) -> str:
        return f"{self.discretiser}_{self.family}"


class Classifier(NamedTuple):
    features: Places
    network: Network

    def predict(self, x: Matrix) -> Vector:
        return self.network.predict(x[:, self.features])


@dataclass(frozen=True)
class Comparison:
    """`fold_aucs` has each family at its chosen smoothing. `held_out` are the winner's scores in the folds."""

    fold_aucs: pd.DataFrame
    finalists: dict[Candidate, Classifier]
    winner: Candidate
    held_out: Vector
    selection: Selection


def compare(x: Matrix, y: NDArray[np.bool_], seed: int) -> Comparison:
    def fitted(rows: Places) -> tuple[Selection, dict[Candidate, Classifier]]:
        selection = select_features(x[rows], y[rows], seed)
        return selection, dict(_classifiers(x[np.ix_(rows, selection.features)], y[rows], selection.features, seed))

    def tried(known: Places, unseen: Places) -> dict[Candidate, Vector]:
        scores = {}
        for candidate, (features, network) in fitted(known)[1].items():
            if candidate.smoothing == _SMOOTHINGS[0]:
                codes = intervals(x[np.ix_(unseen, features)], network.cuts)
            scores[candidate] = network.posteriors(codes)[:, 1]
        return scores

    folds = folds_of(y, seed)
    # The lasso may not settle at its least penalties, which overfit and are never chosen.
    warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.linear_model")
    # The folds run side by side, and one thread each keeps their sums the same on any number of cores.
    with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        final = pool.submit(fitted, np.arange(len(y)))
        scores = list(pool.map(tried, *zip(*folds, strict=True)))
        selection, classifiers = final.result()
    candidates = list(classifiers)
    measured = np.array(
        [aucs(np.column_stack([*own.values()]), y[unseen]) for own, (_, unseen) in zip(scores, folds, strict=True)]
    )
    every_auc = pd.DataFrame(measured)
    families = every_auc.T.groupby([each.name for each in candidates], sort=False)
    best = pd.Series({name: simplest_within_noise(own.T) for name, own in families})
    fold_aucs = pd.DataFrame(measured[:, best], columns=best.index)
    winner = candidates[best[simplest_within_noise(fold_aucs)]]
    held_out = np.empty(len(y))
    for own, (_, unseen) in zip(scores, folds, strict=True):
        held_out[unseen] = own[winner]
    return Comparison(fold_aucs, {candidates[p]: classifiers[candidates[p]] for p in best}, winner, held_out, selection)


def simplest_within_noise(fold_aucs: pd.DataFrame) -> Any:
    """The first column whose mean is within one standard error of the best."""
    means = fold_aucs.mean()
    return (means >= means.max() - fold_aucs[means.idxmax()].sem()).idxmax()


def _classifiers(
    x: Matrix, y: NDArray[np.bool_], features: Places, seed: int
) -> Iterator[tuple[Candidate, Classifier]]:
    classes = y.astype(np.int64)
    for discretiser, cut in _DISCRETISERS.items():
        every_cut = [cut(values, classes) for values in x.T]
        kept = np.array([place for place, cuts in enumerate(every_cut) if cuts], np.intp)
        cuts = [every_cut[place] for place in kept]
        codes = intervals(x[:, kept], cuts)
        naive = counted(codes, classes, cuts, [NO_PARENT] * len(kept))
        networks = dict.fromkeys(["naive_bayes", "weighted_naive_bayes", *(f"tan_{score}" for score in _SCORES)], naive)
        if len(kept) > 1:
            networks["weighted_naive_bayes"] = replace(naive, weights=attribute_weights(codes, classes, seed))
            gains = arc_gains(codes, classes)
            for score in _SCORES:
                networks[f"tan_{score}"] = counted(codes, classes, cuts, tree_parents(gains, codes, classes, score))
        for family, network in networks.items():
            for smoothing in _SMOOTHINGS:
                yield (
                    Candidate(discretiser, family, smoothing),
                    Classifier(features[kept], replace(network, smoothing=smoothing)),
                )
