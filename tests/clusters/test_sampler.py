from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from nodesure.clusters.block_model import BlockModel
from nodesure.clusters.sampler import Sampler
from nodesure.recipe import Recipe
from tests.graphs import planted_graph, weighted_graph

EDGES = weighted_graph(6, 12).adjacency
ODDS = np.random.default_rng(0).normal(size=(6, 3)).astype(np.float32)
# Each node lists the clusters in its own order, and starts in the first.
OPTIONS = (np.arange(6)[:, None] + np.arange(3)) % 3


def model_of(within, between, noise=1.0):
    thirds = np.full(3, 1 / 3, np.float32)
    return BlockModel(thirds, thirds, np.float32(within), np.float32([between] * 3), noise, 0.0)


def sampler_of(edges=EDGES, options=OPTIONS, odds=ODDS):
    return Sampler(edges, np.zeros(3, np.int64), options, odds, Recipe(), np.random.default_rng(0))


def log_joint(model, places):
    """Poisson weights on all pairs of distinct nodes, and each node's own odds."""
    groups, weights = OPTIONS[range(6), places], EDGES.toarray()
    rates = np.where(groups[:, None] == groups, model.within[groups], model.between[groups])
    means = rates * np.outer(weights.sum(axis=1), weights.sum(axis=1)) / weights.sum()
    likelihood = np.triu(weights * np.log(rates) - means, k=1).sum()
    return likelihood / model.noise + ODDS[range(6), places].sum()


@pytest.mark.parametrize("noise", [1.0, 0.5])
def test_sweeps_average_to_the_exact_marginals(noise):
    model, sampler = model_of([2, 1.5, 1.2], 0.7, noise), sampler_of()
    states = np.array(list(product(range(3), repeat=6)))
    chances = softmax([log_joint(model, state) for state in states])
    exact = np.einsum("s,snk->nk", chances, np.eye(3)[states])
    found = np.mean([sampler.sweep(model).probabilities for _ in range(8000)], axis=0)
    assert np.abs(exact - softmax(ODDS, axis=1)).max() > 0.05
    np.testing.assert_allclose(found, exact, atol=0.015)


def test_fixed_nodes_stay_and_get_their_exact_conditionals():
    model, sampler = model_of([2, 1.5, 1.2], 0.7), sampler_of()
    logs = [[log_joint(model, alone * at) for at in range(3)] for alone in np.eye(6, dtype=int)]
    np.testing.assert_allclose(sampler.marginals(model, True), softmax(logs, axis=1), atol=1e-5)
    assert sampler.groups.tolist() == OPTIONS[:, 0].tolist()


def test_edges_that_say_nothing_leave_the_odds():
    found = sampler_of().marginals(model_of([1, 1, 1], 1), False)
    np.testing.assert_allclose(found, softmax(ODDS, axis=1), atol=1e-5)


def test_an_unplaced_node_stays_unplaced():
    sampler = sampler_of(options=np.where(np.arange(6)[:, None] == 2, -1, OPTIONS))
    found = sampler.marginals(model_of([2, 2, 2], 0.5), False)
    np.testing.assert_allclose(found.sum(axis=1), [1, 1, 0, 1, 1, 1], atol=1e-5)
    assert sampler.groups[2] == -1


def test_learning_recovers_planted_groups_and_rates_from_a_poor_start():
    graph, groups = planted_graph(900, degree=20, inside=0.7)
    starts = np.where(np.arange(900) % 10 < 3, groups + 1, groups)
    options = (starts[:, None] + np.arange(3)) % 3
    sampler = sampler_of(graph.adjacency, options, np.zeros((900, 3), np.float32))
    model = sampler.learn(model_of([1.8] * 3, 0.6), 1.0)[0]
    assert (sampler.groups == groups).mean() > 0.99
    np.testing.assert_allclose([model.within, model.between], [[2.4] * 3, [0.3] * 3], rtol=0.1)
