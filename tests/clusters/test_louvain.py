from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

import nodesure
from nodesure.clusters.louvain import by_modularity, communities, contracted
from tests.graphs import clique, graph_of, is_same, joined, planted_graph, weighted_graph


def louvain(edges, resolution=1.0, seed=0):
    return by_modularity(edges, edges.sum(axis=1), resolution, np.random.default_rng(seed))


def partitions(size):
    if size == 1:
        return [[0]]
    return [[*rest, group] for rest in partitions(size - 1) for group in range(max(rest) + 2)]


def modularity(edges, groups):
    groups, degrees = np.asarray(groups), edges.sum(axis=1)
    excess = edges.toarray() - np.outer(degrees, degrees) / degrees.sum()
    return excess[groups[:, None] == groups].sum() / degrees.sum()


def test_contraction_sums_the_ties_between_groups():
    edges, groups = weighted_graph(60, 300).adjacency, np.arange(60, dtype=np.int32) ** 2 % 7
    members = np.eye(groups.max() + 1)[groups]
    expected = members.T @ edges.toarray() @ members
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(contracted(edges, groups).toarray(), expected, rtol=1e-5)


def test_it_finds_the_best_of_all_partitions_of_a_tiny_graph():
    edges = joined(clique(4), clique(3), [(0, 0), (1, 1)]).adjacency
    assert is_same(louvain(edges), max(partitions(7), key=lambda each: modularity(edges, each)))


def test_no_two_groups_would_gain_by_merging():
    edges = planted_graph(200, n_groups=8, degree=8, inside=0.9)[0].adjacency
    groups = louvain(edges)
    assert set(groups) == set(range(groups.max() + 1))
    merges = (np.where(groups == a, b, groups) for a, b in combinations(set(groups), 2))
    assert max(modularity(edges, each) for each in merges) <= modularity(edges, groups)


@pytest.mark.parametrize("n_edges", [0, 40])
def test_free_groups_are_the_components_and_dear_ones_single_nodes(n_edges):
    edges = graph_of(60, *np.random.default_rng(0).integers(60, size=(2, n_edges))).adjacency
    free, dear = (
        communities(edges, np.ones(60), price, np.random.default_rng(0)) for price in (0.0, 2.0)
    )
    assert is_same(free, connected_components(edges)[1])
    assert is_same(dear, range(60))


def test_it_finds_planted_groups():
    graph, groups = planted_graph(1000, n_groups=20, inside=0.95, signal=None)
    assert adjusted_rand_score(groups, louvain(graph.adjacency)) > 0.9


def test_it_reaches_the_modularity_of_networkx():
    network = nx.powerlaw_cluster_graph(3000, 2, 0.6, seed=0)
    groups = louvain(nodesure.read_graph(network).adjacency)
    ours = [np.flatnonzero(groups == group).tolist() for group in set(groups)]
    theirs = nx.community.louvain_communities(network, seed=0)
    assert nx.community.modularity(network, ours) > nx.community.modularity(network, theirs)
