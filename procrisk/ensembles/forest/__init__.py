"""Random forests and extra trees, stored as eight-byte nodes.

A stored forest is little-endian: the number of trees and each one's root (uint32), then the nodes.
A node is a float32 and a uint32. For a split they hold the threshold, and the distance to the right child
(upper 24 bits) with the feature (lower 8); the left child is the next node. For a leaf, its value and 0.
"""

import numpy as np

NODE = np.dtype([("value", "<f4"), ("link", "<u4")])
FEATURE_BITS = 8
FEATURE_MASK = 2**FEATURE_BITS - 1
