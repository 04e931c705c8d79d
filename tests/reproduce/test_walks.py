import numpy as np
import pytest

from nodesure.reproduce.walks import random_walks
from tests.graphs import graph_of


@pytest.mark.parametrize("bias", [0.5, 1, 4])
def test_walks_follow_edges_with_node2vec_odds(bias):
    adjacency = graph_of(5, [0, 0, 1, 1], [1, 2, 2, 3]).adjacency  # a triangle, a tail, a loner
    walks = random_walks(adjacency, 4000, 3, np.random.default_rng(0), bias)
    assert adjacency[walks[:, :-1].ravel(), walks[:, 1:].ravel()].all()
    ends = walks[(walks[:, 0] == 0) & (walks[:, 1] == 1), 2]
    assert (ends == 3).mean() == pytest.approx(bias / (2 + bias), abs=0.04)
