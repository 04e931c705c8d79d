import json

import igraph
import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.read import read_graph
from tests.reading.views import assert_same_graph, column_of, edges_of

EDGES = {("Ann", "Bo b"): 2.5, ("Bo b", "Zoë"): 1}
MATRIX = np.array([[0, 2.5, 0, 0], [2.5, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]])


@pytest.mark.parametrize(
    ("file", "n_nodes", "n_edges"),
    [
        ("ca-AstroPh.txt", 18_772, 198_050),
        ("email-Eu-core.txt", 1_005, 16_064),
        ("cora.cites", 2_708, 5_278),
        ("quaker-edges.csv", 96, 162),
        ("chesapeake.mtx", 39, 170),
        ("football.gml", 115, 613),
        ("got-network.graphml", 107, 352),
        ("LesMiserables.gexf", 77, 254),
        ("dolphins.net", 62, 159),
        ("karate.adjlist", 34, 78),
        ("BlogCatalog.mat", 5_196, 171_743),
    ],
)
def test_published_files_need_no_option_and_no_extension(file, n_nodes, n_edges, data_dir, write):
    graph = read_graph(write((data_dir / "files" / file).read_bytes()))
    assert (graph.n_nodes, graph.n_edges) == (n_nodes, n_edges)


def friends():
    graph = nx.Graph()
    graph.add_weighted_edges_from((*pair, float(weight)) for pair, weight in EDGES.items())
    graph.add_node("Cy")
    nx.set_node_attributes(graph, {"Ann": 31, "Bo b": 45, "Zoë": 28, "Cy": 60}, "age")
    return graph


WRITERS = {
    "gml": nx.write_gml,
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gexf 1.1": lambda graph, path: nx.write_gexf(graph, path, version="1.1draft"),
    "node-link": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph))),
    "cytoscape": lambda graph, path: path.write_text(json.dumps(nx.cytoscape_data(graph))),
    "igraph graphml": lambda graph, path: igraph.Graph.from_networkx(
        graph, vertex_attr_hashable="name"
    ).write_graphml(str(path)),
    "igraph gml": lambda graph, path: igraph.Graph.from_networkx(
        graph, vertex_attr_hashable="name"
    ).write_gml(str(path)),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_attributes_are_listed_and_used_only_on_request(writer, tmp_path):
    WRITERS[writer](friends(), tmp_path / "graph")
    graph = read_graph(tmp_path / "graph")
    assert (edges_of(graph), graph.n_nodes, graph.columns) == (EDGES, 4, ())
    assert "age" in graph.reading.attributes
    assert column_of(read_graph(tmp_path / "graph", features="age"), "age") == [31, 45, 60, 28]
    assert list(read_graph(tmp_path / "graph", label_column="age").labels) == [
        "31",
        "45",
        "60",
        "28",
    ]


