"""Scoring with small trees. Trying every split on a block of rows at once beats walking each row down its own path."""

import numba
import numpy as np
from numpy.typing import NDArray

from procrisk.ensembles.forest import FEATURE_MASK
from procrisk.ensembles.learners import Matrix, Vector

# With more nodes to a tree than this, walking is quicker.
MOST_NODES = 300
_ROWS_PER_BLOCK = 256


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def sum_of_leaves(
    roots: NDArray[np.uint32], values: NDArray[np.float32], links: NDArray[np.uint32], x: Matrix
) -> Vector:
    """Each row's leaves, added up. The nodes are as in `mean_of_leaves`."""
    rows, width = x.shape
    nodes = len(values) // 2
    sums = np.zeros(rows + _ROWS_PER_BLOCK)
    columns = np.zeros((width, _ROWS_PER_BLOCK), np.float32)
    # Read backwards, a split comes after both of its subtrees, so a stack holds what each gives every row.
    deepest = np.diff(np.append(roots.astype(np.int64), nodes)).max()
    stack = np.empty((deepest, _ROWS_PER_BLOCK), np.float32)
    is_leaf, leaves = np.empty(deepest, np.bool_), np.empty(deepest, np.float32)
    for first in range(0, rows, _ROWS_PER_BLOCK):
        for lane in range(min(_ROWS_PER_BLOCK, rows - first)):
            for feature in range(width):
                columns[feature, lane] = x[first + lane, feature]
        block = sums[first : first + _ROWS_PER_BLOCK]
        for tree in range(len(roots)):
            top = -1
            end = np.int64(roots[tree + 1]) if tree + 1 < len(roots) else nodes
            for node in range(end - 1, np.int64(roots[tree]) - 1, -1):
                value, link = values[2 * node], links[2 * node + 1]
                if link == 0:
                    top += 1
                    is_leaf[top], leaves[top] = True, value
                    continue
                tested, left, right = np.uint32(link & FEATURE_MASK), np.uint32(top), np.uint32(top - 1)
                left_is_leaf, right_is_leaf = is_leaf[left], is_leaf[right]
                left_leaf, right_leaf = leaves[left], leaves[right]
                for lane in range(_ROWS_PER_BLOCK):
                    on_left = left_leaf if left_is_leaf else stack[left, lane]
                    on_right = right_leaf if right_is_leaf else stack[right, lane]
                    stack[right, lane] = on_left if columns[tested, lane] <= value else on_right
                top -= 1
                is_leaf[top] = False
            for lane in range(_ROWS_PER_BLOCK):
                block[lane] += leaves[0] if is_leaf[0] else stack[0, lane]
    return sums[:rows]
