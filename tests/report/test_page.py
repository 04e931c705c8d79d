import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nodesure
from nodesure.arrays import membership
from nodesure.report import page
from nodesure.report.attention import better_places
from nodesure.report.cards import closest_pairs, link_grid
from nodesure.report.layout import lay_out
from nodesure.report.links import cluster_links, cluster_places, links_by_kind
from nodesure.report.outsiders import outsiders_of
from nodesure.report.overview import overview, percent
from nodesure.report.sample import shown_rows
from nodesure.report.warnings import Words, linked_warnings, page_warnings
from tests.report.people import people
from tests.results import MARKUP, labelled_result, plain_result, synthetic_record


def test_saving_writes_the_page_of_what_was_saved(tmp_path):
    labelled_result().save(tmp_path / "run")
    written = (tmp_path / "run" / "report.html").read_bytes()
    assert written == page.render_page(nodesure.load(tmp_path / "run"))
    assert b"Does confidence mean what it says?" in written
    assert MARKUP.encode() not in written


def test_the_page_and_the_story_import_nothing_slow():
    code = """
import sys, nodesure.cli.app, nodesure.report.story
assert not {"torch", "sklearn"} & set(sys.modules)
import nodesure.result
assert not {"matplotlib", "networkx"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_evidence_and_changes_are_told():
    record = plain_result()
    match = {"shared_nodes": 150, "kept": 0.75, "new": [7], "gone": [5]}
    match |= {"splits": [{"old": 0, "into": [0, 7]}], "merges": [{"old": [1, 5], "into": 1}]}
    counting = {"chosen_by": "merging", "least_similarity_to_merge": 0.45}
    counting["last_merges"] = [{"clusters": 3, "similarity": 0.7}]
    summary = record.summary | {"match": match, "evidence": {"number_of_clusters": counting}}
    text = page.render_page(replace(record, summary=summary)).decode()
    text = re.sub("<[^>]*>", "", text)
    for words in ("0 split into 0, 7", "1, 5 merged into 1", "75% kept", "How alike the merged"):
        assert words in text
    assert "Clusters that are gone" not in text


def test_the_overview_warns_and_hides_folders():
    record = plain_result()
    reading = record.summary["reading"] | {"source": "/home/private/edges.csv"}
    summary = record.summary | {"reading": reading, "status": {"sure": 15}, "warnings": ["Oh."]}
    record = replace(record, summary=summary, nodes=record.nodes.assign(reason=""))
    found = overview(record)
    assert found.headline == "3 clusters, and 10% of the nodes are sure"
    assert found.sentences[0].endswith(" from edges.csv.")
    assert [warning[:10] for warning in page_warnings(record)] == ["Oh.", "Most nodes"]
    assert [percent(share) for share in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]


def test_a_notebook_gets_the_overview_as_text():
    html = labelled_result()._repr_html_()
    assert "3 clusters" in html
    assert "&lt;/script&gt;" in html
    assert "<b>" not in html


def test_links_count_the_edges():
    record = labelled_result()
    places, edges = cluster_places(record), record.graph.adjacency.tocoo()
    expected = pd.crosstab(places[edges.row], places[edges.col]).to_numpy()
    links = cluster_links(record, places)
    assert np.array_equal(links.toarray(), expected)
    assert [sum(shares) for _, shares in link_grid(record, links)] == pytest.approx([1, 1, 1])
    for own, other, count, _ in closest_pairs(links):
        assert count == expected[own, other] == np.delete(expected[own], own).max()


@pytest.mark.parametrize("n_clusters", [2, 7, 60, 400])
def test_islands_are_apart_and_doubt_lies_between_them(n_clusters):
    record = synthetic_record(4_000, n_clusters)
    places = cluster_places(record)
    nodes, centres, radii = lay_out(record, np.arange(4_000), places, cluster_links(record, places))
    gaps = np.abs(centres[:, None] - centres) / (radii[:, None] + radii)
    assert gaps[np.triu_indices(n_clusters, 1)].min() > 1.05

    heading = centres[(places + 1) % n_clusters] - centres[places]
    along = ((nodes - centres[places]) / heading * np.abs(heading)).real / radii[places]
    confidence = record.nodes["confidence"].to_numpy()
    assert along[confidence < 0.52].mean() > 1
    assert abs(along[confidence > 0.99].mean()) < 0.1


def test_a_sample_keeps_what_needs_attention():
    record = synthetic_record(5_000, 5)
    rare = np.arange(5_000) % 1_000 == 7
    nodes = record.nodes.assign(
        new=np.roll(rare, 1),
        given_label=np.where(np.roll(rare, 2), "ok", None),
        label=np.where(rare, "fraud", "ok"),
        label_confidence=np.where(rare, 0.6, 0.99),
    )
    rows = shown_rows(
        replace(record, nodes=nodes), 400, ["4999"], np.where(np.roll(rare, 3), 0, -1)
    )
    wanted = {*range(7, 5_000, 1_000), 1_008, 2_009, 3_010, 4_999, nodes["confidence"].idxmin()}
    assert len(set(rows)) == 400
    assert wanted <= set(rows)


def test_long_ids_shrink_the_sample():
    html = page.render_page(synthetic_record(30_000, 5, id_length=600))
    assert len(html) < 15_000_000
    assert b"of the 30,000 nodes" in html


def test_nodes_of_an_unstable_cluster_are_never_without_a_warning():
    record = synthetic_record(100, 3)
    assert b"No warnings" in page.render_page(record)
    record.nodes.loc[:1, "reason"] = "its cluster is unstable"
    assert b"No warnings" not in page.render_page(record)
    (warning,) = linked_warnings(record)
    assert "leaves 2 nodes in doubt" in warning[0].text
    assert warning[1::2] == [Words("0", "cluster", 0), Words("", "list", "unstable")]


def test_a_warning_links_to_what_it_names_and_to_nothing_else():
    record = synthetic_record(100, 3)
    labels = {"classes": ["1", "it's"], "suspect": [{"id": "1"}]}
    labels["warnings"] = [
        "Every label set holds '1', \"it's\".",
        "It may be wrong, as that of '1'.",
    ]
    warnings = ["The model's cluster is low: '1'.", "Left out the column '1'."]
    record = replace(record, summary=record.summary | {"warnings": warnings, "labels": labels})
    assert [[each[1:] for each in line if each.kind] for line in linked_warnings(record)] == [
        [("cluster", 1)],
        [],
        [("class", "1"), ("class", "it's")],
        [("node", "1"), ("list", "suspect")],
    ]


def test_a_likelier_cluster_counts_only_across_a_real_border():
    record = synthetic_record(100, 3)
    record.nodes.loc[[0, 99], "cluster"] = [2, 1]
    assert {row: at for row, at in enumerate(better_places(record)) if at >= 0} == {0: 0, 99: 2}
    record.clusters["same_as"] = ["", "2", "1"]
    assert np.flatnonzero(better_places(record) >= 0).tolist() == [0]


def test_neighbours_are_all_listed_or_else_the_new_ones_first():
    record, rows = synthetic_record(2_000, 3), np.arange(100)
    edges = record.graph.adjacency[rows]
    assert (outsiders_of(record, rows, 100).neighbours["Neighbours"] != edges).nnz == 0
    record.nodes["new"] = record.nodes.index == edges[[0]].indices[-1]
    listed = outsiders_of(record, rows, 20).neighbours["Neighbours"]
    assert listed.nnz < edges.nnz / 2
    assert listed.indices[0] == edges[[0]].indices[-1]


def test_each_part_is_one_wedge_of_its_island():
    record = synthetic_record(400, 4)
    coarse = record.tree[record.tree["level"] == 1].reset_index(drop=True)
    nodes = record.nodes.assign(cluster=record.levels["cluster_1"])
    summary, certain = record.summary | {"level": 1}, membership(nodes["cluster"].to_numpy(), 2)
    record = replace(record, nodes=nodes, clusters=coarse, summary=summary, memberships=certain)
    places = cluster_places(record)
    points, centres, _ = lay_out(record, np.arange(400), places, cluster_links(record, places))
    around = np.angle(points - centres[places])[places == 0].argsort()
    parts = record.levels["cluster_2"][places == 0].to_numpy()[around]
    assert (parts != np.roll(parts, 1)).sum() == 2


def test_links_keep_direction_and_sign():
    record = people()
    places, arcs = cluster_places(record), record.graph.arcs.tocoo()
    record = replace(record, graph=replace(record.graph, against=record.graph.adjacency))
    found = links_by_kind(record, places, cluster_links(record, places))
    for kind, is_kind in {"positive edges": arcs.data > 0, "negative edges": arcs.data < 0}.items():
        expected = np.zeros((3, 3))
        np.add.at(expected, (places[arcs.row[is_kind]], places[arcs.col[is_kind]]), 1)
        assert np.array_equal(found[kind].toarray(), expected)
