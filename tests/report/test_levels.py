"""The levels, and nodes that cannot be placed, wherever a result is shown."""

import json
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from typer.testing import CliRunner

import nodesure
from nodesure.cli.app import app
from nodesure.report.curves import curves
from nodesure.report.layout import lay_out
from nodesure.report.links import cluster_links, cluster_places
from nodesure.report.overview import levels_headline
from nodesure.report.page import render_page
from nodesure.report.palette import ABSENT
from nodesure.report.tree import MOST_ROWS, alike_clusters, branches, hiding_clusters, tree_levels
from tests.graphs import AWKWARD, graph_of
from tests.results import MARKUP, audited_result, nested_graph, nested_result, synthetic_record

FORMAT_1 = sorted((Path(__file__).parents[1] / "saved" / "format-1").iterdir())
with_and_without_a_guess = pytest.mark.parametrize("clusters", [None, 4])


@pytest.fixture(autouse=True)
def _figures_closed():
    yield
    pyplot.close("all")


def test_a_story_says_how_far_down_a_node_is_sure():
    record = synthetic_record(200, 4)
    row = record.nodes["confidence"].idxmin()
    story = nodesure.Result.explain(record, row)
    own, sizes = record.nodes["cluster"][row], record.clusters["size"]
    assert story.path["cluster"].to_dict() == {1: own // 2, 2: own}
    assert [line.strip() for line in str(story).splitlines()[2:5]] == [
        "Levels         sure down to level 1 of 2",
        f"1: cluster {own // 2} ({sizes[own] + sizes[own ^ 1]} nodes), confidence 1.00, sure",
        f"2: cluster {own} ({sizes[own]} nodes), confidence "
        f"{record.nodes['confidence'][row]:.2f} (shown)",
    ]


def test_a_path_leads_through_an_audits_names():
    story = audited_result().explain(70)
    assert story.path.loc[story.level, ["cluster", "size"]].tolist() == [MARKUP, 30]


@pytest.mark.parametrize("made", [nested_result, audited_result])
def test_each_cluster_is_drawn_within_its_parent(made):
    levels, shown = tree_levels(made(), branches(made())), made().summary["level"]
    for number, level in enumerate(levels[1:], start=2):
        for row in level.band:
            (parent,) = (up for up in levels[number - 2].band if up["cluster"] == row["parent"])
            assert -1e-9 < row["start"] - parent["start"] < parent["width"] - row["width"] + 1e-9
            assert number <= shown or row["place"] == parent["place"]
    for row in levels[shown - 1].band:
        assert str(made().clusters["cluster"][row["place"]]) == str(row["cluster"])
    assert levels[shown - 1].sure == (made().nodes["status"] == "sure").mean()


def test_thousands_of_clusters_give_a_short_view():
    record = synthetic_record(20_000, 3_000)
    finest = tree_levels(record, branches(record))[-1]
    assert {row["size"] for row in finest.rows} == set(record.clusters["size"].nlargest(MOST_ROWS))
    assert (finest.n_clusters, len(finest.rows)) == (3_000, MOST_ROWS)
    assert len(finest.band) <= 250


def test_an_audits_verdicts():
    names = list(audited_result().clusters["cluster"])
    assert hiding_clusters(audited_result()) == [(names.index("both"), 2)]
    assert alike_clusters(audited_result()) == [(names.index("left"), "right")]


def test_the_closing_lines_name_the_levels(tmp_path):
    nested_result().save(tmp_path / "run")
    command = ["cut", str(tmp_path / "run"), "--clusters", "2", "--out", str(tmp_path / "two")]
    printed = CliRunner().invoke(app, command, catch_exceptions=False).stderr
    assert levels_headline(nodesure.load(tmp_path / "two").summary) in printed
    assert f"nodesure cut {tmp_path / 'two'} --level N" in printed
    assert b"Cut the fitted tree into 2 clusters" in (tmp_path / "two" / "report.html").read_bytes()
    assert levels_headline({"level": 2, "levels": [2, 9, 1200]}) == (
        "This is level 2 of 3; the levels have 2, 9 and 1,200 clusters."
    )


@with_and_without_a_guess
def test_the_story_of_an_unplaced_node(clusters):
    story = nested_result(clusters).explain(121)
    guess = f" Its cluster, {story.node['cluster']}, is only a guess." if clusters else ""
    assert str(story).splitlines()[0] == f"Node 121 cannot be placed.{guess}"
    assert story.path.empty and story.probabilities.empty and story.similar.empty


@with_and_without_a_guess
def test_unplaced_nodes_are_drawn_in_no_cluster(clusters):
    result = nested_result(clusters)
    places = cluster_places(result)
    nodes, centres, radii = lay_out(result, np.arange(122), places, cluster_links(result, places))
    assert (np.abs(nodes[120:, None] - centres[:4]) > radii[:4]).all()
    colours = [to_hex(each) for each in result.plot().collections[0].get_facecolors()]
    assert [row for row, colour in enumerate(colours) if colour == ABSENT] == [120, 121]
    widths = np.reshape([bar.get_width() for bar in result.plot_clusters().patches], (3, -1))
    assert widths.sum(axis=0).tolist() == [30, 30, 30, 30, 2]


@with_and_without_a_guess
def test_labels_and_export_with_unplaced_nodes(clusters, tmp_path):
    labels = {row: "ab"[row // 60] for row in range(0, 120, 6)} | {120: "a"}
    result = nested_result(clusters).classify(labels)
    assert np.isfinite(result.nodes[["novelty", "label_confidence"]].to_numpy()).all()
    assert sorted(result.clusters["given_labels"]) == ["a (5)", "a (5)", "b (5)", "b (5)"]
    result = result.cut(clusters=2)
    assert sorted(result.clusters["given_labels"]) == ["a (10)", "b (10)"]
    assert b"2 nodes that cannot be placed" in render_page(result)
    assert nested_result(clusters).suggest(20)["id"].isin(["120", "121"]).sum() == 0
    result.to_graphml(tmp_path / "out.graphml")
    facts = nx.read_graphml(tmp_path / "out.graphml").nodes["121"]
    assert (facts["cluster"], facts["sure_level"]) == (result.nodes["cluster"][121], 0)


def test_a_graph_in_which_no_node_can_be_placed():
    lone = replace(graph_of(3, [], []), ids=np.array(["120", "121", "new"], object))
    result = nested_result().apply(lone, same_nodes=True)
    data = render_page(result).split(b'"application/json">')[1].split(b"</script>")[0]
    assert json.loads(data, parse_constant=pytest.fail)["total"] == 3
    assert len(result.plot().collections[0].get_offsets()) == 3
    assert sum(bar.get_width() for bar in result.plot_clusters().patches) == 3


def test_only_a_drawn_line_is_spoken_of():
    for name in ("merges", "eigenvalues"):
        assert "dashed" not in curves(nested_result().summary)[name].caption
        assert len(nested_result().plot_curve(name).lines) == 1
    merges = nested_result().summary["evidence"]["number_of_clusters"]["last_merges"]
    drawn = nested_result().plot_curve("merges").lines[0].get_ydata()
    assert list(drawn) == [each["similarity"] for each in merges]


@pytest.mark.parametrize("graph", [nested_graph(), AWKWARD["three nodes"], AWKWARD["star"]])
def test_eigenvalues_are_found_where_the_fit_kept_none(graph):
    result = nodesure.fit(graph)
    evidence = dict(result.summary["evidence"])
    evidence.pop("eigenvalues", None)
    axes = replace(result, summary=result.summary | {"evidence": evidence}).plot_curve(
        "eigenvalues"
    )
    edges = result.graph.adjacency.toarray()
    scales = (edges.sum(axis=1) + edges.sum(axis=1).mean()) ** -0.5
    largest = np.linalg.eigvalsh(edges * scales * scales[:, None])[-1]
    assert axes.lines[0].get_ydata()[0] == pytest.approx(largest, abs=0.01)


@pytest.mark.parametrize("folder", FORMAT_1, ids=lambda folder: folder.name)
def test_format_1_is_shown_as_one_level(folder):
    result = nodesure.load(folder)
    assert b'id="levels"' not in render_page(result)
    story = result.explain(result.graph.ids[0])
    assert story.path["sure"].tolist() == [story.node["status"] == "sure"]
    for name, curve in curves(result.summary).items():
        assert len(result.plot_curve(name).lines) == 2
        assert "dashed" in curve.caption
