import numpy as np
import pytest

import nodesure
from nodesure.clusters.block_model import BlockModel
from nodesure.recipe import Recipe
from tests.graphs import joined, planted_graph


def fitted(graph, groups, parents=None):
    parents = np.zeros(groups.max() + 1, np.int64) if parents is None else parents
    return BlockModel.fit(graph.adjacency, groups, parents, Recipe(), np.random.default_rng(0))


def test_rates_are_found_weight_over_expected_weight():
    graph, groups = planted_graph(900, n_groups=4)
    groups = groups.clip(max=2)
    model, weights = fitted(graph, groups), graph.adjacency.toarray()
    chance = np.outer(weights.sum(axis=1), weights.sum(axis=1)) / weights.sum()

    def rate(pairs):
        return weights[pairs].sum() / chance[pairs].sum()

    within = [rate(np.outer(groups == group, groups == group)) for group in range(3)]
    np.testing.assert_allclose(model.within, within, rtol=0.01)
    np.testing.assert_allclose(model.between, rate(groups[:, None] != groups), rtol=0.01)
    np.testing.assert_allclose(model.node_shares, [0.25, 0.25, 0.5], rtol=0.01)


def test_groups_that_the_edges_ignore_gain_nothing():
    gains, costs = fitted(*planted_graph(3000, inside=0)).terms()
    assert 0 <= min(gains.min(), costs.min()) <= max(gains.max(), costs.max()) < 0.1


def test_each_family_is_modelled_as_if_it_were_alone():
    first, second = planted_graph(300, inside=0.9), planted_graph(600, n_groups=2, inside=0.5)
    groups, parents = np.r_[first[1], second[1] + 3], np.array([0, 0, 0, 1, 1])
    both, apart = fitted(joined(first[0], second[0]), groups, parents), (first, second)
    for name in ("node_shares", "edge_shares", "within", "between"):
        expected = np.concatenate([getattr(fitted(*each), name) for each in apart])
        np.testing.assert_allclose(getattr(both, name), expected, rtol=1e-5)


def test_it_fits_a_planted_graph_and_not_one_of_nearest_neighbours():
    graph, groups = planted_graph(3000, signal=2, width=3)
    planted = fitted(graph, groups)
    geometric = fitted(nodesure.read_graph(graph.features, knn=10), groups)
    assert planted.noise == pytest.approx(1, abs=0.05)
    assert (planted.misfit(Recipe()), geometric.misfit(Recipe())) == (0, 1)
    degrees = np.array([1, 5, 50], np.float32)
    assert np.ptp(planted.trust(degrees, Recipe())) == 0
    assert (np.diff(geometric.trust(degrees, Recipe())) < 0).all()
