"""What a node's own edges say of its role: how many go each way, and when."""

import numpy as np

from nodesure.arrays import Floats, with_values
from nodesure.graph import Graph


def roles_of(graph: Graph) -> dict[str, Floats]:
    """Unscaled columns, of those that the graph's directions, signs and times allow."""
    roles = {}
    if graph.arcs is not None:
        arcs = with_values(graph.arcs, np.ones(graph.arcs.nnz, bool))
        back = arcs.T.tocsr()
        sent, received, mutual = (
            np.diff(each.indptr).astype(np.float32) for each in (arcs, back, arcs * back)
        )
        roles["out-degree"], roles["in-degree"] = np.log1p(sent), np.log1p(received)
        roles["reciprocity"] = mutual / (sent + received - mutual).clip(min=1)
    if graph.against is not None:
        n_negative = np.diff(graph.against.indptr)
        roles["negative share"] = n_negative / (n_negative + np.diff(graph.adjacency.indptr) + 1)
    if graph.activity is not None:
        first, last = graph.activity.T
        roles |= {"first active": first, "last active": last, "active span": last - first}
    return {name: column.astype(np.float32) for name, column in roles.items()}
