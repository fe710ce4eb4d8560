"""A supplier's place in the network of who buys from whom."""

import numpy as np
import pandas as pd
import rustworkx
from scipy import sparse

_DAMPING = 0.85
_PAGERANK_STEPS = 60


def network_positions(pairs: pd.DataFrame) -> pd.DataFrame:
    """`core_number` and `centrality` by supplier, from distinct pairs whose `supplier` and `buyer` count from 0."""
    suppliers = pairs["supplier"].to_numpy()
    supplier_count = suppliers.max() + 1
    buyers = pairs["buyer"].to_numpy() + supplier_count
    nodes = buyers.max() + 1

    graph: rustworkx.PyGraph[None, None] = rustworkx.PyGraph()
    graph.extend_from_edge_list(list(zip(suppliers.tolist(), buyers.tolist(), strict=True)))
    cores = pd.Series(rustworkx.core_number(graph)).sort_index()

    # A fixed number of steps, where a library's tolerance would stop after one or two on a large graph.
    links = sparse.csr_array(
        (np.ones(2 * len(pairs)), (np.r_[suppliers, buyers], np.r_[buyers, suppliers])), (nodes, nodes)
    )
    degrees = links.sum(axis=1)
    rank = np.ones(nodes)
    for _ in range(_PAGERANK_STEPS):
        rank = 1 - _DAMPING + _DAMPING * (links @ (rank / degrees))
    own = rank[:supplier_count]
    return pd.DataFrame({"core_number": cores[:supplier_count], "centrality": own / own.mean()})
