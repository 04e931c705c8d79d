import numpy as np
import pandas as pd
import pytest

import nodesure
from nodesure.errors import InputError
from nodesure.reading.formats.graph_file import save_graph
from nodesure.reading.label_copies import label_copies, without_label_copies
from nodesure.reading.read import read_graph
from tests.reading.views import assert_same_graph, edges_of

CLASSES = np.random.default_rng(0).integers(3, size=90)
LABELS = np.array(["oak", "elm", "ash"], dtype=object)[CLASSES]
NOISE = pd.DataFrame(np.random.default_rng(1).normal(size=(90, 3)), columns=[*"xyz"])
COPIES = {
    "verbatim": pd.DataFrame({"tree": LABELS}),
    "recoded": pd.DataFrame({"tree": 10.0 * CLASSES}),
    "one-hot": pd.get_dummies(LABELS),
}


@pytest.mark.parametrize("kind", COPIES)
@pytest.mark.parametrize("no_features", [False, True])
@pytest.mark.parametrize("is_saved", [False, True])
def test_a_copy_of_the_labels_shapes_no_edge(kind, no_features, is_saved, tmp_path):
    graph = read_graph(NOISE.join(COPIES[kind]), knn=4, no_features=no_features)
    if is_saved:
        save_graph(graph, tmp_path / "graph.npz")
        graph = read_graph(tmp_path)
    assert set(label_copies(graph, LABELS)) == set(COPIES[kind])
    cleaned = without_label_copies(graph, LABELS)
    assert_same_graph(cleaned, read_graph(NOISE, knn=4, no_features=no_features))
    assert not label_copies(cleaned, LABELS)


def test_fit_and_audit_work_on_the_edges_made_without_it():
    graph, labels = read_graph(NOISE.assign(tree=LABELS), knn=4), dict(enumerate(LABELS))
    for result in (nodesure.fit(graph, labels=labels), nodesure.audit(graph, labels)):
        assert edges_of(result.graph) == edges_of(read_graph(NOISE, knn=4))


def test_a_label_column_taken_later_shapes_no_edge():
    graph = read_graph(read_graph(NOISE.assign(tree=LABELS), knn=4), label_column="tree")
    assert_same_graph(without_label_copies(graph, graph.labels), read_graph(NOISE, knn=4))


def test_nodes_added_later_stay_unlinked():
    table = pd.DataFrame({"id": [-1, *range(90)], "age": 1.5})
    graph = read_graph(read_graph(NOISE.assign(tree=LABELS), knn=4), table)
    cleaned = without_label_copies(graph, np.array([None, *LABELS]))
    assert edges_of(cleaned) == edges_of(read_graph(NOISE, knn=4))


def test_labels_alone_give_no_neighbours():
    with pytest.raises(InputError, match="without 'tree' has none"):
        without_label_copies(read_graph(COPIES["verbatim"], knn=4), LABELS)


def test_a_saved_graph_holds_each_used_column_once_and_no_other(tmp_path):
    table = NOISE.assign(id=range(90), mail=[f"user{row}@example.org" for row in range(90)])
    save_graph(read_graph(table, knn=4), tmp_path / "with.npz")
    save_graph(read_graph(table, knn=4, no_features=True), tmp_path / "without.npz")
    with np.load(tmp_path / "with.npz") as arrays:
        assert sum(key.endswith("attr") for key in arrays) == 1
    assert b"example.org" not in (tmp_path / "without.npz").read_bytes()
