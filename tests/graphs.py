"""Graphs that many tests share: planted groups, and tiny awkward shapes."""

from dataclasses import replace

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


def graph_by_chance(chances, seed=0, features=None):
    """Each pair is an edge with its own chance."""
    coins = np.random.default_rng(seed).random(chances.shape)
    return graph_of(len(chances), *np.nonzero(np.triu(coins < chances)), features)


def nested_groups(size=40, signal=None, seed=0):
    """A graph, its three pairs of groups, and its six groups."""
    groups, rng = np.arange(6 * size) // size, np.random.default_rng(seed)
    pairs, features = groups // 2, None
    degrees = np.select([groups[:, None] == groups, pairs[:, None] == pairs], [20, 2.5], 0.05)
    if signal is not None:
        centres = np.c_[np.eye(3)[pairs], np.eye(6, 13)[groups]] * signal
        features = (centres + rng.normal(size=centres.shape)).astype(np.float32)
    return graph_by_chance(degrees / size, seed, features), pairs, groups


def joined(graph, other, bridges=()):
    """Side by side. A bridge is a row of the first and a row of the second."""
    edges = sp.block_diag([graph.adjacency, other.adjacency], format="coo")
    sources, targets = np.array(bridges, dtype=int).reshape(-1, 2).T
    ends = np.r_[edges.row, sources], np.r_[edges.col, targets + graph.n_nodes]
    features = None if graph.features is None else np.r_[graph.features, other.features]
    return graph_of(edges.shape[0], *ends, features, np.r_[edges.data, np.ones(len(sources))])


def weighted_graph(n_nodes, n_edges):
    rng = np.random.default_rng(0)
    ends = rng.integers(n_nodes, size=(2, n_edges))
    return graph_of(n_nodes, *ends, weights=rng.uniform(0.5, 3, n_edges))


def clique(size):
    return graph_of(size, *np.triu_indices(size, k=1))


def part_of(graph, kept):
    features = None if graph.features is None else graph.features[kept]
    return replace(
        graph, ids=graph.ids[kept], adjacency=graph.adjacency[kept][:, kept], features=features
    )


def is_within(fine, coarse):
    """Whether each group of `fine` lies within one of `coarse`."""
    return len(set(zip(fine, coarse, strict=True))) == len(set(fine))


def is_same(groups, clusters):
    return is_within(groups, clusters) and is_within(clusters, groups)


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
