import errno
import os
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import nodesure
from nodesure import InputError
from tests.results import labelled_result, plain_result


def test_graphml_holds_the_graph_and_the_findings(tmp_path):
    result = labelled_result()
    result.to_graphml(tmp_path / "out.graphml")
    network = nx.read_graphml(tmp_path / "out.graphml")
    assert list(network) == list(result.graph.ids)
    assert network.number_of_edges() == result.graph.n_edges
    first, row = network.nodes[result.graph.ids[0]], result.nodes.iloc[0]
    assert (first["cluster"], first["predicted_label"]) == (row["cluster"], row["label"])
    assert first["confidence"] == pytest.approx(row["confidence"])
    assert "given_label" not in network.nodes["n239"]


def test_findings_go_onto_a_copy_whatever_the_keys():
    network = nx.relabel_nodes(nx.DiGraph(nx.karate_club_graph()), {0: ("head", 0), 1: 1.5})
    result = nodesure.fit(network, clusters=2)
    network.add_node("later")
    copy = result.to_networkx(network, prefix="ns_")
    by_id = result.nodes.set_index("id")["confidence"]
    assert dict(copy.nodes(data="ns_confidence")) == {key: by_id.get(str(key)) for key in network}
    assert copy.is_directed()
    assert copy.nodes[33]["club"] == "Officer"
    assert "ns_cluster" not in network.nodes[33]


def test_refusals(tmp_path):
    result = plain_result()
    with pytest.raises(InputError, match="shares no node"):
        result.to_networkx(nx.path_graph("abc"))
    with pytest.raises(InputError, match="Give a NetworkX graph"):
        result.to_networkx([(0, 1)])
    with pytest.raises(InputError, match="Cannot write"):
        result.to_graphml(tmp_path / "absent" / "out.graphml")
    with pytest.raises(InputError, match="control character"):
        replace(result, nodes=result.nodes.assign(given_label="a\x01")).to_graphml(tmp_path / "out")
    assert not any(tmp_path.iterdir())


def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    def half_written(*_):
        yield b"<graphml>"
        raise OSError(errno.ENOSPC, "No space left")

    (file := tmp_path / "out.graphml").write_text("good")
    monkeypatch.setattr("nodesure.storage.export.graphml", half_written)
    with pytest.raises(InputError, match="No space"):
        plain_result().to_graphml(file, force=True)
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "good")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_force_keeps_a_files_mode_and_links_to_it(tmp_path):
    (file := tmp_path / "out.graphml").touch(0o600)
    (link := tmp_path / "link").symlink_to(file)
    plain_result().to_graphml(link, force=True)
    assert link.is_symlink() and file.stat().st_size and file.stat().st_mode & 0o777 == 0o600


def test_graphml_reads_back_with_direction_signs_types_and_names(tmp_path):
    result = plain_result()
    ids = result.graph.ids
    edges = pd.DataFrame({"source": ids[:-1], "target": ids[1:], "weight": 2.0, "type": "pays"})
    edges.loc[0, ["weight", "type"]], edges.loc[1, "type"] = (-3, "pays"), "owes"
    nodes = pd.DataFrame({"id": ids, "name": "Dr " + ids, "type": np.resize(["p", "q"], len(ids))})
    graph = nodesure.read_graph(edges, nodes, directed=True)
    replace(result, graph=graph).to_graphml(tmp_path / "out.graphml")
    again = nodesure.read_graph(tmp_path / "out.graphml", id="id")
    assert ((again.arcs != graph.arcs).nnz, again.against.nnz) == (0, 2)
    assert (again.relations["owes"] != graph.relations["owes"]).nnz == 0
    assert ([*again.types], [*again.names]) == ([*graph.types], [*graph.names])


def test_graphml_keeps_any_text_and_equals_the_networkx_graph(tmp_path, monkeypatch):
    monkeypatch.setattr("nodesure.storage.graphml.ROWS_AT_ONCE", 7)
    texts = ['<a href="x">&amp;', "Łódź's", "two\r\nlines\tand a tab", "]]>"]
    result = nodesure.fit(nx.relabel_nodes(nx.karate_club_graph(), dict(enumerate(texts))))
    result = result.classify({texts[0]: "R&D", "33": "<none>"})
    result.to_graphml(tmp_path / "out.graphml")
    written, expected = nx.read_graphml(tmp_path / "out.graphml"), result.to_networkx()
    assert list(written) == list(expected) and set(texts) < set(written)
    assert nx.utils.edges_equal(written.edges(data=True), expected.edges(data=True))
    for node, facts in expected.nodes(data=True):
        assert written.nodes[node] == pytest.approx(facts)
