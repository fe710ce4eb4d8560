"""A fitted classifier: its cut points and tables of conditional probabilities."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from procrisk.ensembles.learners import Fitted, Matrix, Vector

Codes = NDArray[np.int64]
NO_PARENT = -1


@dataclass(frozen=True)
class Network:
    """`counts[f]` is by class, by the interval of f's parent, and by f's own. No parent counts as one interval."""

    cuts: list[list[float]]
    parents: list[int]
    class_counts: Vector
    counts: list[Vector]
    weights: list[float]
    smoothing: float

    def predict(self, x: Matrix) -> Vector:
        """The second class's posterior."""
        return self.posteriors(intervals(x, self.cuts))[:, 1]

    def vote(self, x: Matrix) -> NDArray[np.bool_]:
        return self.predict(x) > 0.5

    def posteriors(self, codes: Codes, pseudo_count: Callable[[Vector], float] | None = None) -> Vector:
        """`pseudo_count` gives what to add to each cell of a table, in place of the smoothing."""
        prior, *tables = self.log_tables(pseudo_count)
        joint = np.repeat(prior[:, None], len(codes), axis=1)
        for feature, table in enumerate(tables):
            joint += table[:, parent_codes(codes, self.parents[feature]), codes[:, feature]]
        return np.asarray(softmax(joint.T, axis=1))

    def log_tables(self, pseudo_count: Callable[[Vector], float] | None = None) -> list[Vector]:
        """The prior's, then each feature's times its weight."""
        tables = []
        for counts, weight in zip([self.class_counts, *self.counts], [1, *self.weights], strict=True):
            # The same count would weigh more in the smaller class, and so make every rare interval look like it.
            shares = len(self.class_counts) * self.class_counts / self.class_counts.sum()
            usual = self.smoothing * shares.reshape(-1, *[1] * (counts.ndim - 1))
            smoothed = counts + (pseudo_count(counts) if pseudo_count else usual)
            tables.append(weight * np.log(smoothed / smoothed.sum(axis=-1, keepdims=True)))
        return tables

    def stored(self) -> bytes:
        return json.dumps(vars(self), default=np.ndarray.tolist).encode()

    @classmethod
    def load(cls, fitted: Fitted) -> "Network":
        saved = json.loads(bytes(fitted))
        return cls(
            **saved | {"class_counts": np.array(saved["class_counts"]), "counts": [*map(np.array, saved["counts"])]}
        )


def counted(codes: Codes, classes: Codes, cuts: list[list[float]], parents: list[int]) -> Network:
    """With every weight and the smoothing at 1."""
    class_counts, counts = np.bincount(classes).astype(float), []
    for feature, parent in enumerate(parents):
        shape = len(class_counts), 1 if parent == NO_PARENT else len(cuts[parent]) + 1, len(cuts[feature]) + 1
        cells = np.ravel_multi_index((classes, parent_codes(codes, parent), codes[:, feature]), shape)
        counts.append(np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(float))
    return Network(cuts, parents, class_counts, counts, [1.0] * len(parents), 1.0)


def intervals(x: Matrix, cuts: Sequence[Sequence[float]]) -> Codes:
    """An interval holds its upper end."""
    codes = np.empty(x.shape, np.int64, order="F")
    for feature, own in enumerate(cuts):
        codes[:, feature] = np.searchsorted(np.array(own), x[:, feature].astype(np.float64))
    return codes


def parent_codes(codes: Codes, parent: int) -> Codes:
    return np.zeros(len(codes), np.int64) if parent == NO_PARENT else codes[:, parent]
