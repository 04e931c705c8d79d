"""Graphs that many tests share: planted groups, and tiny awkward shapes."""

import numpy as np
import scipy.sparse as sp

from nodesure.graph import Graph


def graph_of(n_nodes, sources, targets, features=None, weights=None):
    weights = np.ones(len(sources)) if weights is None else weights
    ends = (np.asarray(sources, dtype=np.int32), np.asarray(targets, dtype=np.int32))
    edges = sp.coo_array((weights, ends), shape=(n_nodes, n_nodes)).tocsr()
    upper = sp.triu(edges.maximum(edges.T), k=1)
    adjacency = sp.csr_array(upper + upper.T, dtype=np.float32)
    adjacency.sort_indices()
    ids = np.array([str(row) for row in range(n_nodes)], dtype=object)
    return Graph(ids=ids, adjacency=adjacency, features=features)


def planted_graph(n_nodes=300, n_groups=3, degree=12, inside=0.8, signal=1.0, width=16, seed=0):
    """A graph and its groups. `signal` separates the groups' features; None gives no features."""
    rng = np.random.default_rng(seed)
    groups = np.arange(n_nodes) % n_groups
    sources = rng.integers(n_nodes, size=n_nodes * degree // 2)
    mates = groups[sources] + n_groups * rng.integers(n_nodes // n_groups, size=len(sources))
    strangers = rng.integers(n_nodes, size=len(sources))
    targets = np.where(rng.random(len(sources)) < inside, mates, strangers)
    features = None
    if signal is not None:
        centres = rng.normal(size=(n_groups, width)) * signal * 2 / np.sqrt(width)
        features = (centres[groups] + rng.normal(size=(n_nodes, width))).astype(np.float32)
    return graph_of(n_nodes, sources, targets, features), groups


def _noise(n_nodes):
    return np.random.default_rng(0).normal(size=(n_nodes, 4)).astype(np.float32)


_SHAPES = {
    "three nodes": (3, [0, 1], [1, 2]),
    "isolated nodes": (9, [0, 1, 2, 3, 4, 5], [1, 2, 0, 4, 5, 3]),
    "many components": (60, range(0, 60, 2), range(1, 60, 2)),
    "star": (20, [0] * 19, range(1, 20)),
    "clique": (6, *np.triu_indices(6, k=1)),
}
AWKWARD = {name: graph_of(*shape) for name, shape in _SHAPES.items()} | {
    f"{name}, with features": graph_of(*shape, _noise(shape[0])) for name, shape in _SHAPES.items()
}
