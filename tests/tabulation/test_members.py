from dataclasses import replace

import numpy as np
import pandas as pd

import nodesure
from nodesure.tabulation.members import Members
from tests.graphs import graph_of, planted_graph


def texts(values):
    return np.array(list(values), dtype=object)


def test_typical_nodes_keep_to_the_type_with_features_or_else_the_commonest():
    graph = replace(
        graph_of(8, [0], [1]),
        types=texts("ppaaapaa"),
        names=texts(["A; B", None, *"cdefgh"]),
        batches=texts(["x", "y", "y", "y", None, "x", "x", "x"]),
    )
    clusters, typicality = np.array([0, 0, 0, 0, 0, 2, 2, 2]), np.arange(8) / 8
    assert Members(graph, np.arange(8) < 2).of(clusters, 3, typicality) == {
        "typical_nodes": ["1; 0", "", "7; 6"],
        "typical_names": ["1; A, B", "", "h; g"],
        "typical_type": ["p", "", "a"],
        "types": ["a (3); p (2)", "", "a (2); p (1)"],
        "batches": ["y (3); x (1)", "", "x (3)"],
    }


def test_a_long_mix_ends_with_the_rest_and_unplaced_nodes_count_nowhere():
    graph = replace(graph_of(21, [0], [1]), batches=texts("abcdefghijklmnopqrstt"))
    found = Members(graph, np.zeros(21, bool)).of(np.r_[-1, [0] * 20], 1, np.ones(21))
    assert found["batches"][0].startswith("t (2); b (1)")
    assert found["batches"][0].endswith("l (1); others (7)")
    assert "0" not in found["typical_nodes"][0].split("; ")


def test_names_types_and_batches_stand_beside_the_ids(tmp_path):
    graph = planted_graph(n_nodes=90, inside=0.95, signal=None)[0]
    extras = {"names": "n" + graph.ids, "types": texts("ab" * 45), "batches": texts("12345" * 18)}
    result = nodesure.fit(replace(graph, **extras))
    assert list(result.nodes)[:5] == ["id", "name", "type", "batch", "cluster"]
    assert list(result.nodes["name"]) == list("n" + result.nodes["id"])
    assert set(result.clusters["types"]) == {"a (15); b (15)"}
    assert result.tree["batches"].str.contains("5 (", regex=False).all()
    result.save(tmp_path)
    pd.testing.assert_frame_equal(nodesure.load(tmp_path).clusters, result.clusters)
