import numpy as np
import torch

from nodesure.embedding.spectrum import leading_eigenvectors
from nodesure.runtime.shard import Shard
from tests.graphs import planted_graph


def test_leading_eigenvectors_match_a_dense_solver():
    shard = Shard(planted_graph(n_groups=4, signal=None)[0].adjacency)
    matrix = shard.scaled(shard.mean_degree)
    exact_values, exact_vectors = np.linalg.eigh((matrix @ torch.eye(300)).double().numpy())
    start = torch.randn(300, 12, generator=torch.Generator().manual_seed(0))
    values, vectors = leading_eigenvectors(shard, matrix, start)
    np.testing.assert_allclose(values[:4], exact_values[:-5:-1], atol=1e-4)
    overlaps = np.linalg.svd(exact_vectors[:, -4:].T @ vectors[:, :4].numpy(), compute_uv=False)
    assert overlaps.min() > 0.999
