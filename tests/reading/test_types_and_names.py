from collections import Counter

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from torch_geometric.data import HeteroData
from torch_geometric.transforms import ToUndirected

from nodesure.config import Settings
from nodesure.errors import InputError
from nodesure.reading.formats.graph_file import save_graph
from nodesure.reading.label_copies import without_label_copies
from nodesure.reading.read import read_graph
from nodesure.runtime.checkpoints import folder_for
from tests.reading.views import assert_same_graph, column_of, entries_of

EDGES = pd.DataFrame(
    [(f"p{n}", f"a{n % 2}", "wrote") for n in range(4)] + [(f"p{n}", "v", "in") for n in range(4)],
    columns=["source", "target", "type"],
)
TYPES = ["author"] * 2 + ["paper"] * 4 + ["venue"]
NODES = pd.DataFrame({"id": ["a0", "a1", "p0", "p1", "p2", "p3", "v"], "type": TYPES})


def test_evident_types_need_no_option_and_are_no_feature():
    graph = read_graph(EDGES, NODES.assign(pages=[None, None, 4, 5, 6, 7, None]))
    assert (graph.types.tolist(), graph.columns) == (TYPES, ("pages",))
    assert {kind: each.nnz for kind, each in graph.relations.items()} == {"in": 8, "wrote": 8}
    assert (sum(graph.relations.values()) != graph.adjacency).nnz == 0
    plain = read_graph(EDGES, NODES, node_type="none", edge_type="none")
    assert (plain.types, plain.relations, plain.columns) == (None, None, ("type",))


def test_a_type_column_that_the_edges_do_not_bear_out_stays_a_feature():
    network = nx.karate_club_graph()
    nodes = pd.DataFrame({"id": [*network], "type": [c for _, c in network.nodes(data="club")]})
    graph = read_graph(network, nodes)
    assert (graph.types, graph.columns) == (None, ("type",))
    graph = read_graph(network, nodes.iloc[1:], node_type="type")
    assert (Counter(graph.types)["Officer"], graph.types[0], graph.columns) == (17, "other", ())


def test_types_from_named_columns_and_attributes(write):
    edges, nodes = (each.rename(columns={"type": "sort"}) for each in (EDGES, NODES))
    graph = read_graph(edges, nodes, node_type="sort", edge_type="sort")
    assert (graph.types.tolist(), list(graph.relations)) == (TYPES, ["in", "wrote"])
    assert Counter(read_graph(nx.davis_southern_women_graph()).types) == {"0": 18, "1": 14}
    sif = write("a pp b c\nb pd c d\n", "x.sif")
    assert list(read_graph(sif).relations) == ["pd", "pp"]
    for option in ("node_type", "edge_type", "name", "batch"):
        with pytest.raises(InputError, match="no such column"):
            read_graph(edges, nodes, **{option: "absent"})


def test_types_ignore_case_and_spacing():
    edges, nodes = EDGES.copy(), NODES.copy()
    edges.loc[0, "type"], nodes.loc[2, "type"] = " WROTE", "Paper "
    graph = read_graph(edges, nodes)
    assert (graph.types.tolist(), list(graph.relations)) == (TYPES, ["in", "wrote"])


def test_rare_types_of_edge_are_pooled():
    rows = [(n, n + 1, f"kind {n % 100 if n < 100 else n % 64}") for n in range(228)]
    graph = read_graph(pd.DataFrame(rows, columns=["from", "to", "sort"]), edge_type="sort")
    assert (len(graph.relations), graph.relations["other"].nnz) == (65, 2 * 36)


def test_types_that_repeat_the_labels_are_not_used():
    graph = read_graph(EDGES, NODES)
    assert without_label_copies(graph, graph.types + "s").types is None
    topics = np.array([None, None, *"xxyy", None])
    assert without_label_copies(graph, topics).types.tolist() == TYPES


def test_a_table_for_each_type(write):
    papers = write("id,pages\np0,4\np1,5\np2,6\np3,7\n", "papers.csv")
    authors = write("id,age\na0,30\na1,40\n", "authors.csv")
    graph = read_graph(EDGES, [papers, authors])
    assert graph.types.tolist() == ["authors"] * 2 + ["papers"] * 4 + ["other"]
    np.testing.assert_array_equal(column_of(graph, "age")[:3], [30, 40, np.nan])
    assert read_graph(EDGES, {"A": authors, "P": papers}).types[1:3].tolist() == ["A", "P"]


def test_parts_of_one_table_are_no_types():
    parts = [pd.DataFrame({"id": range(start, start + 17), "x": 1.5}) for start in (0, 17)]
    assert read_graph(nx.karate_club_graph(), parts).types is None


RATINGS = "userId,movieId\n1,1\n1,2\n2,2\n2,3\n2,4\n"


@pytest.mark.parametrize("keys", [("userId", "movieId"), ("id", "id")])
@pytest.mark.parametrize("order", [1, -1])
def test_each_side_has_a_table_under_its_own_ids(keys, order, write):
    users = write(f"{keys[0]},age\n1,30\n2,40\n", "one")
    movies = write(f"{keys[1]},year\n1,1990\n2,1991\n3,1992\n4,1993\n5,1994\n", "two")
    graph = read_graph(write(RATINGS), [users, movies][::order], bipartite=keys[0] == "id")
    assert graph.types.tolist() == ["user"] * 2 + ["movie"] * 5
    rows = graph.rows_of(["source:1", "target:1"])
    np.testing.assert_array_equal(np.array(column_of(graph, "age"))[rows], [30, np.nan])
    np.testing.assert_array_equal(np.array(column_of(graph, "year"))[rows], [np.nan, 1990])


