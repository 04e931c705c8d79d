import networkx as nx
import numpy as np
import pytest

import nodesure
from nodesure.clusters.support import Support
from nodesure.recipe import Recipe
from tests.graphs import clique, joined, planted_graph, weighted_graph


def sources_of(support):
    return np.arange(len(support.starts) - 1).repeat(np.diff(support.starts))


def support_of(graph, **changes):
    return Support.of(graph.adjacency, Recipe(**changes), np.random.default_rng(0))


def test_support_sums_the_other_short_paths_between_an_edges_ends():
    graph = weighted_graph(20, 70)
    found, weights = support_of(graph, square_weight=0.3), graph.adjacency.toarray()
    degrees, network, expected = weights.sum(axis=1), nx.from_numpy_array(weights), []
    for ends in zip(sources_of(found), found.targets, strict=True):
        total = sum(
            {2: 0, 3: 1, 4: 0.3}[len(path)]
            * weights[path[:-1], path[1:]].prod()
            / degrees[path[1:-1]].prod()
            for path in nx.all_simple_paths(network, *map(int, ends), cutoff=3)
        )
        expected.append(weights[ends] * total / np.sqrt(degrees[list(ends)].prod()))
    np.testing.assert_array_equal(found.sums[0], graph.adjacency.data)
    np.testing.assert_allclose(found.sums[1], expected, atol=1e-6)


def test_a_bridge_has_no_support():
    found = support_of(joined(clique(6), clique(6), [(0, 0)]))
    is_bridge = sources_of(found) // 6 != found.targets // 6
    np.testing.assert_allclose(found.sums[1, is_bridge], [0, 0], atol=1e-6)
    assert found.sums[1, ~is_bridge].min() > 0.1


def test_a_lattices_edges_are_embedded_and_a_random_graphs_are_not():
    lattice = nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 20))
    assert support_of(nodesure.read_graph(lattice)).sums[2].all()
    assert support_of(planted_graph(2000, inside=0)[0]).sums[2].mean() < 0.25


def test_a_sample_of_nodes_stands_for_a_large_graph():
    graph = planted_graph(2000, n_groups=40)[0]
    whole, sample = support_of(graph), support_of(graph, most_ties=6000)
    assert len(sample.targets) == pytest.approx(6000, rel=0.15)
    np.testing.assert_allclose(sample.sums.mean(axis=1), whole.sums.mean(axis=1), rtol=0.1)
