import networkx as nx
import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

import nodesure
from nodesure.clusters.linkage import (
    ACROSS_FENCES,
    BELOW_LEAVES,
    WEIGHT,
    WITHIN_FENCES,
    Rule,
    Sums,
    is_real,
    merged,
)
from nodesure.clusters.louvain import by_modularity
from nodesure.clusters.support import Support
from nodesure.recipe import Recipe
from tests.graphs import is_same, planted_graph

RULE = Rule(
    n_nodes=0.0,
    volume=0.0,
    least_size=10.0,
    noise=1.0,
    least_noise=0.25,
    chance_share=0.9,
    gap_share=1.5,
    border_ratios=np.full(100, 0.6),
    border_prior=3.0,
)


def sums_of(graph, groups):
    members, edges = np.eye(groups.max() + 1)[groups], graph.adjacency.tocoo()
    support = Support.of(graph.adjacency, Recipe(), np.random.default_rng(0))
    layers = [edges.data, edges.data, *support.sums]
    pairs = np.stack([members[edges.row].T * layer @ members[edges.col] for layer in layers])
    points = np.ones((graph.n_nodes, 1))
    points = points if graph.features is None else np.c_[graph.features, points]
    heard = graph.adjacency @ points / graph.adjacency.sum(axis=1)[:, None].clip(min=1e-9)
    heard[:, -1] = 1
    moments = np.einsum("ng,ni,lnj->glij", members, points, np.stack([points, heard]))
    return Sums(members.sum(axis=0), pairs[0].sum(axis=1), pairs.astype(np.float32), moments)


def rule_for(sums):
    return RULE._replace(n_nodes=sums.sizes.sum(), volume=sums.volumes.sum())


def merges_of(similarity, sums, last_round, fences=None):
    together = np.zeros(len(similarity), np.int64)
    fences = together if fences is None else fences
    return merged(similarity.astype(np.float32), sums, fences, together, rule_for(sums), last_round)


def groups_after(merges, count):
    groups = np.arange(count)
    for kept, gone in merges[:, :2].astype(int):
        groups[groups == gone] = kept
    return groups


@pytest.fixture
def single_nodes():
    """Too few for any border to be real."""
    similarity = squareform(np.random.default_rng(0).random(15 * 14 // 2))
    return similarity, Sums(
        np.ones(15), np.full(15, 15.0), np.ones((5, 15, 15), np.float32), np.ones((15, 2, 1, 1))
    )


def test_without_borders_it_is_average_linkage(single_nodes):
    expected = linkage(1 - squareform(single_nodes[0]), "average")[:, 2]
    merges = merges_of(*single_nodes, ACROSS_FENCES)
    np.testing.assert_allclose(1 - merges[:, 2], expected, atol=1e-6)


def test_fences_are_crossed_last(single_nodes):
    fences = np.arange(15) % 3
    merges = merges_of(*single_nodes, ACROSS_FENCES, fences)
    assert is_same(groups_after(merges[:-2], 15), fences)
    assert merges[:-2, 3].max() <= WITHIN_FENCES and merges[-2:, 3].tolist() == [ACROSS_FENCES] * 2


def test_the_first_round_stops_at_real_borders_and_its_sums_add_up():
    graph, groups = planted_graph(600, inside=0.9)
    sums = sums_of(graph, np.arange(600) % 12)
    similarity = sums.pairs[0] / sums.pairs[0].max()
    leaves = groups_after(merges_of(similarity, sums, BELOW_LEAVES), 12)
    assert is_same(leaves, groups[:12])
    kept, expected = leaves[:3], sums_of(graph, groups)
    np.testing.assert_array_equal(sums.sizes[kept], expected.sizes)
    np.testing.assert_allclose(sums.pairs[:, kept][:, :, kept], expected.pairs, rtol=1e-4)
    np.testing.assert_allclose(sums.moments[kept], expected.moments)


@pytest.mark.parametrize(
    ("inside", "signal", "expected"),
    [(0.9, None, True), (0, 3, True), (0, None, False), (0, 0, False)],
)
def test_edges_or_features_make_a_border_real(inside, signal, expected):
    sums = sums_of(*planted_graph(400, n_groups=2, inside=inside, signal=signal))
    rule = rule_for(sums)
    assert is_real(0, 1, sums, rule) == is_real(1, 0, sums, rule) == expected
    assert not is_real(0, 1, sums, rule._replace(least_size=201.0))


def test_a_cut_through_a_lattice_is_not_real():
    lattice = nodesure.read_graph(nx.to_scipy_sparse_array(nx.grid_2d_graph(24, 24)))
    sums = sums_of(lattice, np.arange(576) // 288)
    assert not is_real(0, 1, sums, rule_for(sums))


def test_two_trees_within_a_random_graph_have_no_border():
    graph, groups = planted_graph(3000, inside=0, signal=None)[0], np.full(3000, 2)
    for group in range(2):
        walk = nx.bfs_tree(nx.from_scipy_sparse_array(graph.adjacency), 1000 * group)
        groups[list(walk)[:30]] = group
    sums = sums_of(graph, groups)
    assert sums.pairs[WEIGHT, 0, 1] < 0.1 * sums.pairs[WEIGHT, 0, 0]
    assert not is_real(0, 1, sums, rule_for(sums))


def test_patches_of_a_random_graph_make_one_leaf_though_each_pair_has_a_border():
    graph = planted_graph(900, 1, degree=10, inside=0, signal=None)[0]
    degrees = graph.adjacency.sum(axis=1)
    patches = by_modularity(graph.adjacency, degrees, 1.5, np.random.default_rng(0))
    sums = sums_of(graph, patches)
    similarity = sums.pairs[WEIGHT] / np.outer(sums.sizes, sums.sizes)
    # As one group of a much larger graph, from which each patch stands out.
    rule, together = RULE._replace(n_nodes=9e5, volume=9e6), np.zeros(len(similarity), np.int64)
    first, whole = (
        merged(similarity.astype("f4"), sums_of(graph, patches), together, together, rule, last)
        for last in (BELOW_LEAVES, ACROSS_FENCES)
    )
    assert len(first) < len(whole) and (whole[:, 3] == BELOW_LEAVES).all()
