"""Graphs that are directed, signed, of several types, or whose groups link across."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import nodesure
from tests.methods.test_shapes import assert_finds
from tests.results import assert_levels_agree, levels_of

WITHIN, ONWARD = np.eye(3), np.roll(np.eye(3), 1, axis=1)


def edges_by(rates, size=120, degree=12, seed=0):
    """Node i is in group i modulo their number; `rates` has a row per group of sources."""
    rng, count = np.random.default_rng(seed), len(rates)
    pairs = rng.choice(rates.size, count * size * degree, p=rates.ravel() / rates.sum())
    ends = np.c_[np.divmod(pairs, count)] + count * rng.integers(size, size=(len(pairs), 2))
    table = pd.DataFrame(np.unique(ends, axis=0), columns=["source", "target"])
    return table[table["source"] != table["target"]]


def camps():
    """Without its signs, this graph is random; one sign in twenty is wrong."""
    edges = edges_by(np.ones((3, 3)), degree=14)
    is_inner = edges["source"] % 3 == edges["target"] % 3
    is_wrong = np.random.default_rng(1).random(len(edges)) < 0.05
    return edges.assign(weight=np.where(is_inner ^ is_wrong, 1, -1))


KINDS = {
    "across": (lambda: edges_by(1 - WITHIN), {}),
    "flow": (lambda: edges_by(WITHIN + 2 * ONWARD), {"directed": True}),
    "layers": (lambda: edges_by(np.eye(3, k=1)), {"directed": True}),
    "camps": (camps, {}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_groups_are_found_and_new_nodes_join_them(kind, tmp_path):
    edges, options = KINDS[kind][0](), KINDS[kind][1]
    is_old = (edges[["source", "target"]] < 330).all(axis=1)
    result = nodesure.fit(edges[is_old], **options)
    assert_finds(np.arange(330) % 3, result.nodes["cluster"])
    assert_finds(np.arange(330) % 3, levels_of(result)[-1])
    assert_levels_agree(result)
    result.save(tmp_path / "result")
    grown = nodesure.load(tmp_path / "result").apply(edges, **options)
    assert_finds(np.arange(360) % 3, grown.nodes["cluster"])
    assert (grown.nodes["status"][330:] == "sure").mean() > 0.8 and not grown.summary["warnings"]


def test_an_audit_doubts_the_nodes_that_flow_the_wrong_way():
    given = np.arange(360) % 3
    given[:6] = np.roll(given[:6], 1)
    nodes = nodesure.audit(edges_by(WITHIN + 2 * ONWARD), given, directed=True).nodes
    assert nodes["confidence"][:6].max() < 0.5 < nodes["confidence"][6:].quantile(0.03)


def test_groups_that_link_across_are_found_beside_those_that_link_within():
    rates = np.eye(4)[[0, 1, 3, 2]] + 0.03
    assert_finds(np.arange(480) % 4, levels_of(nodesure.fit(edges_by(rates)))[-1])


@pytest.mark.parametrize("orientation", ["random", "by an order of the nodes"])
def test_a_direction_that_means_nothing_changes_no_cluster(orientation):
    graph = nx.from_pandas_edgelist(edges_by(WITHIN + 0.1, degree=20))
    ends, rng = np.array(graph.edges), np.random.default_rng(0)
    keys = rng.random(ends.shape) if orientation == "random" else rng.random(360)[ends]
    directed = nx.DiGraph(np.take_along_axis(ends, keys.argsort(axis=1), axis=1).tolist())
    pd.testing.assert_frame_equal(nodesure.fit(directed).levels, nodesure.fit(graph).levels)


def test_a_correlation_matrix_parts_modules_that_oppose_each_other():
    rng, groups = np.random.default_rng(0), np.arange(90) % 3
    factors = rng.normal(size=(2, 200))
    series = np.r_[factors, -factors[:1]][groups] + rng.normal(size=(90, 200))
    assert_finds(groups, nodesure.fit(np.corrcoef(series)).nodes["cluster"])


def test_enemies_within_one_dense_group_part_it():
    edges = edges_by(np.kron(np.eye(2), np.ones((2, 2))) + 0.02, size=40, degree=20)
    is_hostile = (edges["source"] % 4 + edges["target"] % 4 == 1) & (edges.index % 3 > 0)
    result = nodesure.fit(edges.assign(weight=np.where(is_hostile, -1, 1)), undirected=True)
    assert_finds((np.arange(160) % 4).clip(max=2), levels_of(result)[-1])


@pytest.mark.parametrize("noise", ["many edges", "hubs"])
def test_a_relation_without_groups_does_not_drown_another(noise):
    good, other = edges_by(WITHIN + 0.05, degree=6), edges_by(np.ones((3, 3)), degree=40, seed=1)
    if noise == "hubs":
        other = other.sample(1500, random_state=0).assign(target=lambda x: 360 + x["target"] // 30)
    edges = pd.concat([good.assign(kind="good"), other.assign(kind="noise")])
    result = nodesure.fit(edges, edge_type="kind")
    assert_finds(np.arange(360) % 3, result.nodes["cluster"][:360])
    weights = result.model.method.evidence["relation_weights"]
    assert weights["good"] == 1 and weights["noise"] < 0.15


def users_and_items(purity):
    """Nodes are users if their number modulo 6 is under 3."""
    return edges_by(np.kron(np.eye(2, k=1), WITHIN + (1 - purity)), size=150, degree=3)


def test_the_sides_of_a_two_mode_graph_share_their_clusters():
    nodes = nodesure.fit(users_and_items(0.97)).nodes
    assert_finds(nodes["id"].astype(int) % 3, nodes["cluster"])


def test_features_on_one_type_inform_the_other():
    graph = nodesure.read_graph(users_and_items(0.6))
    numbers = graph.ids.astype(int)
    is_user = numbers % 6 < 3
    features = (
        np.random.default_rng(0).normal(size=(len(numbers), 20)) + 3 * np.eye(20)[numbers % 3]
    )
    graph = replace(graph, types=np.where(is_user, "user", "item").astype(object))
    featured = replace(graph, features=np.where(is_user[:, None], features, np.nan).astype("f4"))

    def items_right(graph):
        clusters = nodesure.fit(graph, clusters=3).nodes["cluster"]
        return pd.crosstab(numbers[~is_user] % 3, clusters[~is_user]).max(axis=1).sum() / 450

    assert items_right(featured) > items_right(graph) + 0.1


def test_edges_that_favour_their_batch_do_not_define_the_clusters():
    edges = edges_by(np.kron(np.eye(2) + 0.1, WITHIN + 0.05), size=80)
    numbers = np.arange(480)
    table = pd.DataFrame({"id": numbers, "plate": np.where(numbers % 6 < 3, "first", "second")})
    assert_finds(numbers % 3, levels_of(nodesure.fit(edges, table, batch="plate"))[-1])
