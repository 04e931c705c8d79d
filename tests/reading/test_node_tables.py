import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.read import read_graph
from tests.reading.views import assert_same_graph, column_of, notes_of

EDGES = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")]


@pytest.fixture
def read(write):
    return lambda text, **options: read_graph(EDGES, write(text, "nodes"), **options)


def one_column(cells, separator=","):
    rows = (f'{node}{separator}"{cell}"\n' for node, cell in zip("abcde", cells, strict=True))
    return f"id{separator}x\n" + "".join(rows)


def test_rows_are_joined_by_id_and_strays_are_kept(read):
    graph = read("town,name,age\nu,z,9\nv,c,3\nu,a,1\nv,b,\n")
    assert graph.ids.tolist() == [*"abcde", "z"]
    np.testing.assert_array_equal(column_of(graph, "age"), [1, np.nan, 3, 0, 0, 9])
    assert column_of(graph, "town") == ["u", "v", "v", None, None, "u"]
    assert graph.rowless.tolist() == [False, False, False, True, True, False]
    assert graph.reading.counts["nodes_only_in_graph"] == 2
    assert graph.reading.counts["nodes_only_in_table"] == 1


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["1234.5", "-2", "0.25", "", "7"], ","),
        (["1,234.5", "\u22122", ".25", "n/a", " 7 "], ","),
        (["1.234,5", "-2", "0,25", "#DIV/0!", "7"], ";"),
        (["1234,5", "-2", "0,25", "NA", "7"], "\t"),
        (["1\xa0234,5", "-2", "2,5e-1", "-", "\uff17"], ";"),
        (["$1,234.50", "($2.00)", "$0.25", "?", "$7.00"], ","),
        (["1234.5", "-2", "0.25", "inf", "7"], ";"),
        (["1234.5", "-2", "0.25", "about 3", "7"], ","),
    ],
)
def test_numbers_as_people_write_them(cells, separator, read):
    graph = read(one_column(cells, separator))
    np.testing.assert_array_equal(column_of(graph, "x"), [1234.5, -2, 0.25, np.nan, 7])


def test_doubtful_cells_are_named(read):
    assert "'about 3' at" in notes_of(read(one_column([1, 2, "about 3", 4, 5])))
    assert "'1,234' could be a decimal" in notes_of(read(one_column(["1,234", 2, 3, 4, 5])))
    assert "read as 2024-01-02" in notes_of(read(one_column(["01/02/2024"] * 5)))


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-02", "2023-12-31"),
        ("02/01/2024", "31/12/2023"),
        ("1/2/2024", "12/31/2023"),
        ("02.01.2024", "31.12.2023"),
        ("2 Jan 2024", "December 31, 2023"),
        ("2024-01-02T01:00:00+01:00", "2023-12-31 00:00Z"),
    ],
)
def test_dates(cells, read):
    dates = column_of(read(one_column([*cells, "", "", ""])), "x")
    assert dates == [pd.Timestamp("2024-01-02"), pd.Timestamp("2023-12-31"), *[pd.NaT] * 3]


def test_postal_codes_are_text(read):
    codes = ["02134", "10001", "02134", "94110", "10001"]
    assert column_of(read(one_column(codes)), "x") == codes
    assert column_of(read("id,team_id\na,12\nb,40\n"), "team_id")[:2] == ["12", "40"]


@pytest.mark.parametrize(
    "text",
    [
        "a 1\nb 2\nc 3\nd 4\ne 5\n",
        "# index, x\na,1\nb,2\nc,3\nd,4\ne,5\n",
        ",x\na,1\nb,2\nc,3\nd,4\ne,5\n",
        '"x"\n"a" 1\n"b" 2\n"c" 3\n"d" 4\n"e" 5\n',
        ",who,x\n0,a,1\n1,b,2\n2,c,3\n3,d,4\n4,e,5\n",
        "Staff list\n\nwho,x\na,1\nb,2\nc,3\nd,4\ne,5\ne,5\nTotal,15\n",
        "id,0\na,1\nb,2\nc,3\nd,4\ne,5\n",
    ],
)
def test_forms_of_one_table(text, read):
    assert read(text).features.tolist() == [[1], [2], [3], [4], [5]]


def test_a_header_of_unknown_words_over_text(read):
    assert read("who,team\na,red\nb,red\nc,tan\n").columns == ("team",)
    assert read("z,red\na,red\nb,red\nc,tan\n").n_nodes == 6


def test_a_row_counter_never_overrules_the_id_column(write):
    graph = read_graph([(0, 1), (1, 2)], write(",id,x\n0,2,20\n1,1,10\n2,7,70\n"))
    assert column_of(graph, "x") == [0, 10, 20, 70]
    with pytest.raises(InputError, match="none of the graph's ids"):
        read_graph([(0, 1), (1, 2)], write(",id,x\n0,a,20\n1,b,10\n2,c,70\n"))


def test_accents_stored_apart_still_join(write):
    graph = read_graph([("Zoë", "b")], write("id,x\nZoe\u0308,1\nb,2\n"))
    assert (graph.ids.tolist(), column_of(graph, "x")) == (["Zoë", "b"], [1, 2])


def test_ids_alone_add_nodes(read):
    graph = read("id\na\nz\n")
    assert (graph.n_nodes, graph.columns, graph.rowless) == (6, (), None)


