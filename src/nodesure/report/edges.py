"""Some nodes' edges, by direction, sign and type."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Integers, positive_part
from nodesure.graph import Graph

PLAIN = "Neighbours"


def edges_by_kind(graph: Graph, rows: Integers) -> dict[str, sp.csr_array]:
    """By title, a matrix with a row for each of `rows` and the sizes of its edges' weights."""
    if graph.arcs is None:
        kinds = {PLAIN: graph.adjacency, "Negative edges": graph.against}
        return {title: edges[rows] for title, edges in kinds.items() if edges is not None}
    sides = {"out": graph.arcs[rows], "in": sp.csr_array(graph.arcs[:, rows].T)}
    signs = {"Edges": 1, "Negative": -1} if (graph.arcs.data < 0).any() else {"Edges": 1}
    return {
        f"{title} {side}": positive_part(sign * arcs)
        for title, sign in signs.items()
        for side, arcs in sides.items()
    }


def relation_counts(graph: Graph, rows: Integers) -> sp.csr_array:
    """For each of `rows`, its number of edges in each of the graph's relations."""
    counts = [np.diff(edges.indptr)[rows] for edges in (graph.relations or {}).values()]
    return sp.csr_array(np.array(counts, np.int32).reshape(len(counts), len(rows)).T)
