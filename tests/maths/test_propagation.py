import numpy as np
import pytest
import scipy.sparse as sp
import torch

from nodesure.maths.precision import fast_products
from nodesure.maths.propagation import CPU, SparseMatrix, as_inputs, normalised_adjacency
from tests.graphs import AWKWARD, graph_of

WEIGHTED = graph_of(5, [0, 1, 2], [1, 2, 3], weights=[0.5, 2, 7])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("graph", [WEIGHTED, AWKWARD["star"], graph_of(2, [], [])])
@pytest.mark.parametrize("self_loop", [0, 1.5])
def test_normalised_adjacency_matches_the_dense_formula(graph, self_loop):
    looped = graph.adjacency.toarray().astype(float) + self_loop * np.eye(graph.n_nodes)
    scales = np.maximum(looped.sum(axis=1), 1e-30) ** -0.5
    found = normalised_adjacency(graph.adjacency, self_loop=self_loop) @ torch.eye(graph.n_nodes)
    np.testing.assert_allclose(found, scales[:, None] * looped * scales, atol=1e-6)


@pytest.mark.parametrize("symmetric", [True, False])
def test_product_passes_gradcheck(symmetric):
    matrix = WEIGHTED.adjacency if symmetric else sp.triu(WEIGHTED.adjacency).tocsr()[:3]
    sparse = SparseMatrix(SparseMatrix.from_scipy(matrix).csr.double(), symmetric)
    dense = torch.linspace(-1, 1, 10, dtype=torch.float64).view(5, 2).requires_grad_()
    np.testing.assert_allclose((sparse @ dense).detach(), matrix @ dense.detach().numpy())
    assert torch.autograd.gradcheck(lambda values: sparse @ values, dense)


def test_unit_rows_leave_empty_rows_empty():
    rows = as_inputs(sp.csr_array([[3.0, 0, -4], [0, 0, 0]])).with_unit_rows()
    np.testing.assert_allclose(rows.csr.to_dense(), [[0.6, 0, -0.8], [0, 0, 0]], rtol=1e-6)


def test_product_stays_float32_among_bfloat16_layers():
    dense = torch.ones(5, 2, requires_grad=True)
    with fast_products(CPU):
        product = as_inputs(WEIGHTED.adjacency) @ (dense @ torch.eye(2))
    product.sum().backward()
    assert product.dtype == torch.float32
    np.testing.assert_allclose(dense.grad[:, 0], WEIGHTED.adjacency.sum(axis=0))