@pytest.mark.parametrize("top", ["", "id\n", "name\n"])
def test_ids_alone_may_hold_spaces_and_commas(top, write):
    edges = [("Old Town", "Docks"), ("Docks", "Hill, North")]
    graph = read_graph(edges, write(top + "Docks\nOld Town\nHill, North\nNew Quay\n"))
    assert graph.ids.tolist() == ["Docks", "Hill, North", "New Quay", "Old Town"]


def test_several_tables_read_as_their_outer_join(write):
    ages = write("id,age,town\na,30,u\nb,40,v\nz,50,u\n", "ages")
    more = write("town;who;age;height\nv;b;40;1,5\nu;c;20;1,75\n", "more")
    whole = write("id,age,town,height\na,30,u,\nb,40,v,1.5\nc,20,u,1.75\nz,50,u,\n", "whole")
    expected = read_graph(EDGES, whole)
    for options in ({}, {"id": "who"}):
        graph = read_graph(EDGES, [ages, more], **options)
        assert_same_graph(graph, expected)
        assert (graph.columns, graph.rowless.tolist()) == (expected.columns, [*expected.rowless])
    graph = read_graph(EDGES, (ages, more), label_column="town", ignore="height")
    assert (graph.columns, graph.labels.tolist()) == (("age",), ["u", "v", "u", None, None, "u"])
    with pytest.raises(InputError, match="--id 'nobody'"):
        read_graph(EDGES, [ages, more], id="nobody")


def test_tables_that_disagree_lose_no_column():
    tables = [pd.DataFrame({"id": [*"ab"], "score": scores}) for scores in ([1, 2], [1, 5])]
    graph = read_graph(EDGES, tables)
    assert (column_of(graph, "score")[1], column_of(graph, "score (2)")[1]) == (2, 5)
    with pytest.raises(InputError, match="label 'b' both '2' and '5'"):
        read_graph(EDGES, tables, label_column="score")


def test_matrices_stand_side_by_side_but_a_list_of_rows_is_one():
    edges, matrix = [(0, 1), (1, 2)], np.arange(6).reshape(3, 2)
    graph = read_graph(edges, [matrix, pd.DataFrame({"id": [2, 1, 0], "x": [7, 8, 9]}), -matrix])
    assert graph.features.tolist() == np.c_[matrix, [9, 8, 7], -matrix].tolist()
    assert len(set(graph.columns)) == 5
    assert read_graph(edges, list(matrix)).features.tolist() == matrix.tolist()


def test_what_was_read_names_files_but_not_their_folders(write, tmp_path):
    edges = write("Ties\n\nfrom,to\na,b\nb,c\n", "ties.csv")
    nodes = write("id,x\na,1\nb,2\nb,2\nc\n", "people.csv")
    for graph in (read_graph(edges, nodes), read_graph(nodes, knn=1)):
        assert "people.csv" in notes_of(graph)
        assert tmp_path.name not in repr(graph.reading)
    assert read_graph(edges).reading.source == "ties.csv"


def test_choosing_columns(read):
    text = "id,p,q,class\na,1,2,007\nb,3,4,\nc,5,6,7\n"
    graph = read(text, label_column="class", ignore="p")
    assert (graph.columns, graph.labels.tolist()) == (("q",), ["007", None, "7", None, None])
    assert read(text, features="p,q").columns == read(text, ignore=-1).columns == ("p", "q")
    assert read(text, no_features=True, label_column=4).labels[0] == "007"
    for option in ("ignore", "features", "label_column", "id"):
        with pytest.raises(InputError, match=r"'r'.*no such column.*'p', 'q'"):
            read(text, **{option: "r"})


def test_wide_tables_stay_sparse_however_they_come(read, tmp_path):
    words = (np.random.default_rng(0).random((5, 40)) < 0.1).astype(int)
    frame = pd.DataFrame(words, index=[*"abcde"])
    pd.DataFrame({"id": [*"abcde"], "words": list(words)}).to_parquet(tmp_path / "vectors")
    graph = read(frame.to_csv())
    assert isinstance(graph.features, sp.csr_array)
    np.testing.assert_array_equal(graph.features.toarray(), words)
    for nodes in (frame, frame.astype(pd.SparseDtype(int)), tmp_path / "vectors"):
        assert_same_graph(graph, read_graph(EDGES, nodes))


def test_a_frame_reads_as_its_csv(read):
    frame = pd.DataFrame(
        {
            "id": [*"abcde"],
            "flag": [True, False, None, True, False],
            "count": pd.array([1, None, 3, 4, 5], dtype="Int64"),
            "kind": pd.Categorical(["u", "v", None, "u", "v"]),
            "day": pd.date_range("2024-01-01", periods=5, tz="Europe/Paris"),
        }
    )
    assert_same_graph(read(frame.to_csv(index=False)), read_graph(EDGES, frame))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x\na,1\nb,2\na,3\n", "line 4: the id 'a' is also on line 2"),
        ("id,x\na,1\n,2\n", "line 3: column 'id' has no node id"),
        ("id,x\nA,1\nB,2\n", "none of the graph's ids"),
        ("id,x\na,1\nb,2,3\n", "line 3 has more cells"),
        ("id,x\n", "no rows"),
    ],
)
def test_refusals(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


def test_cora_as_published(data_dir):
    files = data_dir / "files"
    graph = read_graph(files / "cora.cites", files / "cora.content", label_column=-1)
    assert (graph.features.shape, graph.features.nnz, graph.table) == ((2708, 1433), 49_216, None)
    assert graph.labels[graph.rows_of([31336])[0]] == "Neural_Networks"
    with pytest.raises(InputError, match="--knn"):
        read_graph(files / "cora.content")
