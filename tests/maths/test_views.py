import numpy as np
import scipy.sparse as sp
import torch

from nodesure.maths.propagation import normalised_adjacency
from nodesure.maths.views import EdgeDropper, keep_mask
from tests.graphs import planted_graph


def test_a_view_is_the_normalised_adjacency_of_a_random_subgraph():
    adjacency = planted_graph()[0].adjacency
    view = EdgeDropper(adjacency).draw(0.4, torch.Generator().manual_seed(0)).csr.to_dense()
    kept = sp.csr_array(adjacency.multiply(view.numpy() > 0))
    kept.eliminate_zeros()
    assert abs(kept.nnz / adjacency.nnz - 0.6) < 0.04
    torch.testing.assert_close(view, view.T)
    torch.testing.assert_close(view, normalised_adjacency(kept).csr.to_dense())


def test_dropping_every_edge_leaves_the_self_loops():
    view = EdgeDropper(planted_graph()[0].adjacency).draw(1.0, torch.Generator())
    np.testing.assert_allclose(view.csr.to_dense(), np.eye(300), atol=1e-6)


def test_masks_drop_at_the_given_rate():
    generator = torch.Generator().manual_seed(0)
    assert abs(keep_mask(10_000, 0.3, generator).float().mean() - 0.7) < 0.02
    assert keep_mask(10_000, 0.0, generator).all()
