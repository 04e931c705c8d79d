"""How many edges run within and between clusters."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Integers, membership, with_values
from nodesure.record import Record

NODES_AT_ONCE = 2**15


def cluster_places(record: Record) -> Integers:
    """Each node's row in the table of clusters, or -1 if it cannot be placed."""
    places = pd.Index(record.clusters["cluster"]).get_indexer(record.nodes["cluster"])
    return np.where(record.unplaced, -1, places)


def largest_clusters(record: Record, count: int) -> Integers:
    return np.argsort(-record.clusters["size"].to_numpy(), kind="stable")[:count]


def edges_to_clusters(edges: sp.csr_array, places: Integers, n_clusters: int) -> sp.csr_array:
    """For some rows of the adjacency, how many neighbours lie in each cluster."""
    pattern = with_values(edges, np.ones(edges.nnz, np.int32))
    return sp.csr_array(pattern @ membership(places, n_clusters, np.int32))


def cluster_links(record: Record, places: Integers) -> sp.csr_array:
    """Edge ends from cluster to cluster: an edge within a cluster counts twice."""
    return _between(record.graph.adjacency, places, len(record.clusters))


def links_by_kind(record: Record, places: Integers, links: sp.csr_array) -> dict[str, sp.csr_array]:
    """By what they are called, like `links`: but from source to target, and each sign apart."""
    graph, count = record.graph, len(record.clusters)
    positive, negative = links, graph.against
    if graph.arcs is not None:
        positive = _between(graph.arcs > 0, places, count)
        negative = None if negative is None else graph.arcs < 0
    if negative is None:
        return {"edges": positive}
    return {"positive edges": positive, "negative edges": _between(negative, places, count)}


def _between(edges: sp.csr_array, places: Integers, count: int) -> sp.csr_array:
    """Nodes that cannot be placed get a first row and column, which are dropped."""
    size = count + 1
    slots = (places + 1).astype(np.int32)
    total = sp.csr_array((size, size), dtype=np.int64)
    for start in range(0, len(places), NODES_AT_ONCE):
        bounds = edges.indptr[start : start + NODES_AT_ONCE + 1]
        cells = slots[start : start + NODES_AT_ONCE].repeat(np.diff(bounds)) * size
        cells += slots[edges.indices[bounds[0] : bounds[-1]]]
        cells, counts = np.unique(cells, return_counts=True)
        total += sp.csr_array((counts, divmod(cells.astype(np.int64), size)), total.shape)
    return total[1:, 1:]
