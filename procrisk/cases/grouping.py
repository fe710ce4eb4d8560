"""Regional levels, and the self-organising map that groups the cases."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from jenkspy import jenks_breaks
from minisom import MiniSom
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_score

from procrisk.cases.collection import Collection
from procrisk.cases.glossary import CODES
from procrisk.errors import ProcriskError

LEVELS = 5
MIN_CASES = 20
SIZES = range(2, 6)
_LEAST_KNOWN_SHARE = 1 / 3
_STARTS, _STEPS, _FIRST_RATE, _SETTLING_RATE = 4, 4_000, 0.5, 0.05
# A node is idle below this part of an even share of the cases.
_IDLE, _CANDIDATES = 0.1, 50
_SILHOUETTE_ROWS = 2_000


@dataclass(frozen=True)
class Grouping:
    """`scaled` has the variables from 0 to 1, with their gaps, for the cases that have a `profile`."""

    scaled: pd.DataFrame
    profile: pd.Series
    sizes: pd.DataFrame
    left_out: list[str]


class Map(NamedTuple):
    error: float
    nodes: NDArray[np.int64]


def regions_of(provinces: pd.Series) -> pd.DataFrame:
    """Each province's cases, its code from 1 for the fewest, and its level by natural breaks."""
    counts = provinces.value_counts().sort_index().sort_values(kind="stable")
    classes = min(LEVELS, counts.nunique())
    breaks = jenks_breaks(counts.to_numpy(float), classes)[1:-1] if classes > 1 else []
    return pd.DataFrame({"cases": counts, "code": counts.rank(), "level": np.searchsorted(breaks, counts) + 1})


def grouped(collection: Collection, regions: pd.DataFrame, size: int, seed: int) -> Grouping:
    variables = _variables(collection, regions)
    usable = variables.loc[:, (variables.notna().mean() >= _LEAST_KNOWN_SHARE) & (variables.nunique() > 1)]
    usable = usable[usable.notna().mean(axis=1) > 0.5]
    usable = usable.loc[:, usable.nunique() > 1]
    if len(usable) < MIN_CASES or usable.shape[1] < 2:
        raise ProcriskError(
            f"A map needs {MIN_CASES} cases and two variables. There are {len(usable):,}, with "
            f"{', '.join(usable) or 'no variable'}. A table with the same case_id can fill in what the texts lack."
        )
    scaled = (usable - usable.min()) / (usable.max() - usable.min())
    # The mean pulls a case towards no node.
    x = scaled.fillna(scaled.mean()).to_numpy()
    maps = {
        side: sorted((_trained(x, side, seed, start) for start in range(_STARTS)), key=lambda m: m.error)
        for side in SIZES
    }
    nodes = maps[size][0].nodes
    profile = pd.Series(pd.Series(nodes).value_counts().index.get_indexer(nodes) + 1, scaled.index)
    sizes = pd.DataFrame([_measured(x, side, own, seed) for side, own in maps.items()])
    return Grouping(scaled, profile, sizes, [name for name in variables if name not in usable])


def _variables(collection: Collection, regions: pd.DataFrame) -> pd.DataFrame:
    """The paper's. Money and counts are logged, or one large case would flatten all the others."""
    cases = collection.cases
    return pd.DataFrame(
        {
            "region": cases["province"].map(regions["code"]),
            "age": cases["age"],
            "amount": np.log1p(cases["amount"]),
            **{field: cases[field].map({code: n for n, code in enumerate(codes)}) for field, codes in CODES.items()},
            "stage words": np.log1p(collection.stages.sum(axis=1, min_count=1).astype(float)),
            "behaviour words": np.log1p(collection.behaviours.sum(axis=1, min_count=1).astype(float)),
        },
        dtype=float,
    )


def _trained(x: NDArray[np.float64], side: int, seed: int, start: int) -> Map:
    """The radius falls linearly until only the winner is inside it. Then the nodes settle, and the rate falls again."""
    random = np.random.default_rng([seed, start])
    nodes = _phase(x, x[random.integers(len(x), size=side**2)], side, random)
    # Its neighbours can leave a node between groups, where it wins nothing. It starts again where the map fits worst.
    for node in range(len(nodes)):
        distances = cdist(x, nodes)
        if (distances.argmin(axis=1) == node).mean() < _IDLE / len(nodes):
            candidates = x[random.integers(len(x), size=_CANDIDATES)]
            left = np.minimum(cdist(x, candidates), distances.min(axis=1, keepdims=True))
            nodes[node] = candidates[(left**2).sum(axis=0).argmin()]
    distances = cdist(x, _phase(x, nodes, 1, random))
    return Map(float(distances.min(axis=1).mean()), distances.argmin(axis=1))


def _phase(
    x: NDArray[np.float64], nodes: NDArray[np.float64], radius: int, random: np.random.Generator
) -> NDArray[np.float64]:
    side = round(len(nodes) ** 0.5)
    som = MiniSom(
        side,
        side,
        x.shape[1],
        sigma=radius,
        # The triangle peaks at the radius squared.
        learning_rate=(_FIRST_RATE if radius > 1 else _SETTLING_RATE) / radius**2,
        decay_function="linear_decay_to_zero",
        sigma_decay_function="linear_decay_to_one",
        neighborhood_function="triangle",
    )
    som.get_weights()[:] = nodes.reshape(side, side, -1)
    som.train(x[random.integers(len(x), size=_STEPS)], _STEPS)
    return np.array(som.get_weights().reshape(len(nodes), -1))


def _measured(x: NDArray[np.float64], side: int, maps: list[Map], seed: int) -> dict[str, object]:
    _, counts = np.unique(maps[0].nodes, return_counts=True)
    can_be_measured = 1 < len(counts) < len(x)
    return {
        "Map": f"{side}x{side}",
        "Groups": len(counts),
        "Smallest": counts.min(),
        "Quantisation error": maps[0].error,
        "Silhouette": silhouette_score(x, maps[0].nodes, sample_size=_SILHOUETTE_ROWS, random_state=seed)
        if can_be_measured
        else np.nan,
        "Agreement of starts": np.mean([adjusted_rand_score(a.nodes, b.nodes) for a, b in combinations(maps, 2)]),
    }