VERTICES = '*Vertices 4\n1 "Ann" 0.1 0.2\n2 "Bo b" ic Red\n3 Zoë\n4 "Cy"\n'
VARIANTS = {
    "Pajek arcs and edges": f'*Network x\n{VERTICES}*Arcs :1 "a"\n1 2 2.5 c Blue\n*Edges\n2 3\n',
    "Pajek lists": f"% note\n{VERTICES}\n*Arcslist\n2 3 1\n*edges\n1: 1 2 2.5\n",
    "Pajek matrix": f"{VERTICES}*Matrix\n0 2.5 0 0\n0 0\n1 0\n0 0 0 0\n0 0 0 0\n",
    "Pajek project": f"{VERTICES}*Edges\n1 2 2.5\n2 3 1\n*Partition p\n*Vertices 4\n1\n1\n2\n2\n",
    "Pajek from 0": '*vertices 4\n0 Ann\n1 "Bo b"\n2 Zoë\n3 Cy\n*edges\n0 1 2.5\n1 2\n',
    "GML with repeats": """# made by hand
        Creator "x" graph [ comment "two
        lines" node [ id 1 label "Ann" graphics [ x 1 ] ] node [ id 2 label "Bo b" _pos NaN ]
        node [ id 3 label "Zoë" ] node [ id 4 label "Cy" ] edge [ source 1 target 2 value 25e-1 ]
        edge [ source 2 target 3 key 0 value 0.5 ] edge [ source 2 target 3 key 0 value 0.5 ] ]""",
    "GraphML without a namespace": """<graphml>
        <key id="w" for="edge" attr.name="Weight"><default>2.5</default></key><graph>
        <node id="Cy"><graph><node id="Ann"/></graph></node><edge source="Ann" target="Bo b"/>
        <edge source="Zoë" target="Bo b"><data key="w">1</data></edge></graph></graphml>""",
    "GEXF 1.0": """<?xml version="1.0" encoding="ISO-8859-1"?>
        <gexf xmlns="http://www.gephi.org/gexf"><graph><nodes><node id="Ann"/><node id="Bo b"/>
        <node id="Zoë"/><node id="Cy"/></nodes><edges><edge source="Zoë" target="Bo b"/>
        <edge source="Ann" target="Bo b" weight="2.5"/></edges></graph></gexf>""".encode("latin1"),
    "XGMML": """<graph xmlns="http://www.cs.rpi.edu/XGMML"><node id="7" label="Ann"/>
        <node id="8" label="Bo b"/><node id="9" label="Zoë"/><node id="6" label="Cy"/>
        <edge source="7" target="8"><att name="weight" value="2.5"/></edge>
        <edge source="8" target="9"/></graph>""",
    "GraphML with a prefix": """<g:graphml xmlns:g="http://graphml.graphdrawing.org/xmlns">
        <g:key id="w" for="edge" attr.name="weight"/><g:graph><g:node id="Cy"/>
        <g:edge source="Ann" target="Bo b"><g:data key="w">2.5</g:data></g:edge>
        <g:edge source="Zoë" target="Bo b"/></g:graph></g:graphml>""",
    "JSON with ids and positions": """{
        "nodes": [{"id": "Zoë"}, {"id": "Cy"}, {"id": "Bo b"}, {"id": "Ann"}],
        "links": [{"source": 3, "target": 2, "value": 2.5}, {"source": 2, "target": 0}]}""",
    "VOSviewer": """{"network": {"items": [{"id": 1, "label": "Ann", "weights": {"Links": 1}},
        {"id": 2, "label": "Bo b"}, {"id": 3, "label": "Zoë"}, {"id": 4, "label": "Cy"}], "links": [
        {"source_id": 1, "target_id": 2, "strength": 2.5}, {"source_id": 2, "target_id": 3}]}}""",
    "flat elements": """{"elements": [{"data": {"id": "Ann"}}, {"data": {"id": "Cy"}},
        {"group": "edges", "data": {"id": "e", "source": "Ann", "target": "Bo b", "weight": 2.5}},
        {"data": {"source": "Zoë", "target": "Bo b"}}]}""",
    "CX": """[{"metaData": []}, {"nodes": [{"@id": 7, "n": "Ann"}, {"@id": 8, "n": "Bo b"}]},
        {"edges": [{"@id": 1, "s": 7, "t": 8, "i": "pp"}, {"@id": 2, "s": 8, "t": 9}]},
        {"nodes": [{"@id": 9, "n": "Zoë"}, {"@id": 6, "n": "Cy"}]},
        {"edgeAttributes": [{"po": 1, "n": "weight", "v": "2.5", "d": "double"}]}]""",
    "CX2": """[{"CXVersion": "2.0"}, {"attributeDeclarations": [{"nodes": {"name": {"a": "n"}},
        "edges": {"weight": {"a": "w", "d": "double", "v": 2.5}}}]},
        {"nodes": [{"id": 0, "v": {"n": "Ann"}}, {"id": 1, "v": {"n": "Bo b"}},
        {"id": 2, "v": {"n": "Zoë"}}, {"id": 3, "v": {"n": "Cy"}}]},
        {"edges": [{"id": 0, "s": 0, "t": 1}, {"id": 1, "s": 1, "t": 2, "v": {"w": 1}}]}]""",
    "D3": """{"nodes": [{"name": "Ann"}, {"name": "Bo b"}, {"name": "Zoë"}, {"name": "Cy"}],
        "links": [{"source": 0, "target": 1, "value": 2.5}, {"source": 1, "target": 2}]}""",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants(variant, write):
    graph = read_graph(write(VARIANTS[variant]))
    assert (edges_of(graph), graph.n_nodes) == (EDGES, 4)


@pytest.mark.parametrize(
    ("encoding", "node"),
    [("windows-1250", "Šťastný"), ("KOI8-R", "Тверь"), ("UTF-16", "東京"), ("UTF-8", "Győr")],
)
def test_xml_is_read_in_the_encoding_that_it_declares(encoding, node, write):
    text = f"""<?xml version="1.0" encoding="{encoding}"?>
        <graphml><graph><edge source="{node}" target="a"/></graph></graphml>"""
    assert set(read_graph(write(text.encode(encoding))).ids) == {"a", node}


def test_links_name_ids_where_ids_fit(write):
    text = """{"nodes": [{"id": 2}, {"id": 0}, {"id": 1}], "links": [{"source": 0, "target": 1}]}"""
    assert edges_of(read_graph(write(text))) == {("0", "1"): 1}
    assert edges_of(read_graph(write(text.replace('"id": ', '"id": 1')))) == {("10", "12"): 1}


@pytest.mark.parametrize("writer", ["gml", "node-link", "cytoscape"])
@pytest.mark.parametrize("attribute", ["data", "key", "directed"])
def test_an_attribute_may_have_a_name_that_the_format_uses(writer, attribute, tmp_path):
    network = friends()
    nx.set_node_attributes(network, {"Ann": 1, "Bo b": 0, "Zoë": 7, "Cy": 3}, attribute)
    WRITERS[writer](network, tmp_path / "graph")
    graph = read_graph(tmp_path / "graph", features=attribute)
    assert (edges_of(graph), column_of(graph, attribute)) == (EDGES, [1, 0, 3, 7])


def test_a_nested_data_attribute_does_not_hide_its_node(tmp_path):
    network = friends()
    nx.set_node_attributes(network, {node: {"id": 1} for node in network}, "data")
    WRITERS["node-link"](network, tmp_path / "graph")
    assert edges_of(read_graph(tmp_path / "graph")) == EDGES


def test_matrix_market_without_its_size_line(write):
    entries = "1 2 0.5\n2 3 4\n"
    with pytest.raises(InputError, match=r"no size line.*delete the first line"):
        read_graph(write(BANNER + entries))
    assert_same_graph(read_graph(write(BANNER + "3 3 2\n" + entries)), read_graph(write(entries)))


def test_two_mode_pajek_matrix(write):
    graph = read_graph(write("*Vertices 3 1\n*Matrix\n1 4\n"))
    assert edges_of(graph) == {("1", "2"): 1, ("1", "3"): 4}


def test_repeated_labels_do_not_merge_nodes(write):
    graph = read_graph(write('*Vertices 3\n1 "a"\n2 "a"\n3 "b"\n*Edges\n1 2\n'))
    assert graph.ids.tolist() == ["1", "2", "3"]


def test_a_node_table_may_use_labels_or_numbers(write):
    path = write('*Vertices 2\n1 "b"\n2 "a"\n*Edges\n1 2\n')
    assert read_graph(path, id="id").ids.tolist() == ["1", "2"]
    assert column_of(read_graph(path, write("id,x\nb,5\na,6\n", "t"), id="id"), "x") == [6, 5]
    assert column_of(read_graph(path, write("id,x\n1,5\n2,6\n", "t")), "x") == [5, 6]


def test_sif(write):
    graph = read_graph(write("a pp b c\nd\n", "x.sif"))
    assert (edges_of(graph), graph.n_nodes) == ({("a", "b"): 1, ("a", "c"): 1}, 4)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("%%MatrixMarket matrix coordinate real symmetric\n%\n4 4 2\n2 1 2.5\n3 2 1\n", "m"),
        ("%MatrixMarket MATRIX coordinate real general \r\n4 4 2\r\n1 2 2.5\r\n%\r\n3 2 1", "m"),
        ("% METIS\n4 2 1\n2 5\n1 5 3 2\n2 2\n\n", "m.graph"),
    ],
)
def test_formats_that_count_from_one(text, name, write):
    graph = read_graph(write(text, name))
    assert graph.ids.tolist() == ["1", "2", "3", "4"]
    np.testing.assert_array_equal(graph.adjacency.toarray(), MATRIX * (2 if "." in name else 1))


