"""Small budgets reach what only a large graph otherwise would."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from nodesure.clusters.ties import Ties
from nodesure.recipe import Recipe
from tests.graphs import planted_graph, weighted_graph
from tests.results import assert_levels_agree, assert_same_tables, with_recipe


def ties_of(graph, **changes):
    latent = np.empty((graph.n_nodes, 0), np.float32)
    return Ties.of(graph.adjacency, latent, 0.0, Recipe(**changes), np.random.default_rng(0))


def test_contraction_loses_no_weight():
    graph = weighted_graph(600, 4000)
    ties = ties_of(graph, most_atoms=100)
    members = np.eye(len(ties.loops))[ties.atoms]
    expected = members.T @ graph.adjacency @ members
    assert 20 < len(ties.loops) <= 100
    np.testing.assert_allclose(ties.weights.toarray() + np.diag(ties.loops), expected, atol=1e-3)


def test_over_budget_each_node_keeps_its_heaviest_tie():
    graph = weighted_graph(200, 4000)
    kept = ties_of(graph, most_ties=1000).weights.toarray()
    assert np.count_nonzero(kept) <= 1000 and (kept == kept.T).all()
    np.testing.assert_allclose(kept.max(axis=1), graph.adjacency.toarray().max(axis=1), rtol=1e-3)


def test_resampling_drops_a_tie_at_both_ends():
    ties = ties_of(weighted_graph(500, 8000))
    kept = ties.resampled(False, 0.2, np.random.default_rng(0)).toarray()
    assert (kept == kept.T).all()
    assert np.count_nonzero(kept) / ties.weights.nnz == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("signal", [None, 2.0])
@pytest.mark.parametrize("clusters", [None, 5])
def test_a_contracted_graph_gives_its_groups(signal, clusters):
    graph, groups = planted_graph(2000, n_groups=5, degree=16, inside=0.85, signal=signal)
    result = with_recipe(graph, clusters, most_atoms=400, most_ties=8000)
    assert result.model.method.hierarchy.draws.partitions.shape[1] <= 400
    assert result.summary["levels"][-1] == len(result.clusters) == 5
    assert adjusted_rand_score(groups, result.nodes["cluster"]) > 0.98
    assert (result.nodes["status"] == "sure").mean() > 0.9
    assert_levels_agree(result)
    assert_same_tables(result.apply(graph), result)


def test_contraction_makes_no_groups_in_a_random_graph():
    graph = planted_graph(2000, inside=0, signal=None)[0]
    result = with_recipe(graph, most_atoms=400, most_ties=8000)
    assert result.summary["levels"] == [1] and not result.nodes["sure_level"].any()
