"""Sending rows down stored trees."""

from functools import cache
from statistics import NormalDist

import numba
import numpy as np
from numpy.typing import NDArray

from procrisk.ensembles.forest import FEATURE_BITS, FEATURE_MASK
from procrisk.ensembles.learners import Matrix, Vector

# A vote stops once the remaining trees are less likely than this to reverse it.
REVERSAL_CHANCE = 1e-4
_TREES_BETWEEN_LOOKS = 4
_FEWEST_TREES_TO_GUESS_FROM = 16
_ROWS_PER_BLOCK = 512


@cache
def safe_leads(trees: int) -> Vector:
    """After t trees, how far a row's sum must be from t / 2 for its vote to be settled.

    Trees are exchangeable, so the rest follow a beta-binomial law, taken here as normal at its widest.
    """
    seen = np.arange(1, trees + 1)
    left = trees - seen
    spread = np.sqrt(left * (trees + 2) / (4 * (seen + 3)))
    likely = -NormalDist().inv_cdf(REVERSAL_CHANCE) * spread * (seen + 2) / (trees + 2)
    return np.asarray(np.minimum(left / 2, np.where(seen >= _FEWEST_TREES_TO_GUESS_FROM, likely, np.inf)))


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def mean_of_leaves(
    roots: NDArray[np.uint32], values: NDArray[np.float32], links: NDArray[np.uint32], x: Matrix, leads: Vector
) -> Vector:
    """Each row's mean leaf, over the trees up to the first where its lead exceeds `leads`.

    `values` and `links` are the same nodes, seen as two types; a node's place in them is twice its number.
    """
    rows, width = x.shape
    cells, means, sums = x.copy().ravel(), np.zeros(rows), np.zeros(rows)
    undecided = np.arange(rows)
    lanes, places = np.empty(_ROWS_PER_BLOCK, np.uint32), np.empty(_ROWS_PER_BLOCK, np.uint32)
    leaves = np.empty(_ROWS_PER_BLOCK, np.float32)
    for first_tree in range(0, len(roots), _TREES_BETWEEN_LOOKS):
        seen = min(first_tree + _TREES_BETWEEN_LOOKS, len(roots))
        for first in range(0, rows, _ROWS_PER_BLOCK):
            count = min(_ROWS_PER_BLOCK, rows - first)
            for root in roots[first_tree:seen]:
                _descend(root, values, links, cells[first * width :], width, count, lanes, places, leaves)
                for lane in range(count):
                    sums[first + lane] += leaves[lane]
        if seen == len(roots) or leads[seen - 1] < seen / 2:
            kept = 0
            for row in range(rows):
                if seen == len(roots) or abs(sums[row] - seen / 2) > leads[seen - 1]:
                    means[undecided[row]] = sums[row] / seen
                    continue
                undecided[kept], sums[kept] = undecided[row], sums[row]
                for cell in range(width):
                    cells[kept * width + cell] = cells[row * width + cell]
                kept += 1
            rows = kept
    return means


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _descend(
    root: int,
    values: NDArray[np.float32],
    links: NDArray[np.uint32],
    cells: NDArray[np.float32],
    width: int,
    count: int,
    lanes: NDArray[np.uint32],
    places: NDArray[np.uint32],
    leaves: NDArray[np.float32],
) -> None:
    """Move a block of rows down one tree, a level at a time, and fill `leaves`.

    The steps of a level do not wait for one another, and have no branch to mispredict.
    """
    for lane in range(count):
        lanes[lane], places[lane] = lane, 2 * root
    while count:
        moving = 0
        for walker in range(count):
            lane, place = lanes[walker], places[walker]
            value, link = values[place], np.int64(links[np.uint32(place + 1)])
            margin = np.float32(value - cells[np.uint32(lane * width + (link & FEATURE_MASK))])
            goes_right = np.int64(margin.view(np.int32)) >> 63
            leaves[lane] = value
            lanes[np.uint32(moving)] = lane
            places[np.uint32(moving)] = place + 2 + 2 * ((link >> FEATURE_BITS) - 1 & goes_right)
            moving += link != 0
        count = moving