SAVERS = {
    "save_npz": lambda file: sp.save_npz(file, sp.coo_array(MATRIX)),
    "npy": lambda file: np.save(file, MATRIX),
    "text": lambda file: np.savetxt(file, MATRIX),
    "pickled extras": lambda file: np.savez(file, adj=MATRIX, names=np.array({1: "a"})),
    "MATLAB": lambda file: scipy.io.savemat(file, {"Network": sp.csc_array(MATRIX), "k": 3}),
    "SuiteSparse": lambda file: scipy.io.savemat(
        file, {"Problem": {"name": "x", "A": sp.csc_array(MATRIX)}}, do_compression=True
    ),
}


@pytest.mark.parametrize("saver", SAVERS)
def test_matrices_are_numbered_from_zero(saver, tmp_path):
    with (tmp_path / "graph").open("wb") as file:
        SAVERS[saver](file)
    graph = read_graph(tmp_path / "graph")
    assert graph.ids.tolist() == ["0", "1", "2", "3"]
    np.testing.assert_array_equal(graph.adjacency.toarray(), MATRIX)


def test_npz_and_csv_give_the_identical_graph_and_no_labels(tmp_path, write):
    ring = sp.csr_array(np.roll(np.eye(12), 1, axis=1))
    features = np.random.default_rng(0).normal(size=(12, 2)).astype(np.float32)
    parts = {f"adj_{part}": getattr(ring, part) for part in ("data", "indices", "indptr", "shape")}
    np.savez(tmp_path / "g.npz", **parts, attr_matrix=features, labels=np.arange(12))
    edges = write("".join(f"{(row + 1) % 12},{row}\n" for row in range(12)))
    rows = [f"{row},{x:.9g},{y:.9g}\n" for row, (x, y) in enumerate(features)]
    graph = read_graph(tmp_path / "g.npz")
    assert_same_graph(graph, read_graph(edges, write("id,x,y\n" + "".join(rows[::-1]), "nodes")))
    assert graph.labels is None


