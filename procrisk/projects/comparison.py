"""The classifiers on repeated 80/20 splits, with the paper's measures."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

from procrisk.evaluation.figures import Figure
from procrisk.projects.classifiers import FAMILIES, classifier

Integers = NDArray[np.int64]
Numbers = NDArray[np.float64]
# As in mlr3.
_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Comparison:
    """`scores` has a row per classifier and split, and `by_profile` the best classifier's means."""

    scores: pd.DataFrame
    by_profile: pd.DataFrame
    best: str

    def figures(self) -> list[Figure]:
        """The interval is the range of the middle 95% of the splits."""
        return [
            Figure(str(name), "test", "project", metric, own[metric].mean(), *own[metric].quantile([0.025, 0.975]))
            for name, own in self.scores.groupby(level=0)
            for metric in own
        ]


def compare(logs: pd.DataFrame, profile: Integers, repeats: int, seed: int) -> Comparison:
    x = logs.to_numpy()
    splits = StratifiedShuffleSplit(repeats, test_size=0.2, random_state=seed).split(x, profile)
    trials = Parallel(-1)(delayed(_tried)(x, profile, train, test, seed) for train, test in splits)
    scores = pd.concat(pd.DataFrame({name: own for name, (own, _) in trial.items()}).T for trial in trials)
    mean, spread = (scores.groupby(level=0, sort=False).agg(how) for how in ("mean", "std"))
    first = mean["accuracy"].idxmax()
    # Of those that are as accurate within noise, the one whose confidence means most.
    best = str(mean["log_loss"][mean["accuracy"] >= mean["accuracy"][first] - spread["accuracy"][first]].idxmin())
    return Comparison(scores, sum(trial[best][1] for trial in trials) / repeats, best)


def measures(truth: Integers, probabilities: Numbers) -> tuple[dict[str, float], pd.DataFrame]:
    """The five overall measures, and the three of each profile. Profiles are numbered from 1."""
    profiles = np.arange(1, probabilities.shape[1] + 1)
    is_true = truth[:, None] == profiles
    counts = confusion_matrix(truth, probabilities.argmax(axis=1) + 1, labels=profiles)
    right, actual, said = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    each = {
        "f1": 2 * right / (actual + said),
        "recall": right / actual,
        "specificity": 1 - (said - right) / (len(truth) - actual),
    }
    overall = {
        "accuracy": right.sum() / len(truth),
        "balanced_accuracy": each["recall"].mean(),
        "error": 1 - right.sum() / len(truth),
        "log_loss": -np.log(probabilities[is_true].clip(_LEAST_PROBABILITY)).mean(),
        "brier": ((is_true - probabilities) ** 2).sum(axis=1).mean(),
    }
    return overall, pd.DataFrame(each, pd.Index(profiles, name="profile"))


def _tried(
    x: Numbers, y: Integers, train: Integers, test: Integers, seed: int
) -> dict[str, tuple[dict[str, float], pd.DataFrame]]:
    # Some stop at their limit of iterations, which their scores then show.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fitted = {name: classifier(name, x.shape[1], seed).fit(x[train], y[train]) for name in FAMILIES}
        return {name: measures(y[test], model.predict_proba(x[test])) for name, model in fitted.items()}
