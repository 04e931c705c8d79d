import functools
import hashlib
import http.server
import os
import pickle
import threading

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from nodesure.errors import InputError, NodesureError
from nodesure.reading import datasets
from nodesure.reading.read import read_graph
from tests.reading.views import assert_same_graph, edges_of


def test_digits_need_no_download(monkeypatch):
    monkeypatch.delenv("NODESURE_DATA", raising=False)
    graph, labels = datasets.load_dataset("digits")
    assert graph.features.shape == (1797, 64)
    assert np.diff(graph.adjacency.indptr).min() == 10
    edges = graph.adjacency.tocoo()
    assert np.mean(labels[edges.row] == labels[edges.col]) > 0.95
    assert_same_graph(graph, read_graph("digits"))


@pytest.mark.parametrize("name", ["cora", "citeseer", "blogcatalog"])
def test_published_files_equal_the_prepared_graphs(name, data_dir, monkeypatch):
    graph, labels = datasets.load_dataset(name)
    monkeypatch.setattr(datasets, "_local", lambda name: None)
    published, published_labels = datasets.load_dataset(name)
    assert_same_graph(graph, published)
    np.testing.assert_array_equal(labels, published_labels)


def test_checksums_are_those_of_the_published_files(data_dir):
    for file, checksum in datasets.CHECKSUMS.items():
        path = data_dir / ("files" if file.endswith(".mat") else "planetoid") / file
        assert hashlib.sha256(path.read_bytes()).hexdigest() == checksum


def test_a_local_file_with_overlapping_groups(tmp_path):
    groups = sp.csc_array([[0, 1], [1, 1], [1, 0]])
    scipy.io.savemat(tmp_path / "g.mat", {"network": np.ones((3, 3)), "group": groups})
    graph, labels = datasets.load_labelled(tmp_path / "g.mat")
    assert (graph.n_edges, labels.tolist()) == (3, [1, -1, 0])


def test_unknown_name():
    with pytest.raises(InputError, match="Choose from 'digits', 'cora'"):
        datasets.load_dataset("corra")


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve a tiny Cora from a loopback server; returns a function that sets one of its files."""
    site = tmp_path / "site"
    site.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    server = http.server.HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("NODESURE_DATA", raising=False)
    monkeypatch.setenv("NODESURE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(datasets, "PLANETOID_URL", f"http://127.0.0.1:{server.server_port}/")

    def publish(part, value):
        data = value if isinstance(value, bytes) else pickle.dumps(value, protocol=4)
        (site / f"ind.cora.{part}").write_bytes(data)
        monkeypatch.setitem(
            datasets.CHECKSUMS, f"ind.cora.{part}", hashlib.sha256(data).hexdigest()
        )

    publish("allx", sp.csr_matrix([[1.0, 0]]))
    publish("tx", sp.csr_matrix([[0, 3.0], [0, 1.0]]))
    publish("ally", np.array([[1, 0]]))
    publish("ty", np.array([[0, 1], [1, 0]]))
    publish("graph", {0: [1], 1: [0, 3], 2: [], 3: [1]})
    publish("test.index", b"3\n1\n")
    yield publish
    server.shutdown()
    server.server_close()


def test_download_then_cache(publish, tmp_path):
    graph, labels = datasets.load_dataset("cora")
    assert edges_of(graph) == {("0", "1"): 1, ("1", "3"): 1}
    assert graph.features.tolist() == [[1, 0], [0, 1], [0, 0], [0, 3]]
    assert labels.tolist() == [0, 0, -1, 1]
    (tmp_path / "site/ind.cora.allx").unlink()
    assert_same_graph(graph, read_graph("cora"))


def test_a_changed_download_is_refused(publish, tmp_path):
    (tmp_path / "site/ind.cora.tx").write_bytes(b"changed")
    with pytest.raises(NodesureError, match="checksum is wrong"):
        datasets.load_dataset("cora")
    assert not (tmp_path / "cache/ind.cora.tx").exists()


def test_a_pickle_may_name_only_array_types(publish):
    publish("graph", os.getcwd)
    with pytest.raises(InputError, match="getcwd, which is not allowed"):
        datasets.load_dataset("cora")
