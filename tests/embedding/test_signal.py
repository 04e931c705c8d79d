import numpy as np
import pytest
import scipy.sparse as sp
import torch
from sklearn.metrics import adjusted_rand_score

import nodesure
from nodesure.embedding.agreement import Agreement
from nodesure.embedding.reduction import Reduction
from nodesure.maths.propagation import CPU
from nodesure.recipe import Recipe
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
        Agreement.fit(Shard(graph.adjacency), features, Recipe(), generator).n_significant
        == expected
    )


@pytest.mark.parametrize(
    ("signal", "inside"), [(2, 0.8), (0, 0.8), (3, 0)], ids=["both", "edges", "features"]
)
def test_the_signal_is_whatever_holds_the_groups(signal, inside):
    graph, groups = planted_graph(900, signal=signal, inside=inside)
    result = nodesure.fit(graph, clusters=3)
    assert (result.summary["evidence"]["agreeing_directions"] > 0) == bool(signal and inside)
    assert adjusted_rand_score(groups, result.nodes["cluster"]) > 0.9
