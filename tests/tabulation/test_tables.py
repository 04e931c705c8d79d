"""What the tables of a result promise about its levels."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import nodesure
from tests.graphs import graph_by_chance, graph_of, is_same, joined, nested_groups
from tests.results import (
    MARKUP,
    assert_levels_agree,
    assert_same_tables,
    audited_result,
    labelled_result,
    levels_of,
    nested_result,
    six_groups,
)

RESULTS = {
    "edges alone": six_groups,
    "features": lambda: six_groups(3),
    "number given": lambda: six_groups(3, clusters=3),
    "labels": labelled_result,
    "unplaced nodes": nested_result,
    "unplaced nodes, number given": lambda: nested_result(4),
    "audit": audited_result,
}


@pytest.mark.parametrize("name", RESULTS)
def test_the_tables_agree_and_survive_saving(name, tmp_path):
    result = RESULTS[name]()
    assert_levels_agree(result)
    result.save(tmp_path)
    assert_same_tables(nodesure.load(tmp_path), result)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "levels.parquet"), result.levels)
    for table in ("levels", "tree"):
        written, held = pd.read_csv(tmp_path / f"{table}.csv"), getattr(result, table)
        assert list(written) == list(held) and len(written) == len(held)


@pytest.mark.parametrize("name", RESULTS)
def test_apply_repeats_the_fit_on_an_unchanged_graph(name):
    result = RESULTS[name]()
    assert_same_tables(result.apply(result.graph), result)


def test_a_deep_tree_has_at_most_eight_levels():
    result = nodesure.fit(nx.ring_of_cliques(300, 10))
    assert 2 < len(result.summary["levels"]) <= 8
    assert is_same(np.arange(3000) // 10, levels_of(result)[-1])
    for each in (result, result.cut(clusters=7), result.cut(clusters=299)):
        assert_levels_agree(each)


def test_a_node_between_two_siblings_is_sure_only_of_their_parent():
    graph = joined(nested_groups()[0], graph_of(1, [], []), [(row, 0) for row in range(32, 48)])
    result = nodesure.fit(graph, clusters=3)
    nodes = result.cut(clusters=6).nodes
    between = nodes.iloc[-1]
    assert (result.nodes["status"].iloc[-1], between["status"]) == ("sure", "review")
    assert result.summary["level"] <= between["sure_level"] < nodes["sure_level"].median()
    assert {between["cluster"], between["runner_up"]} == set(nodes["cluster"][[0, 40]])


@pytest.mark.parametrize("clusters", [None, 4])
def test_unplaced_nodes_count_in_no_cluster(clusters):
    groups = np.arange(120) // 30
    graph = graph_by_chance(np.where(groups[:, None] == groups, 0.6, 0.01))
    result = nodesure.fit(joined(graph, graph_of(200, [], [])), clusters=clusters)
    lone = result.nodes[120:]
    assert result.unplaced.tolist() == [False] * 120 + [True] * 200
    assert result.clusters["size"].tolist() == [30] * 4
    assert result.clusters["stability"].min() > 0.9
    assert set(lone["cluster"]) == {0 if clusters else -1}
    assert set(lone["status"]) == {"unknown"} and not lone["confidence"].any()
    (warning,) = result.summary["warnings"]
    assert warning.startswith("Too few edges and no telling features to place 200 nodes")
    assert not result.suggest(20)["id"].isin(lone["id"]).any()
    assert_levels_agree(result)


def test_an_audit_tells_which_clusters_hide_two_groups_and_which_are_one():
    result = audited_result()
    clusters, warnings = result.clusters.set_index("cluster"), " ".join(result.summary["warnings"])
    assert clusters["parts"].to_dict() == {"both": 2, MARKUP: 1, "left": 1, "right": 1}
    same_as = {"both": "", MARKUP: "", "left": "right", "right": "left"}
    assert clusters["same_as"].to_dict() == same_as
    assert "such as 'left' from 'right'" in warnings and "within 1 cluster: 'both'" in warnings
    assert is_same(np.arange(60) // 30, levels_of(result)[-1][:60])


@pytest.mark.parametrize("signal", [None, 3])
def test_an_audit_of_the_true_groups_finds_no_fault(signal):
    graph, _, groups = nested_groups(signal=signal)
    result = nodesure.audit(graph, groups)
    assert set(result.clusters["parts"]) == {1} and set(result.clusters["same_as"]) == {""}
    assert not result.summary["warnings"]
