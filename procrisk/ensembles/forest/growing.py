"""Breiman's trees for two classes, with exact Gini splits.

scikit-learn sorts a node's values for every feature that it tries. Here values are ranked once, a node tallies its
ranks, and a bitmap yields the occupied ones in order: the same splits, several times sooner.
"""

from collections.abc import Iterable
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from procrisk.ensembles.forest import FEATURE_BITS, NODE
from procrisk.ensembles.learners import Matrix, Vector


def grow_trees(
    x: Matrix,
    y: NDArray[np.bool_],
    weight: Vector,
    draws: Iterable[NDArray[np.int64]],
    tried: int,
    leaf_rows: int,
    seed: int,
) -> list[NDArray[np.void]]:
    """One tree for each of the `draws`, which says how often it takes each case. A split tries `tried` features."""
    values, ranks = np.zeros((x.shape[1], len(x)), np.float32), np.zeros((x.shape[1], len(x)), np.int32)
    for feature, column in enumerate(x.T):
        distinct, ranks[feature] = np.unique(column, return_inverse=True)
        values[feature, : len(distinct)] = distinct
    trees, nodes, random = [], np.empty(2 * len(x), NODE), np.random.default_rng(seed)
    for taken in draws:
        masses, tree_seed = np.column_stack([weight * taken, weight * taken * y]), random.integers(2**31)
        rows = np.flatnonzero(taken).astype(np.int32)
        count = _grow(ranks, values, masses, y, rows, tried, leaf_rows, tree_seed, nodes["value"], nodes["link"])
        trees.append(nodes[:count].copy())
    return trees


@intrinsic  # type: ignore[untyped-decorator]
def _lowest_bit(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, given: builder.cttz(
        given[0], context.get_constant(numba.boolean, 0)
    )


@numba.njit(cache=True, error_model="numpy")  # type: ignore[untyped-decorator]
def _best_cut(
    ranks: NDArray[np.int32],
    masses: Vector,
    rows: NDArray[np.int32],
    leaf_rows: int,
    tally: Vector,
    occupied: NDArray[np.int64],
    occupied_words: NDArray[np.int64],
) -> tuple[float, int, int]:
    """A feature's best purity, and the ranks on each side of that cut. The three scratch arrays come and go empty."""
    mass = positive = 0.0
    for row in rows:
        rank = np.uint32(ranks[np.uint32(row)])
        own_mass, own_positive = masses[np.uint32(row), 0], masses[np.uint32(row), 1]
        tally[rank, 0] += own_mass
        tally[rank, 1] += own_positive
        tally[rank, 2] += 1
        mass += own_mass
        positive += own_positive
        occupied[rank >> 6] |= 1 << np.int64(rank & 63)
        occupied_words[rank >> 12] |= 1 << np.int64(rank >> 6 & 63)
    best, below, above, previous = -1.0, -1, -1, -1
    left_mass = left_positive = left_rows = 0.0
    for group in range(len(occupied_words)):
        words, occupied_words[group] = occupied_words[group], 0
        while words:
            word = group << 6 | _lowest_bit(words)
            words &= words - 1
            bits, occupied[word] = occupied[word], 0
            while bits:
                rank = np.uint32(word << 6 | _lowest_bit(bits))
                bits &= bits - 1
                purity = left_positive**2 / left_mass + (positive - left_positive) ** 2 / (mass - left_mass)
                if purity > best and leaf_rows <= left_rows <= len(rows) - leaf_rows:
                    best, below, above = purity, previous, int(rank)
                left_mass += tally[rank, 0]
                left_positive += tally[rank, 1]
                left_rows += tally[rank, 2]
                tally[rank, 0] = tally[rank, 1] = tally[rank, 2] = 0
                previous = int(rank)
    return best, below, above


@numba.njit(cache=True, error_model="numpy")  # type: ignore[untyped-decorator]
def _grow(
    ranks: NDArray[np.int32],
    values: Matrix,
    masses: Vector,
    y: NDArray[np.bool_],
    rows: NDArray[np.int32],
    tried: int,
    leaf_rows: int,
    seed: int,
    node_values: NDArray[np.float32],
    node_links: NDArray[np.uint32],
) -> int:
    """Fill the nodes depth first, and return how many there are."""
    np.random.seed(seed)
    cases, features = ranks.shape[1], np.arange(len(ranks))
    tally, spare = np.zeros((cases, 4)), np.empty_like(rows)
    occupied, occupied_words = np.zeros((cases >> 6) + 1, np.int64), np.zeros((cases >> 12) + 1, np.int64)
    # The rows of a node that is still to make and, if it is a right child, its parent.
    pending = [(0, len(rows), -1)]
    count = 0
    while pending:
        start, end, parent = pending.pop()
        own, node = rows[start:end], count
        count += 1
        if parent >= 0:
            node_links[parent] |= (node - parent) << FEATURE_BITS
        positives = 0
        for row in own:
            positives += y[np.uint32(row)]
        best, feature, below, above, useful = -1.0, 0, 0, 0, 0
        for place in range(len(features) if 0 < positives < len(own) else 0):
            other = place + int(np.random.random() * (len(features) - place))
            features[place], features[other] = features[other], features[place]
            cut = _best_cut(ranks[features[place]], masses, own, leaf_rows, tally, occupied, occupied_words)
            if cut[0] > best:
                (best, below, above), feature = cut, features[place]
            # A feature that cannot cut the node does not count as tried.
            useful += cut[0] >= 0
            if useful == tried:
                break
        if best < 0:
            is_pure = positives == 0 or positives == len(own)
            node_values[node] = positives / len(own) if is_pure else masses[own, 1].sum() / masses[own, 0].sum()
            node_links[node] = 0
            continue
        halfway = np.float32(values[feature, below] / 2 + values[feature, above] / 2)
        node_values[node] = halfway if halfway < values[feature, above] else values[feature, below]
        node_links[node] = feature
        lefts = rights = 0
        for row in own:
            goes_left = ranks[feature, np.uint32(row)] <= below
            own[np.uint32(lefts)] = spare[np.uint32(rights)] = row
            lefts += goes_left
            rights += not goes_left
        for place in range(rights):
            own[lefts + place] = spare[place]
        pending.append((start + lefts, end, node))
        pending.append((start, start + lefts, -1))
    return count