def test_a_table_that_fits_either_side(write):
    edges, table = write("user,item\n1,1\n1,2\n2,2\n"), pd.DataFrame({"id": [1, 2], "x": [5, 6]})
    with pytest.raises(InputError, match="Give its id column that name"):
        read_graph(edges, table, bipartite=True)
    graph = read_graph(edges, table.rename(columns={"id": "item"}), bipartite=True)
    assert column_of(graph, "x") == [0, 0, 5, 6]
    graph = read_graph(edges, [table, table.assign(x=[7, 8])], bipartite=True)
    assert column_of(graph, "x") == [5, 6, 7, 8]
    graph = read_graph(edges, table.assign(id=["source:2", "target:1"]), bipartite=True)
    assert column_of(graph, "x") == [0, 5, 6, 0]


def test_hetero_data():
    data = HeteroData()
    data["paper"].x = torch.tensor([[1.0, 2], [3, 4]])
    data["author"].num_nodes = 3
    data["author", "writes", "paper"].edge_index = torch.tensor([[0, 1, 2], [0, 0, 1]])
    data["paper", "cites", "paper"].edge_index = torch.tensor([[0], [1]])
    for graph in (read_graph(data), read_graph(ToUndirected()(data))):
        assert graph.ids[graph.caller_rows].tolist()[1:3] == ["paper:1", "author:0"]
        assert Counter(graph.types) == {"paper": 2, "author": 3}
        cites = entries_of(graph, sp.triu(graph.relations["paper-cites-paper"]))
        assert (cites, len(graph.relations)) == ({("paper:0", "paper:1"): 1}, 2)
        assert (column_of(graph, "paper 1")[3:], graph.rowless.sum()) == ([2, 4], 3)
    assert (read_graph(data).arcs.nnz, graph.arcs) == (7, None)


def test_names():
    titles = [f"On {node}" for node in NODES["id"]]
    graph = read_graph(EDGES, NODES.assign(title=titles))
    assert (graph.names.tolist(), graph.columns) == (titles, ("title",))
    assert read_graph(EDGES, NODES.assign(h=titles), name="h", no_features=True).names[0] == "On a0"
    assert read_graph(EDGES, NODES.assign(title=titles), ignore="title").names is None
    for values in (TYPES, NODES["id"], range(7)):
        assert read_graph(EDGES, NODES.assign(label=values)).names is None


def test_batches_are_no_feature():
    table = pd.DataFrame({"x": np.arange(8.0) ** 2 / 3, "day": [1, 2] * 3 + [1, None]})
    cells = anndata.AnnData(table[["x"]].to_numpy(), table[["day"]].rename(index=str))
    for source in (table, cells):
        graph = read_graph(source, knn=2, batch="day")
        assert graph.batches.tolist() == ["1", "2"] * 3 + ["1", "unknown"]
        assert len(graph.columns) == len(graph.knn.points.columns) == 1


def test_a_saved_graph_keeps_everything(tmp_path):
    edges = EDGES.assign(weight=[1, 2, 3, -4, 5, 6, 7, 8], year=range(2001, 2009))
    nodes = NODES.assign(name=[*"ABCDEF", None], lab=[*"xyxyxyx"])
    graph = read_graph(edges, nodes, directed=True, batch="lab")
    save_graph(graph, tmp_path / "graph.npz")
    again = read_graph(tmp_path)
    assert_same_graph(again, graph)
    for key in ("types", "names", "batches", "activity"):
        np.testing.assert_array_equal(getattr(again, key), getattr(graph, key), strict=True)
    matrices = ([each.arcs, each.against, *each.relations.values()] for each in (again, graph))
    assert [(left != right).nnz for left, right in zip(*matrices, strict=True)] == [0] * 4
    assert read_graph(graph, undirected=True).arcs is None


def test_flights_as_published(data_dir):
    routes, airports = (data_dir / "files" / f"{each}.dat.gz" for each in ("routes", "airports"))
    graph = read_graph(routes, airports, name=2)
    assert graph.names[graph.rows_of(["GKA"])[0]] == "Goroka Airport"
    assert "column 1" not in graph.columns
    assert (graph.n_edges, graph.arcs.nnz) == (19_256, 37_594)
    with pytest.raises(InputError, match="--skip-blank-ids"):
        read_graph(routes, airports, source=4, target=6)
    assert "1" in read_graph(routes, airports, source=4, target=6, skip_blank_ids=True).ids


def test_checkpoints_tell_apart_graphs_with_one_adjacency(tmp_path):
    edges = EDGES.assign(year=range(2001, 2009))
    choices = [{}, {"directed": True}, {"time": "none"}, {"edge_type": "none"}, {"batch": "type"}]
    graphs = [read_graph(edges, NODES, **options) for options in choices]
    assert len({folder_for(tmp_path, graph, Settings(), None) for graph in graphs}) == len(choices)


def test_types_that_too_few_edges_confirm_are_kept_for_a_model_with_types():
    edges = pd.DataFrame([("p0", "p1"), ("p0", "a0")], columns=["source", "target"])
    graph = read_graph(edges, NODES)
    assert (graph.types, graph.with_proposed_types().types.tolist()) == (None, TYPES)
    assert read_graph(edges, NODES, node_type="none").with_proposed_types().types is None
