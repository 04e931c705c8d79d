"""A graph in forms that are easy to compare."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.preprocessing.columns.values import dense


def edges_of(graph):
    upper = sp.triu(graph.adjacency).tocoo()
    ends = zip(graph.ids[upper.row], graph.ids[upper.col], strict=True)
    return dict(zip(ends, upper.data.tolist(), strict=True))


def notes_of(graph):
    return " ".join(graph.reading.notes)


def column_of(graph, name):
    if graph.table is not None and name in graph.table:
        return graph.table[name].tolist()
    return dense(graph.features)[:, graph.numeric_columns.index(name)].tolist()


def assert_same_graph(left, right):
    assert left.ids.tolist() == right.ids.tolist()
    for part in ("data", "indices", "indptr"):
        arrays = getattr(left.adjacency, part), getattr(right.adjacency, part)
        np.testing.assert_array_equal(*arrays, strict=True)
    assert type(left.features) is type(right.features)
    if left.features is not None:
        np.testing.assert_array_equal(dense(left.features), dense(right.features), strict=True)
    assert (left.table is None) == (right.table is None)
    if left.table is not None:
        pd.testing.assert_frame_equal(left.table, right.table)
