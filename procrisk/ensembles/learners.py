"""The interface that a learner has, and the learners by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from procrisk.settings import LearnerName

Matrix = NDArray[np.float32]
Vector = NDArray[np.float64]
Fitted = bytes | memoryview


@dataclass(frozen=True)
class Sample:
    """One member's training rows. Missing values are NaN, and categories are numbered from 0."""

    x: Matrix
    y: NDArray[np.bool_]
    weight: Vector
    categorical: list[int]
    # Rows that a booster does not learn from, but stops on.
    held_out: NDArray[np.bool_] | None = None


@dataclass(frozen=True)
class Recipe:
    learner: LearnerName | Literal["bayes"]
    trees: int
    unpruned: bool = False
    # LightGBM's, in place of the defaults.
    parameters: dict[str, float] | None = None


class Member(Protocol):
    def predict(self, x: Matrix) -> Vector:
        """How much each row looks like a positive, from 0 to 1."""

    def vote(self, x: Matrix) -> NDArray[np.bool_]:
        """Whether `predict` is over a half. A forest may stop early, once a reversal is all but impossible."""


class Learner(Protocol):
    def fit(self, sample: Sample, recipe: Recipe, seed: int) -> bytes:
        """Train on one core. The result is plain data, never a pickle, and depends only on the arguments."""

    def load(self, fitted: Fitted) -> Member: ...


def member_seed(seed: int, fold: int, member: int) -> int:
    return int(np.random.SeedSequence([seed, fold, member]).generate_state(1)[0] >> 1)


def loader_named(name: str) -> Callable[[Fitted], Member]:
    """A Bayesian network is stored and scored like any member, but has a training of its own."""
    if name == "bayes":
        from procrisk.ensembles.bayes.network import Network

        return Network.load
    return learner_named(name).load


def learner_named(name: str) -> Learner:
    # A worker imports only the library that it uses.
    if name in ("lightgbm", "synapseml"):
        from procrisk.ensembles.boosting import Boosting

        return Boosting()
    from procrisk.ensembles.forest.learner import ForestLearner

    return ForestLearner()
