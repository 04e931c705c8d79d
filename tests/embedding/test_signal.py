import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from nodesure.features.communities import agreed, louvain
from sklearn.metrics import adjusted_rand_score

import nodesure
from nodesure.embedding.agreement import Agreement
from nodesure.embedding.reduction import Reduction
from nodesure.maths.propagation import CPU
from nodesure.runtime.shard import Shard
from tests.graphs import planted_graph


@pytest.fixture
def generator():
    return torch.Generator().manual_seed(0)


@pytest.mark.parametrize("n_columns", [12, 300])
def test_reduction_finds_the_leading_singular_vectors(n_columns, generator):
    random = np.random.default_rng(0)
    matrix = random.normal(size=(200, 6)) @ random.normal(size=(6, n_columns))
    matrix = sp.csr_array(matrix + 0.01 * random.normal(size=matrix.shape), dtype=np.float32)
    directions = Reduction.fit(matrix, np.ones(200, bool), 6, generator, CPU).directions
    exact = np.linalg.svd(matrix.toarray().astype(np.float64))[2][:6]
    np.testing.assert_allclose(np.abs(exact @ directions), np.eye(6), atol=1e-2)


@pytest.mark.parametrize(("signal", "expected"), [(1.0, 3), (0.0, 0)])
def test_neighbours_agree_on_one_direction_fewer_than_there_are_groups(signal, expected, generator):
    graph, _ = planted_graph(2000, n_groups=4, signal=signal, width=32)
    features = torch.tensor(graph.features - graph.features.mean(axis=0))
    assert (
        Agreement.fit(Shard(graph.adjacency), features, 3.0, 32, generator).n_significant
        == expected
    )


def test_louvain_finds_planted_groups(generator):
    graph, groups = planted_graph(1000, n_groups=20, inside=0.95, signal=None)
    assert adjusted_rand_score(groups, louvain(graph.adjacency, 1.0, generator)) > 0.9


def test_two_runs_together_reach_the_modularity_of_networkx(generator):
    network = nx.powerlaw_cluster_graph(3000, 2, 0.6, seed=0)
    groups = agreed(nodesure.read_graph(network).adjacency, 1.0, generator)
    ours = [np.flatnonzero(groups == group).tolist() for group in set(groups)]
    theirs = nx.community.louvain_communities(network, seed=0)
    assert nx.community.modularity(network, ours) > nx.community.modularity(network, theirs)


@pytest.mark.parametrize(
    ("signal", "inside", "source"),
    [(2, 0.8, "agreeing features"), (0, 0.8, "eigenvectors"), (3, 0, "features")],
)
def test_the_signal_is_whatever_holds_the_groups(signal, inside, source):
    graph, groups = planted_graph(900, signal=signal, inside=inside)
    result = nodesure.fit(graph, clusters=3, epochs=5)
    assert result.summary["evidence"]["signal"] == source
    assert adjusted_rand_score(groups, result.nodes["cluster"]) > 0.9


def test_communities_stand_in_where_eigenvectors_cover_too_little(monkeypatch):
    for module in ("inputs", "spectrum"):
        monkeypatch.setattr(f"nodesure.features.{module}.LEAST_COVERAGE", 2)
    graph, groups = planted_graph(2000, n_groups=20, inside=0.9, signal=None)
    result = nodesure.fit(graph, epochs=5)
    assert result.summary["evidence"]["signal"] == "communities"
    assert adjusted_rand_score(groups, result.nodes["cluster"]) > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_the_karate_club_has_a_few_clusters_that_respect_its_split(seed):
    club = nx.karate_club_graph()
    nodes = nodesure.fit(nx.Graph(club.edges), seed=seed, epochs=5).nodes
    sides = pd.crosstab(nodes["cluster"], [club.nodes[int(node)]["club"] for node in nodes["id"]])
    assert 2 <= len(sides) <= 4
    assert sides.max(axis=1).sum() >= 32


def test_a_ring_of_cliques_gives_a_cluster_per_clique():
    clusters = nodesure.fit(nx.ring_of_cliques(12, 5), epochs=5).nodes["cluster"]
    assert clusters.tolist() == np.repeat(np.arange(12), 5).tolist()
