import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_limits

from nodesure.preprocessing import neighbours


def exact(points, k):
    chosen = kneighbors_graph(points, k)
    return chosen.maximum(chosen.T)


@pytest.mark.parametrize(("size", "k"), [(3, 2), (41, 1), (41, 40), (203, 7), (2501, 15)])
def test_few_points_get_their_exact_neighbours(size, k):
    points = np.random.default_rng(0).normal(size=(size, 6)).astype(np.float32)
    assert (neighbours.neighbour_graph(points, k) != exact(points, k)).nnz == 0


def test_a_sixth_of_the_points_holds_nearly_all_neighbours_on_any_threads(monkeypatch):
    points = make_blobs(6000, 20, centers=9, random_state=0)[0].astype(np.float32)
    monkeypatch.setattr(neighbours, "MOST_EXACT_POINTS", 0)
    found, wanted = neighbours.neighbour_graph(points, 10, None, 1000), exact(points, 10)
    assert wanted.multiply(found).nnz > 0.95 * wanted.nnz
    with threadpool_limits(3, "blas"):
        assert (neighbours.neighbour_graph(points, 10, None, 1000) != found).nnz == 0
