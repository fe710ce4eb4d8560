"""How far a project lies from the fitted ones, and which variables put it there."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

Numbers = NDArray[np.float64]
Subset = tuple[int, ...]
NEIGHBOURS = 5
_PEERS = 25
# Keeps variables that are all but equal from turning rounding into distance.
_SHRINKAGE = 0.01
# In standard deviations, for variables with so few values that most projects have twins.
_LEAST_LIMIT = 0.5
_ROWS_THAT_SET_A_LIMIT = 5_000
_MOST_NAMED = 3


@dataclass(frozen=True)
class Space:
    """The fitted projects in some variables. Distance is Mahalanobis's, so a broken relation between two counts too."""

    whitening: Numbers
    tree: KDTree
    limit: float

    def distance(self, logs: Numbers) -> Numbers:
        """To the fifth neighbour, as a share of the limit."""
        return np.asarray(self.tree.query(logs @ self.whitening, [NEIGHBOURS])[0][:, 0] / self.limit)

    def peers(self, logs: Numbers, count: int = _PEERS) -> NDArray[np.int64]:
        return np.asarray(self.tree.query(logs @ self.whitening, count)[1])


class Outliers:
    def __init__(self, logs: Numbers, alert_share: float) -> None:
        self._logs, self._alert_share = logs, alert_share
        self._spaces: dict[Subset, Space] = {}

    def space(self, variables: Subset) -> Space:
        if variables not in self._spaces:
            x = self._logs[:, variables]
            correlation = np.atleast_2d(np.corrcoef(x.T)) + _SHRINKAGE * np.eye(len(variables))
            whitening = np.linalg.cholesky(np.linalg.inv(correlation)) / x.std(axis=0)[:, None]
            tree = KDTree(x @ whitening)
            # One more neighbour, since each finds itself.
            own, _ = tree.query(tree.data[:_ROWS_THAT_SET_A_LIMIT], [NEIGHBOURS + 1])
            limit = max(float(np.quantile(own, 1 - self._alert_share)), _LEAST_LIMIT)
            self._spaces[variables] = Space(whitening, tree, limit)
        return self._spaces[variables]

    def culprits(self, logs: Numbers, known: Subset) -> list[Subset]:
        """For each unusual row, the fewest variables without which it is usual, or else those that help most."""
        found: list[Subset] = [()] * len(logs)
        waiting = np.arange(len(logs))
        for size in range(1, min(_MOST_NAMED, len(known) - 1) + 1):
            choices = list(combinations(known, size))
            rests = [tuple(place for place in known if place not in choice) for choice in choices]
            left = np.array([self.space(rest).distance(logs[waiting][:, rest]) for rest in rests])
            for row, best in zip(waiting, left.argmin(axis=0), strict=True):
                found[row] = choices[best]
            if not len(waiting := waiting[left.min(axis=0) > 1]):
                break
        return found
