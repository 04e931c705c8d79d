"""What a node's own edges say of its role: how many go each way, and when."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats
from nodesure.graph import Graph


def roles_of(graph: Graph) -> dict[str, Floats]:
    """Unscaled columns, of those that the graph's directions, signs and times allow."""
    roles = {}
    if graph.arcs is not None:
        arcs = sp.csr_array(graph.arcs != 0, dtype=np.float32)
        sent, received, mutual = arcs.sum(axis=1), arcs.sum(axis=0), (arcs * arcs.T).sum(axis=1)
        roles["out-degree"], roles["in-degree"] = np.log1p(sent), np.log1p(received)
        roles["reciprocity"] = mutual / (sent + received - mutual).clip(min=1)
    if graph.against is not None:
        n_negative = np.diff(graph.against.indptr)
        roles["negative share"] = n_negative / (n_negative + np.diff(graph.adjacency.indptr) + 1)
    if graph.activity is not None:
        first, last = graph.activity.T
        roles |= {"first active": first, "last active": last, "active span": last - first}
    return {name: column.astype(np.float32) for name, column in roles.items()}
