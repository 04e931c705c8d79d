import io
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import nodesure
from nodesure.cli.app import app
from nodesure.links import learning, scorer
from nodesure.record import Kept
from tests.graphs import AWKWARD, graph_by_chance, graph_of, planted_graph

SIZE = 600
GROUPS = np.arange(SIZE) // 20


@cache
def world():
    """A result for nine tenths of some edges, and the other tenth."""
    chances = np.where(GROUPS[:, None] == GROUPS, 0.5, 0.001)
    sources, targets = sp.triu(graph_by_chance(chances).adjacency).nonzero()
    is_hidden = np.random.default_rng(0).random(len(sources)) < 0.1
    kept, hidden = (
        graph_of(SIZE, sources[mask], targets[mask]) for mask in (~is_hidden, is_hidden)
    )
    return nodesure.fit(kept), hidden.adjacency


def on(graph):
    """Links rest on the graph alone, so any result can carry it."""
    return replace(world()[0], graph=graph, kept=Kept())


def ends(table):
    return table["source"].to_numpy(int), table["target"].to_numpy(int)


def run(*arguments):
    outcome = CliRunner().invoke(app, ["links", *map(str, arguments)], catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome


@pytest.fixture
def briefly(monkeypatch):
    """For tests that do not judge the scores."""
    monkeypatch.setattr(scorer, "STEPS", 40)
    monkeypatch.setattr(learning, "ENOUGH_HIDDEN", 1)


def test_hidden_edges_are_found_as_often_as_promised():
    result, hidden = world()
    table, quality = result.links(), result.link_quality()
    found = hidden[ends(table)].sum()
    assert table.columns.tolist() == ["source", "target", "probability", "reason"]
    assert (table.groupby("source").size() == 10).all()
    assert not result.graph.adjacency[ends(table)].any()
    assert found > 0.75 * hidden.nnz
    assert table["probability"].sum() == pytest.approx(found, rel=0.15)
    assert quality["found"] / quality["hidden"] == pytest.approx(found / hidden.nnz, abs=0.12)
    common = (result.graph.adjacency @ result.graph.adjacency)[ends(table)]
    assert (table["reason"][common == 3] == "3 neighbours in common").all()


def test_a_pair_has_one_probability_however_it_is_asked_for():
    result, _ = world()
    listed = replace(result, kept=Kept(link_model=result.kept.link_model)).links([17, "3", 17], 4)
    assert listed["source"].tolist() == ["17"] * 4 + ["3"] * 4
    result.links()
    assert result.links([17, 3], 4)["target"].tolist() == listed["target"].tolist()
    for pairs in (listed, listed[["target", "source"]].to_numpy()):
        judged = result.links(pairs=pairs)["probability"]
        assert judged.tolist() == pytest.approx(listed["probability"].tolist(), rel=1e-3)
    assert result.links("17", 300).shape[0] == 300 and result.links([]).empty


def test_edges_between_groups_are_the_suspects():
    result, _ = world()
    table = result.links(suspect=True)
    sources, targets = ends(table)
    assert len(table) == result.graph.n_edges and table["probability"].is_monotonic_increasing
    assert roc_auc_score(GROUPS[sources] != GROUPS[targets], -table["probability"]) > 0.98
    again = result.links(pairs=table[:1]).iloc[0]
    assert again["probability"] == pytest.approx(table["probability"][0], rel=1e-3)
    assert again["reason"].startswith("already an edge; ")


def test_a_random_graph_promises_nothing():
    result = on(graph_by_chance(np.full((SIZE, SIZE), 0.02)))
    assert result.links()["probability"].mean() < 3 * 0.02 / 9
    assert result.link_quality()["auc"] == pytest.approx(0.5, abs=0.06)


def test_features_link_nodes_that_have_no_edges():
    graph, groups = planted_graph(SIZE, 20, degree=3, inside=1, signal=5)
    table = nodesure.fit(graph).links(graph.ids[np.diff(graph.adjacency.indptr) == 0])
    sources, targets = ends(table)
    assert np.mean(groups[sources] == groups[targets]) > 0.9


def test_links_follow_direction_and_spare_negative_pairs():
    edges = world()[0].graph.adjacency
    arcs = sp.csr_array(sp.triu(edges))  # the earlier node points to the later
    arcs.data[::7] = -1
    against = sp.csr_array((-arcs).maximum(0) + (-arcs.T).maximum(0))
    result = on(replace(world()[0].graph, adjacency=edges - against, against=against, arcs=arcs))
    table = result.links()
    sources, targets = ends(table)
    assert not arcs[sources, targets].any() and not against[sources, targets].any()
    assert np.average(sources < targets, weights=table["probability"]) > 0.75
    judged = result.links(pairs=[np.array(against.nonzero())[:, 0], (5, 5)])
    assert judged["reason"].tolist() == ["a negative edge", "one node"]
    assert not judged["probability"].any()


@pytest.mark.parametrize("is_typed", [True, False])
def test_users_get_items(is_typed):
    is_user = np.arange(SIZE) % 2 == 0
    chances = np.where(GROUPS[:, None] == GROUPS, 0.5, 0.002) * (is_user[:, None] != is_user)
    types = np.where(is_user, "user", "item").astype(object) if is_typed else None
    sources, targets = ends(on(replace(graph_by_chance(chances), types=types)).links(per_node=2))
    assert np.mean(is_user[sources] != is_user[targets]) >= (1 if is_typed else 0.97)
    assert np.mean(GROUPS[sources] == GROUPS[targets]) > 0.9


@pytest.mark.usefixtures("briefly")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_graphs(name):
    graph = AWKWARD[name]
    result = nodesure.fit(graph)
    if graph.n_edges < 10:
        with pytest.raises(nodesure.InputError, match="at least 10"):
            result.links()
        return
    table, n_open = result.links(), graph.n_nodes - 1 - np.diff(graph.adjacency.indptr)
    assert len(table) == n_open.clip(max=10).sum() and table["probability"].between(0, 1).all()
    assert result.links(suspect=True)["probability"].between(0, 1).sum() == graph.n_edges


@pytest.mark.parametrize(
    "text",
    [
        "3,40\n17,2\n",
        "a;b\n3;40\n17;2\n",
        "target,source\n40,3\n2,17\n",
        ",u,v\n0,3,40\n1,17,2\n",
        "3 40 0.5\n17 2 0.25\n",
    ],
)
def test_files_of_pairs(write, text):
    table = world()[0].links(pairs=write(text, "pairs.csv"))
    assert table[["source", "target"]].to_numpy().tolist() == [["3", "40"], ["17", "2"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ids": ["nobody"]}, "no node 'nobody'"),
        ({"pairs": [(1, "nobody")]}, "no node 'nobody'"),
        ({"pairs": [(1, 2), (3, None)]}, "row 2 lacks an id"),
        ({"pairs": [1, 2]}, "one column"),
        ({"per_node": 0}, "at least 1"),
        ({"pairs": [(1, 2)], "suspect": True}, "its own nodes"),
    ],
)
def test_bad_requests(arguments, message):
    with pytest.raises(nodesure.InputError, match=message):
        world()[0].links(**arguments)


@pytest.mark.usefixtures("briefly")
def test_the_command_keeps_its_work_in_a_released_folder(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).parents[1] / "saved/format-1/planted", tmp_path / "old")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    first = run(folder)
    assert "hidden as a test" in first.stderr
    assert all(file.read_bytes() == content for file, content in before.items())
    assert len(pd.read_csv(io.StringIO(first.stdout))) == 10 * len(nodesure.load(folder).nodes)

    (folder / "missing_links.parquet").write_bytes(b"damaged")
    with monkeypatch.context() as patch:
        patch.delattr(learning.LinkModel, "fit")
        assert run(folder).stdout == first.stdout
        assert (
            run(folder, "--for", 0, "--per-node", 2).stdout.split("\n")[:3]
            == first.stdout.split("\n")[:3]
        )
        nodesure.load(folder).save(tmp_path / "copy")
        assert nodesure.load(tmp_path / "copy").kept.missing_links is not None

    on(world()[0].graph).save(folder, force=True)
    assert not (folder / "link_model.safetensors").exists()
    shutil.copy(tmp_path / "copy/link_model.safetensors", folder)
    assert nodesure.load(folder).kept.link_model is None


@pytest.mark.usefixtures("briefly")
def test_after_apply_and_audit_the_links_are_those_of_that_graph():
    result, hidden = world()
    result.links()
    whole = replace(result.graph, adjacency=result.graph.adjacency + hidden)
    for later in (result.apply(whole), nodesure.audit(whole, GROUPS)):
        assert not hidden[ends(later.links())].any()
    assert result.cut(clusters=2).kept.missing_links is not None
