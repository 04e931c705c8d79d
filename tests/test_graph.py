import numpy as np

from tests.graphs import graph_of


def test_counts_and_weights():
    graph = graph_of(4, [0, 1], [1, 2])
    assert (graph.n_nodes, graph.n_edges, graph.weighted) == (4, 2, False)
    assert graph_of(2, [0], [1], weights=[0.5]).weighted


def test_rows_of_compares_ids_as_text():
    assert graph_of(4, [0], [1]).rows_of([3, "0", "03"]).tolist() == [3, 0, -1]


def test_without_features():
    graph = graph_of(2, [0], [1], np.ones((2, 2), dtype=np.float32))
    assert graph.columns == ("feature 0", "feature 1")
    assert graph.without_features().columns == ()
