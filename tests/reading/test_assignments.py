import networkx as nx
import numpy as np
import pandas as pd
import pytest

from nodesure.errors import InputError
from nodesure.reading.assignments import read_assignments
from nodesure.reading.label_copies import without_label_copies
from nodesure.reading.read import read_graph

GRAPH = read_graph(nx.path_graph("cab"))


@pytest.mark.parametrize(
    "source",
    [
        "a 1\nc 2\n",
        "who,team\na,1\nb,\nc,2\n",
        "team;node\n2.0;c\n1.0;a\nNA;b\n",
        ",id,label\n0,a,1\n1,b,-1\n2,c,2\n",
        "id,cluster,confidence,runner_up\na,1,0.9,2\nc,2,0.8,\n",
        "Id,Label,modularity_class\na,Ann,1\nb,Bo,\nc,Cy,2\nz,Zed,\n",
        {"a": 1, "c": 2},
        pd.Series([2, np.nan, 1], index=[*"cba"]),
        pd.DataFrame({"id": [*"ac"], "class": [1, 2]}),
        np.array([2, 1, -1]),
        ["2", "1", None],
    ],
)
def test_forms(source, write):
    source = write(source) if isinstance(source, str) else source
    assert read_assignments(source, GRAPH).values.tolist() == ["1", None, "2"]


def test_unknown_ids_are_counted():
    read = read_assignments({"a": "x", "y": "x", "z": "w"}, GRAPH)
    assert read.values.tolist() == ["x", None, None]
    assert "2 ids" in read.notes[0] and "'y', 'z'" in read.notes[0]


@pytest.mark.parametrize(
    "source",
    [
        "id,kind\na,T cell\nb,t  CELL\nc, T cell\n",
        {"a": "T cell ", "b": "tcell", "c": "T\xa0cell"},
        pd.Series(["t cell", "T cell", "T cell"], [*"abc"], "category"),
        ["T cell", "T CELL", " T cell"],
    ],
)
def test_case_and_spacing_make_no_class(source, write):
    source = write(source) if isinstance(source, str) else source
    read = read_assignments(source, GRAPH, are_labels=True)
    assert (read.values.tolist(), read.notes) == (["T cell"] * 3, ())


@pytest.mark.parametrize(
    "header",
    [
        "Id,Cluster,Confidence,Label,Label Confidence,Answer",
        "id,cluster,confidence,group,notes,class",
        "id,status,reason,label,label_confidence,answer",
    ],
)
def test_answers_in_a_reworked_table(header, write):
    source = write(f"{header}\na,0,0.9,p,0.6,x\nb,1,0.8,p,0.7,\nc,0,0.7,q,0.7,y\n")
    assert read_assignments(source, GRAPH, are_labels=True).values.tolist() == ["x", None, "y"]


def test_minus_one_is_a_class_beside_one():
    assert read_assignments([1, -1, 1], GRAPH).values.tolist() == ["-1", "1", "1"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("id,label\na,x\nb,x|y\n", r"line 3: the class 'x\|y'"),
        ("id,label\na,x\na,y\n", "also on line 2"),
        ("id,p,q\na,x,y\nb,x,y\n", "an id column and one more"),
        ("id,cluster,answer\na,0,x\nb,0,x\nc,1,y\n", "an id column and one more"),
        ("id,cluster,confidence,label,mine\na,0,1,x,y\nb,0,1,x,y\n", "'label', 'mine' could hold"),
        ("id,cluster,confidence\na,0,0.5\nb,1,0.9\n", "Add a column for your answers"),
        ("id,cluster,confidence,answer\na,0,0.5,\nb,1,0.9,\n", "Fill in column 'answer'"),
        ("id,cluster,cluster,confidence\na,0,1,0.5\nb,1,0,0.9\n", "Rename yours"),
        ("id\na\nb\n", "holds only ids"),
        ("id,label\ny,1\nz,2\n", "none of the graph's ids"),
        ("id,label\na,\n", "gives no node"),
        ([1, 2], "each of the 3 nodes"),
    ],
)
def test_refusals(source, message, write):
    with pytest.raises(InputError, match=message):
        read_assignments(
            write(source) if isinstance(source, str) else source, GRAPH, are_labels=True
        )


def test_published_labels(data_dir):
    graph = read_graph(data_dir / "files/email-Eu-core.txt")
    values = read_assignments(data_dir / "files/email-Eu-core-department-labels.txt", graph).values
    assert (len(set(values)), values[:3].tolist()) == (42, ["1", "1", "21"])


@pytest.mark.parametrize(
    ("n_labelled", "kept"),
    [(90, {"signal", "coarse"}), (3, {"signal", "coarse", "code", "renamed", "x", "y", "z"})],
)
def test_columns_that_repeat_the_labels_are_dropped(n_labelled, kept):
    classes = np.arange(120) % 3
    labels = np.array([*"xyz"], dtype=object)[classes]
    table = pd.DataFrame(
        {
            "copy": labels,
            "code": classes * 10,
            "renamed": np.array(["p", "q", "r"])[classes],
            "signal": classes + np.random.default_rng(0).normal(size=120) / 10,
            "coarse": np.array(["p", "p", "r"])[classes],
        }
    ).join(pd.get_dummies(labels))
    labels[n_labelled:] = None
    graph = without_label_copies(read_graph(nx.path_graph(120), table), labels)
    assert set(graph.columns) == kept
    assert "'copy'" in graph.reading.notes[-1]
