"""Results that several test files share, each fitted once, and large records that need no fit."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

import nodesure
from nodesure.api import run_fit
from nodesure.config import Settings
from nodesure.recipe import Recipe
from nodesure.record import Record
from nodesure.runtime.run import Run
from tests.graphs import graph_of, is_within, nested_groups, planted_graph

FORMAT_1 = Path(__file__).parent / "saved" / "format-1"
MARKUP = "</script><b>$\\bad$ & \"'<!--"


@cache
def labelled_result():
    """Markup in its ids, its class names and its feature names."""
    graph, groups = planted_graph(n_nodes=240, degree=6, inside=0.7, signal=1.5)
    ids = np.array([f"n{row:03}" if row % 2 else f"n{row:03}{MARKUP}" for row in range(240)], "O")
    names = tuple(f"{MARKUP}{column}" for column in range(16))
    labels = {ids[row]: f"{MARKUP}{groups[row]}" for row in range(60)}
    graph = replace(graph, ids=ids, feature_names=names)
    return nodesure.fit(graph, clusters=3, labels=labels)


@cache
def plain_result():
    """No features and no labels, and the number of clusters is chosen."""
    return nodesure.fit(planted_graph(n_nodes=150, inside=0.95, signal=None)[0])


@cache
def nested_graph():
    """Nodes 0 to 119 form four groups of 30 in two pairs. Nodes 120 and 121 have no edges."""
    groups, rng = np.arange(120) // 30, np.random.default_rng(0)
    chances = np.where(groups[:, None] // 2 == groups // 2, 0.08, 0.002)
    chances[groups[:, None] == groups] = 0.7
    return graph_of(122, *np.nonzero(np.triu(rng.random((120, 120)) < chances)))


@cache
def nested_result(clusters=None):
    """The four groups are shown. With `clusters`, the two lone nodes get a guess."""
    result = nodesure.fit(nested_graph(), clusters=clusters)
    return result if clusters else result.cut(clusters=4)


@cache
def audited_result():
    """The first pair is given as one cluster, and the last group as two."""
    names = ["both"] * 60 + [MARKUP] * 30 + ["left", "right"] * 15
    return nodesure.audit(nested_graph(), dict(enumerate(names)))


@cache
def six_groups(signal=None, **options):
    """The fit of `nested_groups`."""
    return nodesure.fit(nested_groups(signal=signal)[0], **options)


def with_recipe(graph, clusters=None, **changes):
    return run_fit(graph, None, Settings(clusters=clusters, recipe=Recipe(**changes)), Run())


def levels_of(result):
    """Every node's cluster, from the coarsest level to the finest."""
    return [column.to_numpy() for _, column in result.levels.filter(like="cluster_").items()]


def assert_same_tables(found, expected):
    pd.testing.assert_frame_equal(found.nodes.drop(columns="new", errors="ignore"), expected.nodes)
    for name in ("clusters", "levels", "tree"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name))
    np.testing.assert_array_equal(found.memberships.toarray(), expected.memberships.toarray())


def assert_levels_agree(result):
    """What holds between the tables of every result, whatever the graph."""
    nodes, table, shown = result.nodes, result.levels, result.summary["level"]
    levels, is_placed = levels_of(result), ~result.unplaced
    numbers = range(1, len(levels) + 1)
    names = [f"{kind}_{number}" for kind in ("cluster", "confidence") for number in numbers]
    assert list(table) == ["id", *names] and 1 <= shown <= len(levels) <= 8
    assert table["id"].tolist() == nodes["id"].tolist()
    for kind in ("cluster", "confidence"):
        np.testing.assert_array_equal(nodes[kind], table[f"{kind}_{shown}"])

    confidence, depths = table.filter(like="confidence_").to_numpy(), nodes["sure_level"].to_numpy()
    assert confidence.min() >= 0 and confidence.max() <= 1
    assert (np.diff(confidence) <= 1e-6).all()
    assert depths.min() >= 0 and depths.max() <= len(levels) and not depths[~is_placed].any()
    np.testing.assert_array_equal(nodes["status"] == "sure", depths >= shown)
    is_claimed = np.array(numbers) <= depths[:, None]
    assert (confidence[is_claimed] >= result.model.settings.recipe.sure_confidence).all()

    counts = result.summary["levels"]
    assert counts == result.tree.groupby("level").size().tolist() == sorted(set(counts))
    assert counts[shown - 1] == len(result.clusters) == result.summary["clusters"]
    above = None
    for number, level in zip(numbers, levels, strict=True):
        own, rows = level[is_placed].astype(str), result.tree[result.tree["level"] == number]
        rows = rows[rows["size"] > 0].set_index(rows["cluster"][rows["size"] > 0].astype(str))
        assert rows["size"].to_dict() == pd.Series(own).value_counts().to_dict()
        assert rows["stability"].between(0, 1).all()
        if above is None:
            assert rows["parent"].isna().all()
        else:
            assert is_within(own, above)
            assert [str(parent) for parent in rows["parent"][own]] == above.tolist()
        above = own


def synthetic_record(n_nodes, n_clusters, width=8, id_length=0):
    rng, rows = np.random.default_rng(0), np.arange(n_nodes)
    sizes = 1 / np.arange(1, n_clusters + 1) ** 0.7
    own = np.sort(
        np.r_[:n_clusters, rng.choice(n_clusters, n_nodes - n_clusters, p=sizes / sizes.sum())]
    )
    rival = (own + 1) % n_clusters
    confidence = (1 - rng.random(n_nodes) ** 8 / 2).astype(np.float32)
    sources = np.repeat(rows, 5)
    graph = graph_of(n_nodes, sources, (sources + rng.integers(1, 40, len(sources))) % n_nodes)
    ids = np.array([node.rjust(id_length, "x") for node in graph.ids], dtype=object)
    status = np.where(confidence > 0.8, "sure", "review").astype(object)
    nodes = pd.DataFrame({"id": ids, "cluster": own, "confidence": confidence, "status": status})
    clusters = pd.DataFrame({"cluster": np.arange(n_clusters), "size": np.bincount(own)})
    typical = ids[np.searchsorted(own, clusters["cluster"])]
    chances = (np.r_[confidence, 1 - confidence], (np.r_[rows, rows], np.r_[own, rival]))
    tally = {name: int((status == name).sum()) for name in ("sure", "review", "unknown")}
    clusters = clusters.assign(stability=0.9, confidence=0.9, sure=0.9, typical_nodes=typical)
    # The coarser level pairs the clusters.
    coarse = clusters.groupby(clusters["cluster"] // 2)["size"].sum().reset_index()
    tree = pd.concat(
        [
            coarse.assign(level=1, parent=pd.NA, stability=1.0, sure=1.0),
            clusters.assign(level=2, parent=clusters["cluster"] // 2),
        ]
    ).astype({"parent": "Int64"})
    levels = {
        "cluster_1": own // 2,
        "cluster_2": own,
        "confidence_1": 1,
        "confidence_2": confidence,
    }
    summary = {"nodes": n_nodes, "edges": graph.n_edges, "status": tally}
    return Record(
        replace(graph, ids=ids),
        nodes.assign(novelty=0.5, reason="", sure_level=1 + (status == "sure")),
        clusters,
        rng.standard_normal((n_nodes, width), dtype=np.float32),
        sp.csr_array(chances),
        np.ones(n_nodes, np.float32),
        plain_result().summary | summary | {"level": 2, "levels": [len(coarse), n_clusters]},
        pd.DataFrame({"id": ids, **levels}),
        tree,
        None,
    )
