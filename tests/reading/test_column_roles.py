"""A name proposes a column's role, its values confirm it, or a refusal gives a remedy."""

import io

import pandas as pd
import pytest

from nodesure.errors import InputError
from nodesure.reading.read import read_graph
from tests.reading.views import edges_of, notes_of

TIES = [("ann", "bo"), ("bo", "cy"), ("cy", "di"), ("ann", "di"), ("bo", "di")]
NUMBERED = [("11", "12"), ("12", "13"), ("13", "14"), ("11", "14"), ("12", "14")]


def table(header, row, ties=TIES):
    rows = (row.format(*tie, n=n, odd=n % 2) for n, tie in enumerate(ties, 1))
    return "\n".join([header, *rows]) + "\n"


@pytest.mark.parametrize("ties", [TIES, NUMBERED])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("s,t,weight", "{},{},1"),
        ("t,s,w", "{},{},1"),
        ("v,w,weight", "{},{},1"),
        ("t,i,j", "{n}0,{},{}"),
        ("time,who,whom", "9:0{n},{},{}"),
        ("user1,user2,start,end", "{},{},2021-03-0{n},2023-01-0{n}"),
        ("user1,user2,from,to", "{},{},{n},{odd}"),
        ("start,end,user1,user2", "{n},{n}0,{},{}"),
        ("from,to,a_id,b_id", "2021-03-0{n},2023-01-0{n},{},{}"),
        ("who,whom,from,to", "{},{},199{n},201{n}"),
        ("who,whom,start,end", "{},{},0{n}:30,1{n}:00"),
        ("who,whom,left,right", "{},{},0.{n},1.{n}"),
        ("from,to,kind,colour", "{},{},k{odd},k{n}"),
        ("kind,from,to", "k{odd},{},{}"),
        ("Unnamed: 0.1,Unnamed: 0,who,whom,kind", "1{n},1{n},{},{},k"),
    ],
)
def test_the_ends_hold_the_nodes(header, row, ties, write):
    text = table(header, row, ties)
    for source in (write(text), pd.read_csv(io.StringIO(text))):
        assert edges_of(read_graph(source)) == dict.fromkeys(ties, 1)


def test_a_time_name_over_words_may_be_an_end(write):
    assert edges_of(read_graph(write(table("who,day,count", "{},{},2")))) == dict.fromkeys(TIES, 2)


def test_numbered_names_may_stand_beside_others(write):
    graph = read_graph(write(table("0,1,date", "{},{},2021-03-0{n}")))
    assert edges_of(graph) == dict.fromkeys(TIES, 1)


@pytest.mark.parametrize("ids", [("0704.0001", "0704.0002", "0801.1234"), ("3:16", "3:17", "4:10")])
def test_ids_with_a_point_or_a_colon_are_no_measurements(ids, write):
    papers = [ids[:2], ids[1:]]
    graph = read_graph(write(table("citing,cited,weight", "{},{},3", papers)))
    assert edges_of(graph) == dict.fromkeys(papers, 3)


INCIDENCE = ",golf,chess,choir\nann,1,0,1\nbo,0,1,1\ncy,1,1,0\ndi,0,0,1\n"
AS_MATRIX = {"layout": "matrix", "bipartite": True}
LISTS = "who,best,second,third\nann,bo,cy,di\nbo,cy\ncy\ndi,bo,cy\n"
REFUSED = [
    (table("from,to,reply_count", "{},{},{odd}"), "--ignore", {"ignore": "reply_count"}, (4, 5)),
    (table("from,to,risk score", "{},{},{odd}"), "--weight", {"weight": "risk score"}, (4, 3)),
    (
        table("who,firm,from,to", "{},f{odd},199{n},201{n}"),
        "--source and --target",
        {"source": "who", "target": "firm"},
        (5, 5),
    ),
    (
        table("who,start,end", "{},2021-03-0{n},2023-01-0{n}"),
        "--source and --target",
        {"source": "who", "target": "start"},
        (8, 5),
    ),
    (table("who,year,count", "{},199{n},3"), "--target", {"source": 1, "target": 2}, (8, 5)),
    (INCIDENCE, "--layout matrix --bipartite", AS_MATRIX, (7, 7)),
    (INCIDENCE.replace("1", "7"), "--layout matrix --bipartite", AS_MATRIX, (7, 7)),
    ("1,0,1\n0,1,1\n1,1,0\n0,0,1\n", "--layout matrix --bipartite", AS_MATRIX, (7, 7)),
    (table("0,1", "{},{}", NUMBERED), "--header", {"header": True}, (4, 5)),
    (table("0,1,2", "{},{},0.5", NUMBERED), "--no-header", {"header": False}, (6, 6)),
    (LISTS, "--layout adjlist", {"layout": "adjlist", "header": True}, (4, 6)),
]


