"""Classes from a result's own tables, in uneven spelling, and beside columns that fit by chance."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from nodesure import InputError, read_graph
from nodesure.reading.assignments import read_assignments
from nodesure.reading.label_copies import label_copies
from tests.graphs import graph_of
from tests.results import nested_graph, nested_result


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("classes") / "run"
    nested_result().cut(clusters=2).save(path)
    return path


@pytest.mark.parametrize("name", ["", "nodes.csv", "levels.csv", "levels.parquet"])
def test_a_result_as_a_clustering(folder, name):
    result = nested_result().cut(clusters=2)
    finest = result.levels.filter(like="cluster_").iloc[:, -1]
    expected = finest if "levels" in name else result.nodes["cluster"]
    read = read_assignments(folder / name, nested_graph())
    assert list(read.values) == [*expected[:120].astype(str), None, None]
    assert any("finest level" in note for note in read.notes) == ("levels" in name)


@pytest.mark.parametrize("name", ["nodes.csv", "levels.csv"])
def test_answers_beside_a_results_columns(folder, name, tmp_path):
    answers = ["x", "y", "x"] + [None] * 119
    pd.read_csv(folder / name).assign(mine=answers).to_csv(tmp_path / name, index=False)
    read = read_assignments(tmp_path / name, nested_graph(), are_labels=True)
    assert list(read.values) == answers


def test_levels_alone_are_no_labels(folder):
    with pytest.raises(InputError, match="Add a column for your answers"):
        read_assignments(folder / "levels.csv", nested_graph(), are_labels=True)


def test_a_label_column_gets_one_spelling_and_its_copy_is_still_found():
    kinds = ["ok", "OK", "ok", "Bad", "Bad", "bad "]
    table = pd.DataFrame({"id": range(6), "kind": kinds, "again": kinds})
    graph = read_graph(nx.cycle_graph(6), table, label_column="kind")
    assert list(graph.labels) == ["ok"] * 3 + ["Bad"] * 3
    assert not any("Kept apart" in note for note in graph.reading.notes)
    assert label_copies(graph, graph.labels) == ["again"]


def with_words(sizes, n_nodes=600, n_words=300):
    """Random words, labels for the first nodes, and every node's class."""
    rng, known = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    classes = np.r_[known, rng.integers(len(sizes), size=n_nodes - len(known))]
    labels = np.array([*"abcdefgh"], object)[classes]
    labels[len(known) :] = None
    return (rng.random((n_nodes, n_words)) < 0.08).astype(np.float32), labels, classes


def copies_among(features, labels, store):
    names = tuple(map(str, range(features.shape[1])))
    graph = graph_of(len(labels), [0], [1], store(features))
    return label_copies(replace(graph, feature_names=names), labels)


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("sizes", [[6, 3, 3, 2, 2, 2, 1], [14, 14, 1, 1]])
def test_words_that_fit_the_labelled_nodes_by_chance_are_no_copy(sizes, store):
    words, labels, classes = with_words(sizes)
    words[: sum(sizes), 1 : len(sizes)] = np.eye(len(sizes))[classes[: sum(sizes)], 1:]
    assert copies_among(words, labels, store) == []


def test_rare_words_are_no_copy_of_classes_with_one_label():
    words, _, _ = with_words([1])
    labels = np.array(["common"] * 40 + [*map(str, range(20))] + [None] * 540, object)
    words[:, :60] = np.eye(600, 60)  # each labelled node has a word of its own
    assert copies_among(words, labels, sp.csr_array) == []


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("first", [0, 1])
def test_a_true_one_hot_copy_is_told_from_the_words(first, store):
    words, labels, classes = with_words([6, 3, 3, 2, 2, 2, 1])
    features = np.c_[np.eye(7, dtype=np.float32)[classes, first:], words]
    assert copies_among(features, labels, store) == [str(at) for at in range(7 - first)]
