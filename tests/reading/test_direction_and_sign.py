import json

import anndata
import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.neighbors import kneighbors_graph

from nodesure.errors import InputError
from nodesure.reading.read import read_graph
from tests.reading.views import assert_same_graph, entries_of

CYCLE = [(0, 1), (1, 2), (2, 0), (3, 2)]
ARCS = {(str(a), str(b)): 1 for a, b in CYCLE}
WRITERS = [nx.write_gml, nx.write_graphml, nx.write_gexf]
WRITERS += [lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph)))]


def rows(row, top=""):
    return top + "".join(row.format(*pair) + "\n" for pair in CYCLE)


@pytest.mark.parametrize("writer", WRITERS)
def test_formats_declare_direction(writer, tmp_path):
    writer(nx.DiGraph(CYCLE), tmp_path / "arcs")
    writer(nx.Graph(CYCLE), tmp_path / "edges")
    directed, undirected = read_graph(tmp_path / "arcs"), read_graph(tmp_path / "edges")
    assert (entries_of(directed, directed.arcs), undirected.arcs) == (ARCS, None)
    assert_same_graph(directed, undirected)
    assert read_graph(tmp_path / "arcs", undirected=True).arcs is None


def test_objects_and_headers_declare_direction(write):
    for source in (
        nx.DiGraph(CYCLE),
        igraph.Graph(CYCLE, directed=True),
        nx.to_numpy_array(nx.DiGraph(CYCLE)),
        write(rows("{},{},Directed", "Source,Target,Type\n"), "gephi"),
        write(rows("{} {}", "% asym unweighted\n"), "konect"),
        write(rows("{}\t{}", "# Directed graph: x.txt\n"), "snap"),
    ):
        graph = read_graph(source)
        assert (entries_of(graph, graph.arcs), graph.relations) == (ARCS, None)


def test_a_list_is_directed_if_only_some_pairs_go_both_ways():
    both_ways = CYCLE + [pair[::-1] for pair in CYCLE]
    assert read_graph(CYCLE).arcs is None
    assert read_graph(CYCLE, directed=True).arcs.nnz == 4
    assert read_graph(both_ways[:5]).arcs.nnz == 5
    assert read_graph(both_ways, directed=True).arcs is None
    assert read_graph([(0, 1, 2), (1, 0, 5)]).arcs.toarray().tolist() == [[0, 2], [5, 0]]
    with pytest.raises(InputError, match="contradict"):
        read_graph(CYCLE, directed=True, undirected=True)


def test_edges_among_arcs_go_both_ways(write):
    for text in (
        "*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n",
        "Source,Target,Type\n1,2,Directed\n2,3,Undirected\n",
        """<graphml><graph edgedefault="directed"><edge source="1" target="2"/>
        <edge source="2" target="3" directed="false"/></graph></graphml>""",
    ):
        graph = read_graph(write(text))
        assert set(entries_of(graph, graph.arcs)) == {("1", "2"), ("2", "3"), ("3", "2")}


def test_triangles_and_nearest_neighbours_are_not_directed():
    points = np.random.default_rng(0).normal(size=(40, 2))
    nearest = kneighbors_graph(points, 4)
    cells = anndata.AnnData(points, obsp={"connectivities": nearest})
    for source in (nearest, cells, sp.triu(nearest), sp.tril(nearest)):
        assert read_graph(source).arcs is None
    assert read_graph(points, knn=4).arcs is None
    assert read_graph(nearest, directed=True).arcs.nnz == 160


def test_a_pair_has_the_sign_of_its_heavier_direction():
    ratings = [(0, 1, 5), (1, 0, -2), (1, 2, -3), (2, 3, 1), (3, 2, -1), (3, 4, 2), (3, 4, -6)]
    graph = read_graph(ratings)
    assert entries_of(graph, sp.triu(graph.adjacency)) == {("0", "1"): 5}
    against = {("1", "2"): 3, ("2", "3"): 1, ("3", "4"): 4}
    assert entries_of(graph, sp.triu(graph.against)) == against
    assert (graph.n_edges, graph.arcs[1, 0], graph.reading.counts["isolated_nodes"]) == (4, -2, 0)
    assert read_graph(ratings, repeats="max").against[3, 4] == 6
    assert read_graph(ratings, weight="none").against is None


@pytest.mark.parametrize(("second", "n_against"), [(-2, 2), (2, None), (0, None), ("", None)])
def test_ratings_weigh_if_they_are_for_and_against(second, n_against, write):
    graph = read_graph(write(f"from,to,rating\na,b,4\nb,c,{second}\nc,d,1\n"))
    assert (graph.n_edges, graph.weighted) == (3, bool(n_against))
    assert getattr(graph.against, "nnz", None) == n_against


def test_a_correlation_matrix_is_read_as_it_is(write):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 6)), columns=[*"abcdef"]).corr()
    for source in (table, write(table.to_csv()), table.to_numpy() + np.tri(6) * 3e-7):
        graph = read_graph(source)
        signed = (graph.adjacency - graph.against).toarray()
        np.testing.assert_allclose(signed, table - np.eye(6), atol=1e-6)
        assert graph.arcs is None


DAY = 86_400


@pytest.mark.parametrize(
    ("header", "times", "unit"),
    [
        ("", [1_600_000_000 + day * DAY for day in (0, 1, 3)], DAY),
        ("from,to,ts\n", [1000 * (1_600_000_000 + day * DAY) for day in (0, 1, 3)], DAY),
        ("from,to,sent\n", ["2024-02-28", "2024-02-29", "2024-03-02"], DAY),
        ("from,to,date\n", [20240228, 20240229, 20240302], DAY),
        ("from,to,date\n", [45350, 45351, 45353], DAY),
        ("from,to,year\n", [2001, 2002, 2004], 365.2425 * DAY),
        ("from,to,time\n", [5, 6, 8], 1),
    ],
)
def test_activity_is_each_nodes_first_and_last_time(header, times, unit, write):
    path = write(header + "1,2,{}\n2,3,{}\n3,4,{}\n".format(*times))
    graph = read_graph(path)
    since = (graph.activity - graph.activity.min()) / unit
    np.testing.assert_allclose(since, [[0, 0], [0, 1], [1, 3], [3, 3]])
    assert not graph.weighted
    assert read_graph(path, time="none").activity is read_graph(path, ignore=3).activity is None


def test_a_duration_is_no_time_unless_named(write):
    path = write("from,to,travel_time\na,b,5\nb,c,9\n")
    assert read_graph(path).activity is None
    assert read_graph(path, time="travel_time").activity[1].tolist() == [5, 9]
    with pytest.raises(InputError, match="have no columns"):
        read_graph(np.ones((4, 4)), time="when")


def test_bitcoin_as_published(data_dir):
    path = data_dir / "files" / "soc-sign-bitcoinotc.csv.gz"
    signed, hidden = read_graph(path), read_graph(path, weight="none")
    for graph in (signed, hidden):
        assert (graph.n_nodes, graph.n_edges, graph.arcs.nnz) == (5_881, 21_492, 35_592)
        assert np.isfinite(graph.activity).all()
    assert ((signed.arcs.data < 0).sum(), hidden.against, hidden.weighted) == (3_563, None, False)
