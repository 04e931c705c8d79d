import doctest
import pickle
import subprocess
import sys

import anndata
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

from nodesure.errors import InputError
from nodesure.preprocessing import neighbours
from nodesure.reading.read import read_graph
from tests.reading.views import assert_same_graph, edges_of

ENDS = np.array([[0, 1, 2, 3, 4, 4], [1, 2, 0, 4, 2, 0]])
WEIGHTS = np.array([1, 2, 3, 4, 5, 0.5])
X = np.arange(10, dtype=np.float32).reshape(5, 2) ** 2
ROWS = [(int(a), int(b), float(w)) for a, b, w in zip(*ENDS, WEIGHTS, strict=True)]
MATRIX = sp.csr_array((WEIGHTS, ENDS), shape=(5, 5))


def networkx_graph():
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(range(5))
    graph.add_weighted_edges_from(ROWS)
    return graph


OBJECTS = {
    "frame": lambda: (pd.DataFrame(ROWS, columns=["source", "target", "weight"]), pd.DataFrame(X)),
    "bare frame": lambda: (pd.DataFrame(ROWS), pd.DataFrame(X)[::-1]),
    "adjacency frame": lambda: (pd.DataFrame(MATRIX.toarray()), X),
    "list": lambda: (ROWS, X),
    "edge array": lambda: (np.array(ROWS), sp.csr_matrix(X)),
    "sparse": lambda: (sp.coo_matrix(MATRIX), X),
    "dense": lambda: (MATRIX.toarray(), torch.tensor(X)),
    "networkx": lambda: (networkx_graph(), X),
    "igraph": lambda: (igraph.Graph(ENDS.T.tolist(), edge_attrs={"weight": WEIGHTS}), X),
    "geometric": lambda: (
        Data(torch.tensor(X), torch.tensor(ENDS), edge_weight=torch.tensor(WEIGHTS)),
        None,
    ),
    "anndata": lambda: (anndata.AnnData(X, obsp={"connectivities": MATRIX}), None),
}


@pytest.mark.parametrize("kind", OBJECTS)
def test_every_object_gives_the_same_graph(kind):
    assert_same_graph(read_graph(*OBJECTS[kind]()), read_graph(MATRIX, X))


@pytest.mark.parametrize("kind", ["frame", "edge array", "sparse", "igraph", "anndata"])
def test_objects_are_left_unchanged(kind):
    objects = OBJECTS[kind]()
    before = pickle.dumps(objects)
    graph = read_graph(*objects)
    graph.features[:] = graph.adjacency.data[:] = -1
    assert pickle.dumps(objects) == before


def test_the_callers_order_can_be_restored():
    graph = read_graph(nx.path_graph(["z", "b", 10, 9]), np.array([1.0, 2, 3, 4]))
    assert graph.ids.tolist() == ["9", "10", "b", "z"]
    assert graph.ids[graph.caller_rows].tolist() == ["z", "b", "10", "9"]
    assert graph.features[graph.caller_rows, 0].tolist() == [1, 2, 3, 4]


def test_a_graph_passes_through_or_takes_options():
    graph = read_graph(MATRIX, pd.DataFrame(X, columns=["p", "q"]))
    assert read_graph(graph) is graph
    assert (
        read_graph(graph, ignore="p").columns == read_graph(graph, features="q").columns == ("q",)
    )
    assert read_graph(graph, label_column="p").labels.tolist() == ["0", "4", "16", "36", "64"]
    assert not read_graph(graph, weight="none").weighted


def test_h5ad_file(tmp_path):
    OBJECTS["anndata"]()[0].write_h5ad(tmp_path / "cells.h5ad")
    assert_same_graph(read_graph(tmp_path / "cells.h5ad"), read_graph(MATRIX, X))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((nx.path_graph([1, "1"]),), "two nodes have the id '1'"),
        ((MATRIX, X[:4]), "a row for each of the 5 nodes"),
        (([("a", "b")], X), "has no ids"),
        ((np.inf * MATRIX,), "edge '0' to '1': the weight inf is not"),
        ((-MATRIX,), "only negative weights"),
        ((anndata.AnnData(shape=(3, 0)),), "no neighbour graph"),
        ((MATRIX, pd.DataFrame({"id": range(1, 6), "x": 1.5})), "counted from 0"),
        ((3.5,), "Cannot read the float"),
        (("no such file",), "No such file"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        read_graph(*arguments)


def test_knn_links_rows_by_their_features(write):
    path = write("name,grams,colour\na,1000,red\nb,1100,red\nc,9000,blue\nd,9300,blue\n")
    assert edges_of(read_graph(path, knn=1)) == {("a", "b"): 1, ("c", "d"): 1}
    assert read_graph(path, knn=1, no_features=True).columns == ()
    unnamed = read_graph(write("x,y\n0.1,0.1\n5.1,5.3\n0.2,0.1\n5.2,5.1\n"), knn=1)
    assert edges_of(unnamed) == {("0", "2"): 1, ("1", "3"): 1}
    with pytest.raises(InputError, match="needs more than 4 nodes"):
        read_graph(path, knn=4)


def test_approximate_neighbours_are_nearly_the_exact_ones(monkeypatch):
    points = np.random.default_rng(0).normal(size=(3000, 4)).astype(np.float32)
    exact = neighbours.neighbour_graph(points, 5)
    monkeypatch.setattr(neighbours, "MOST_EXACT_POINTS", 0)
    monkeypatch.setattr(neighbours, "CELL_SIZE", 50)
    assert exact.multiply(neighbours.neighbour_graph(points, 5)).nnz > 0.95 * exact.nnz


def test_twins_are_never_their_own_neighbours():
    graph = neighbours.neighbour_graph(np.zeros((20, 2), dtype=np.float32), 3)
    assert not graph.diagonal().any()
    assert np.diff(graph.indptr).min() >= 3


def test_reading_a_table_imports_nothing_heavy(write):
    code = (
        "import sys; from nodesure.reading.read import read_graph;"
        "from nodesure.preprocessing.encoding import ColumnEncoder;"
        "ColumnEncoder.fit_transform(read_graph(*sys.argv[1:]));"
        "print({'torch', 'sklearn', 'networkx', 'openpyxl', 'pooch', 'scipy.io'} & {*sys.modules})"
    )
    files = write("a,b\nb,c\n"), write("id,x,t\na,1,u\nb,2,v\nc,4,u\n", "nodes")
    assert subprocess.check_output([sys.executable, "-c", code, *files], text=True) == "set()\n"


def test_the_docstrings_example():
    (example,) = doctest.DocTestFinder().find(read_graph)
    assert doctest.DocTestRunner().run(example) == (0, 2)
