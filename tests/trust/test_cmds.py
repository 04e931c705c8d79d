import numpy as np
import pytest
import scipy.sparse as sp
import torch
from sklearn.metrics import roc_auc_score

import nodesure
from nodesure.maths.rows import unit_rows
from nodesure.recipe import Recipe
from nodesure.reproduce.scoring import probe
from nodesure.runtime.shard import Shard
from nodesure.trust.cmds import Classifiers, variances
from tests.graphs import graph_of, joined, planted_graph


def test_variance_is_half_the_squared_distance_to_neighbours_and_a_stranger():
    graph = joined(planted_graph(60)[0].without_features(), graph_of(1, [], []))
    rows = unit_rows(torch.randn(61, 70, generator=torch.Generator().manual_seed(0)) + 1)
    edges = torch.tensor(graph.adjacency.toarray() / graph.adjacency.data.mean())
    expected = ((edges * torch.cdist(rows, rows).square() / 2).sum(1) + 1) / (edges.sum(1) + 1)
    torch.testing.assert_close(variances(Shard(graph.adjacency), rows), expected)


def test_cmds_is_the_papers_formula_over_random_views():
    random = np.random.default_rng(0)
    weights, rows = random.normal(size=(5, 4, 3)), random.normal(size=(30, 5))
    offsets, deviations = random.normal(size=(4, 3)), random.uniform(0.3, 2, 30)
    views = rows + deviations[:, None] * random.normal(size=(3000, 30, 5))
    likelihoods = []
    for weight, offset in zip(weights.transpose(1, 0, 2), offsets, strict=True):
        rival, own = np.argsort(rows @ weight + offset).T[-2:]
        normal = (weight[:, own] - weight[:, rival]).T
        leads = (views * normal).sum(axis=2) + offset[own] - offset[rival]
        scales = Recipe.temperature * deviations * np.linalg.norm(normal, axis=1)
        likelihoods.append(1 / (1 + np.exp(-leads / scales)))
    shares = np.vstack(likelihoods) / np.vstack(likelihoods).sum(axis=0)
    found = Classifiers(weights, offsets).cmds(
        torch.tensor(rows), torch.tensor(deviations**2), Recipe()
    )
    np.testing.assert_allclose(found, 1 / (len(shares) * (shares**2).sum(axis=0)), atol=0.04)


@pytest.mark.parametrize("signal", [0.5, None])
def test_both_find_a_classifiers_errors_among_fitted_and_new_nodes(signal):
    graph, groups = planted_graph(1500, n_groups=4, degree=8, inside=0.65, signal=signal)
    old = slice(1000)
    features = None if signal is None else graph.features[old]
    result = nodesure.fit(graph.adjacency[old, old], features, clusters=4).apply(graph)
    test, right, _ = probe(result.embeddings, groups, 0)
    for part in (test < 1000, test >= 1000):
        assert roc_auc_score(right[part], result.nodes["cmds"].to_numpy()[test[part]]) > 0.7
        assert roc_auc_score(right[part], -result.spread[test[part]]) > 0.6


def test_a_node_of_which_little_is_known_does_not_look_steady():
    graph = planted_graph(inside=1, degree=20, signal=None)[0]
    sources, targets = sp.triu(graph.adjacency).coords
    # Node 300 has one edge, so all its neighbours agree. Node 301 has none.
    result = nodesure.fit(graph_of(302, np.r_[sources, 0], np.r_[targets, 300]))
    cmds, spread = result.nodes["cmds"].to_numpy(), result.spread
    assert cmds[301] < cmds[300] < cmds[:300].min() and np.median(cmds) > 0.95
    assert spread[301] > spread[300] > spread[:300].max()