BANNER = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BANNER + "% note\n3 3 2\n1 2 1\n2 3 inf\n", "edge '2' to '3': the weight inf is not"),
        (BANNER + "3 3 3\n1 2 1\n", "cannot be read as Matrix Market"),
        (BANNER + "3 5 1\n1 2 1\n", "--bipartite"),
        ("*Vertices 2\n*Edges\n1 2 inf\n", "edge '1' to '2': the weight is 'inf'"),
        ("*Vertices 2\n*Edges\n1 b\n", "line 3: '1 b' does not belong"),
        ("graph [ node [ id 1 ", "cannot be read as GML"),
        ("<graphml><graph><node id='a'/>", "cannot be read as XML"),
        ("<!DOCTYPE html><html><body><br></body></html>", "web page"),
        ('{"links": [{"source": "a", "target": null}]}', "end is blank"),
        ('{"nodes": [{"x": 1}], "links": [{"source": "a", "target": "b"}]}', "end is blank"),
        ('{"rows": []}', "no list of"),
    ],
)
def test_refusals(text, message, write):
    with pytest.raises(InputError, match=message):
        read_graph(write(text))


def test_indices_outside_the_matrix_are_refused(tmp_path):
    parts = {"adj_data": [1.0], "adj_indices": [99], "adj_indptr": [0, 1, 1], "adj_shape": [2, 2]}
    np.savez(tmp_path / "g.npz", **parts)
    with pytest.raises(InputError, match="damaged"):
        read_graph(tmp_path / "g.npz")
