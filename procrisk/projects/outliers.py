"""How far a project lies from the fitted ones, and which variables put it there."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

Numbers = NDArray[np.float64]
Subset = tuple[int, ...]
_NEIGHBOURS = 5
_PEERS = 25
# Keeps variables that are all but equal from turning rounding into distance.
_SHRINKAGE = 0.01
# In standard deviations, for variables with so few values that most projects have twins.
_LEAST_LIMIT = 0.5
_ROWS_THAT_SET_A_LIMIT = 5_000
_MOST_NAMED = 3
_OFTEN_ZERO = 0.05


@dataclass(frozen=True)
class Space:
    """The fitted projects in some variables. Distance is Mahalanobis's, so a broken relation between two counts too."""

    whitening: Numbers
    tree: KDTree
    limit: float

    def distance(self, places: Numbers) -> Numbers:
        """To the fifth neighbour, as a share of the limit."""
        return np.asarray(self.tree.query(places @ self.whitening, [_NEIGHBOURS])[0][:, 0] / self.limit)

    def peers(self, places: Numbers) -> NDArray[np.int64]:
        return np.asarray(self.tree.query(places @ self.whitening, _PEERS)[1])


class Outliers:
    def __init__(self, values: Numbers, alert_share: float) -> None:
        # With the paper's 0.1 for zero, the step from nothing to a little would dwarf that from much to far too much.
        self._offsets = [np.median(own[own > 0]) if (own == 0).mean() > _OFTEN_ZERO else 0.1 for own in values.T]
        self._places, self._alert_share = self.placed(values), alert_share
        self._spaces: dict[Subset, Space] = {}

    def placed(self, values: Numbers) -> Numbers:
        return np.asarray(np.log10(values.clip(0) + self._offsets))

    def space(self, variables: Subset) -> Space:
        if variables not in self._spaces:
            x = self._places[:, variables]
            correlation = np.atleast_2d(np.corrcoef(x.T)) + _SHRINKAGE * np.eye(len(variables))
            whitening = np.linalg.cholesky(np.linalg.inv(correlation)) / x.std(axis=0)[:, None]
            tree = KDTree(x @ whitening)
            # One more neighbour, since each finds itself.
            own, _ = tree.query(tree.data[:_ROWS_THAT_SET_A_LIMIT], [_NEIGHBOURS + 1])
            limit = max(float(np.quantile(own, 1 - self._alert_share)), _LEAST_LIMIT)
            self._spaces[variables] = Space(whitening, tree, limit)
        return self._spaces[variables]

    def culprits(self, places: Numbers, known: Subset) -> list[Subset]:
        """For each unusual row, the fewest variables without which it is usual, or else those that help most."""
        found: list[Subset] = [()] * len(places)
        waiting = np.arange(len(places))
        for size in range(1, min(_MOST_NAMED, len(known) - 1) + 1):
            choices = list(combinations(known, size))
            rests = [tuple(place for place in known if place not in choice) for choice in choices]
            left = np.array([self.space(rest).distance(places[waiting][:, rest]) for rest in rests])
            for row, best in zip(waiting, left.argmin(axis=0), strict=True):
                found[row] = choices[best]
            if not len(waiting := waiting[left.min(axis=0) > 1]):
                break
        return found
