import numpy as np
import pytest
import torch

from nodesure.embedding.smoothing import smoothed
from nodesure.runtime.shard import Shard
from tests.graphs import graph_of


@pytest.fixture
def weighted():
    random = np.random.default_rng(0)
    ends = random.integers(59, size=(2, 300))  # node 59 has no edge
    return graph_of(60, *ends, weights=random.uniform(1, 50, 300)).adjacency


def dense_convolution(adjacency):
    looped = adjacency.toarray().astype(np.float64) / adjacency.data.mean() + np.eye(60)
    scales = looped.sum(axis=1) ** -0.5
    return scales[:, None] * looped * scales


@pytest.mark.parametrize("reach", [0.0, 0.5, 0.93])
def test_smoothing_solves_the_pagerank_system(weighted, reach):
    rows = np.random.default_rng(1).normal(size=(60, 3))
    exact = np.linalg.solve(np.eye(60) - reach * dense_convolution(weighted), (1 - reach) * rows)
    found = smoothed(Shard(weighted).convolution, torch.tensor(rows).float(), reach, 1e-6)
    np.testing.assert_allclose(found, exact, atol=1e-5)


def test_neighbour_sums_match_a_dense_product(weighted):
    shard, groups = Shard(weighted), torch.arange(60) % 4
    members, scaled = np.eye(4)[groups], weighted.toarray() / weighted.data.mean()
    found = shard.neighbour_sums(torch.tensor(members).float(), torch.arange(7, 60))
    np.testing.assert_allclose(found, (scaled @ members)[7:], 1e-5)
