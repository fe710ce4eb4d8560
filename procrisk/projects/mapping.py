"""The t-SNE map, its clusters, and how stable they are."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from openTSNE import TSNE
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from procrisk.errors import ProcriskError

Points = NDArray[np.float64]
MIN_PROFILE = 5
_SECOND_MAPS, _SECOND_MAP_SHARE, _SECOND_MAP_ROWS = 3, 0.8, 4_000
_COUNTS_COMPARED = range(2, 16)
_SILHOUETTE_ROWS = 2_000


@dataclass(frozen=True)
class Clustering:
    points: Points
    profile: NDArray[np.int64]
    stability: pd.DataFrame


def clustered(logs: pd.DataFrame, profiles: int, seed: int) -> Clustering:
    """Stability is the agreement with other maps, each of another sample, since t-SNE varies more than k-means."""
    x, random = scale(logs), np.random.default_rng(seed)
    size = min(int(_SECOND_MAP_SHARE * len(x)), _SECOND_MAP_ROWS)
    samples = [random.choice(len(x), size, replace=False) for _ in range(_SECOND_MAPS)]
    counts = sorted({*_COUNTS_COMPARED, profiles})
    (points, labels), *others = Parallel(-1)(
        delayed(_mapped)(x[rows], counts, seed) for rows in [np.arange(len(x)), *samples]
    )
    sizes = pd.Series(labels[profiles]).value_counts()
    if len(sizes) < profiles or sizes.min() < MIN_PROFILE:
        raise ProcriskError(
            f"One of {profiles} profiles would have under {MIN_PROFILE} projects. Lower project_profiles.profiles."
        )
    stability = pd.DataFrame(
        {
            "stability": np.mean(
                [
                    adjusted_rand_score(labels[k][rows], other[k])
                    for rows, (_, other) in zip(samples, others, strict=True)
                ]
            ),
            "silhouette": silhouette_score(points, labels[k], sample_size=_SILHOUETTE_ROWS, random_state=seed),
        }
        for k in counts
    ).set_axis(pd.Index(counts, name="profiles"))
    return Clustering(points, sizes.index.get_indexer(labels[profiles]) + 1, stability)


def _mapped(x: Points, counts: list[int], seed: int) -> tuple[Points, dict[int, NDArray[np.int64]]]:
    # On one thread, since the order of a parallel sum would change the whole map.
    with threadpool_limits(1):
        tsne = TSNE(
            perplexity=min(30, (len(x) - 1) / 3), learning_rate=200, n_iter=750, neighbors="exact", random_state=seed
        )
        points = np.array(tsne.fit(x))
        return points, {k: KMeans(k, n_init=5, random_state=seed).fit_predict(points) for k in counts}
