"""A graph in forms that are easy to compare."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.preprocessing.columns.values import dense


def edges_of(graph):
    return entries_of(graph, sp.triu(graph.adjacency))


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


def entries_of(graph, matrix):
    entries = matrix.tocoo()
    ends = zip(graph.ids[entries.row], graph.ids[entries.col], strict=True)
    return dict(zip(ends, entries.data.tolist(), strict=True))
