"""Graphs whose right answer is plain, fitted with no number given."""

from dataclasses import replace
from functools import reduce

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.metrics import adjusted_rand_score

import nodesure
from tests.graphs import clique, graph_of, is_same, joined, nested_groups, planted_graph
from tests.results import assert_levels_agree, levels_of, six_groups


def heavy_edge():
    graph, groups = planted_graph(450, degree=16, inside=0.85, signal=None)
    edges = sp.triu(graph.adjacency, format="coo")
    edges.data[np.argmax(groups[edges.row] != groups[edges.col])] = 1e5
    return graph_of(450, *edges.coords, weights=edges.data), groups


def dense_similarity():
    groups, (first, second) = np.arange(140) // 35, np.triu_indices(140, k=1)
    weights = np.random.default_rng(0).uniform(0.5, 0.7, len(first))
    weights += 0.15 * (groups[first] == groups[second])
    return graph_of(140, first, second, weights=weights), groups


def cliques(bridges):
    sizes = [11, 14, 17] * 14

    def extended(graph, size):
        return joined(graph, clique(size), [(graph.n_nodes - 1, 0)] * bridges)

    return reduce(extended, sizes[1:], clique(sizes[0])), np.repeat(range(len(sizes)), sizes)


def tight_group_beside_large_ones():
    graph, groups = planted_graph(4500, degree=14, inside=0.9, signal=None)
    return joined(graph, clique(14), [(0, 0), (1, 1)]), np.r_[groups, [3] * 14]


def rare_cells():
    groups = np.repeat(range(4), [450, 300, 150, 18])
    points = 11 * np.eye(4, 12)[groups] + np.random.default_rng(0).normal(size=(len(groups), 12))
    return nodesure.read_graph(points, knn=12), groups


def leafy_modules():
    """Five cliques of 10 in a ring, with four leaves on each member."""
    core, leaves = nx.to_scipy_sparse_array(nx.ring_of_cliques(5, 10)).tocoo(), np.arange(50, 250)
    graph = graph_of(250, np.r_[core.row, leaves], np.r_[core.col, leaves % 50])
    return graph, np.arange(250) % 50 // 10


def cloud():
    return nodesure.read_graph(np.random.default_rng(0).normal(size=(900, 4)), knn=12)


def shuffled_features():
    points = planted_graph(600, signal=1.5, width=20)[0].features
    return nodesure.read_graph(np.random.default_rng(0).permuted(points, axis=0), knn=12)


GROUPED = {
    "heavy edge": heavy_edge,
    "dense similarity": dense_similarity,
    "separate cliques": lambda: cliques(0),
    "chained cliques": lambda: cliques(1),
    "tight group beside large ones": tight_group_beside_large_ones,
    "rare cells": rare_cells,
    "leafy modules": leafy_modules,
    "many groups": lambda: planted_graph(2000, n_groups=20, degree=16, inside=0.9, signal=None),
}
UNGROUPED = {
    "cloud": cloud,
    "lattice": lambda: nx.to_scipy_sparse_array(nx.grid_2d_graph(22, 28)),
    "shuffled features": shuffled_features,
    "random graph": lambda: planted_graph(900, degree=7, inside=0, signal=None)[0],
}


def assert_finds(groups, clusters):
    """Each group, however small, is one cluster but for a stray node in twenty."""
    both = pd.crosstab(groups, np.asarray(clusters)).to_numpy()
    assert both.shape[1] == both.shape[0]
    overlaps = both / (both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both)
    assert overlaps.max(axis=1).min() >= 0.95


@pytest.mark.parametrize("name", GROUPED)
def test_every_group_is_found_and_no_level_splits_one(name):
    graph, groups = GROUPED[name]()
    result = nodesure.fit(graph)
    assert_finds(groups, result.nodes["cluster"])
    assert_finds(groups, levels_of(result)[-1])
    assert (result.nodes["status"] == "sure").groupby(groups).mean().min() > 0.8
    assert_levels_agree(result)


@pytest.mark.parametrize("name", UNGROUPED)
def test_without_groups_nothing_is_sure_and_the_warning_says_so(name):
    result = nodesure.fit(UNGROUPED[name]())
    assert result.summary["levels"] == [1] and not result.nodes["sure_level"].any()
    assert any("one population or a continuum" in each for each in result.summary["warnings"])
    assert_levels_agree(result)


@pytest.mark.parametrize("signal", [None, 3])
def test_nested_groups_give_both_levels(signal):
    (_, pairs, groups), levels = nested_groups(), levels_of(six_groups(signal))
    assert any(is_same(pairs, level) for level in levels) and is_same(groups, levels[-1])
    assert any(is_same(each, six_groups(signal).nodes["cluster"]) for each in (pairs, groups))


def test_features_dealt_to_other_nodes_do_not_hide_the_edges_groups():
    graph, groups = planted_graph(450, degree=16, inside=0.85, signal=3)
    graph = replace(graph, features=np.random.default_rng(0).permutation(graph.features))
    assert_finds(groups, nodesure.fit(graph).nodes["cluster"])


def test_two_clusters_of_two_components_are_the_components():
    large = planted_graph(360, n_groups=2, inside=0.9, signal=None)[0]
    graph = joined(large, planted_graph(21, n_groups=1, signal=None)[0])
    clusters = nodesure.fit(graph, clusters=2).nodes["cluster"]
    assert clusters.tolist() == [0] * 360 + [1] * 21


@pytest.mark.parametrize("seed", range(4))
def test_the_karate_club_has_a_few_clusters_that_respect_its_split(seed):
    club = nx.karate_club_graph()
    nodes = nodesure.fit(nx.Graph(club.edges), seed=seed).nodes
    sides = pd.crosstab(nodes["cluster"], [club.nodes[int(node)]["club"] for node in nodes["id"]])
    assert 2 <= len(sides) <= 4
    assert sides.max(axis=1).sum() >= 32


def test_a_ring_of_cliques_gives_a_cluster_per_clique():
    clusters = nodesure.fit(nx.ring_of_cliques(12, 5)).nodes["cluster"]
    assert clusters.tolist() == np.repeat(np.arange(12), 5).tolist()


@pytest.mark.parametrize(("n_points", "width"), [(200, 50), (600, 100), (200, 400)])
def test_a_cloud_of_many_dimensions_is_one_population(n_points, width):
    points = np.random.default_rng(n_points + width).normal(size=(n_points, width))
    result = nodesure.fit(points, knn=10)
    assert result.summary["levels"] == [1] and not result.nodes["sure_level"].any()


def test_two_clouds_of_many_dimensions_are_parted_though_they_touch():
    points, groups = np.random.default_rng(0).normal(size=(1500, 100)), np.arange(1500) % 2
    found = nodesure.fit(points + 0.45 * groups[:, None], knn=15).nodes["cluster"]
    assert adjusted_rand_score(groups, found) > 0.85