@pytest.mark.parametrize(("text", "remedy", "options", "size"), REFUSED)
def test_a_refusal_gives_a_remedy_that_works(text, remedy, options, size, write):
    with pytest.raises(InputError, match=remedy):
        read_graph(write(text))
    graph = read_graph(write(text), **options)
    assert (graph.n_nodes, graph.n_edges) == size


def test_a_count_that_is_never_zero_is_the_weight(write):
    graph = read_graph(write(table("from,to,call_count", "{},{},3")))
    assert edges_of(graph) == dict.fromkeys(TIES, 3)


def test_a_first_edge_of_0_and_1_is_judged_by_the_whole_file(write):
    text = "0,1\n" + "".join(f"{a},{b}\n" for a in range(2, 40) for b in range(2, a))
    assert not read_graph(write(text + "1,2\n")).reading.notes
    with pytest.raises(InputError, match="--header"):
        read_graph(write(text))
    assert "may be names" in notes_of(read_graph(write("0,1\n2,3\n4,5\n")))


@pytest.mark.parametrize(
    "extras", [(",,", ",,late", ",B2,", "hr,B2,late"), (",,", "hr,,", "hr,B2,x")]
)
def test_optional_columns_are_no_neighbours(extras, write):
    rows = (f"p{n},p{n // 2},{extras[n % len(extras)]}\n" for n in range(1, 25))
    graph = read_graph(write("pupil,tutor,unit,room,remark\n" + "".join(rows)))
    assert (graph.n_nodes, graph.n_edges) == (25, 24)


def test_a_database_null_is_a_blank_end(write):
    with pytest.raises(InputError, match="line 3: column 'to' has no node id"):
        read_graph(write("from,to\na,b\nb,\\N\n"))


@pytest.mark.parametrize("space", ["\xa0", "\u202f"])
def test_a_space_that_does_not_break_is_a_space(space, write):
    edges = write(f"from,to\nOld Town,b\nc,Old{space}Town\n")
    graph = read_graph(edges, write(f"id,x\nOld{space}Town,4\n", "nodes"))
    assert (graph.ids.tolist(), graph.features[0, 0]) == (["Old Town", "b", "c"], 4)


@pytest.mark.parametrize("mark", ["#", "# ", "%"])
@pytest.mark.parametrize("row", ["{n}\t{}\t{}", "r{n}\t{}\t{}"])
@pytest.mark.parametrize("header", [None, True])
def test_a_header_behind_a_comment_mark(mark, row, header, write):
    path = write(table(f"{mark}Entry\tHost\tGuest", row))
    for ends in ({"source": "Host", "target": "Guest"}, {"source": 2, "target": 3, "header": True}):
        assert edges_of(read_graph(path, **{"header": header} | ends)) == dict.fromkeys(TIES, 1)


def test_a_comment_above_a_header_is_not_the_header(write):
    path = write("# exported, by hand\n" + table("who,whom", "{},{}"))
    assert edges_of(read_graph(path, header=True)) == dict.fromkeys(TIES, 1)
