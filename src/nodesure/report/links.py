"""How many edges run within and between clusters."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Integers, membership, with_values
from nodesure.record import Record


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
    count = len(record.clusters)
    by_node = edges_to_clusters(record.graph.adjacency, places, count)
    return sp.csr_array(membership(places, count, np.int64).T @ by_node)
