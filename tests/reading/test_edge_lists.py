import bz2
import csv
import gzip
import io
import lzma
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nodesure.errors import InputError
from nodesure.reading.read import read_graph
from nodesure.reading.tables import delimited
from tests.reading.views import assert_same_graph, edges_of, notes_of

PLAIN = {("1", "2"): 1, ("1", "3"): 1, ("2", "3"): 1, ("3", "4"): 1}
WEIGHTED = {("1", "2"): 0.5, ("1", "3"): 2, ("2", "3"): 1.25, ("3", "4"): 1}
NAMED = {("Ann Lee", "Bo"): 1, ("Ann Lee", "Zoë"): 1, ("Bo", "Zoë"): 1}
NAMES = "Ann Lee,Bo\nBo,Zoë\nZoë,Ann Lee\n"
SEEDED = settings(
    max_examples=60,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def plain(row, top="", end="\n"):
    return top + "".join(row.format(*pair, at=at) + end for at, pair in enumerate(PLAIN))


def weighted(row, top=""):
    rows = (row.format(*pair, w=w, c=str(w).replace(".", ",")) for pair, w in WEIGHTED.items())
    return top + "\n".join(rows) + "\n"


@pytest.fixture(params=["Arrow", "row by row"])
def either_parser(request, monkeypatch):
    if request.param != "Arrow":
        monkeypatch.setattr(delimited, "_by_arrow", lambda *_: None)


FORMS = {
    "commas": plain("{},{}"),
    "pipes": plain("{}|{}", "a|b\n"),
    "aligned": plain("   {}    {}  "),
    "trailing space": plain("{} {} "),
    "old Mac": plain("{};{}", "from;to\r", "\r"),
    "SNAP": plain("{}\t{}", "# Nodes: 4 Edges: 4\n# FromNodeId\tToNodeId\n", "\r\n"),
    "KONECT": plain("{} {}\t1 13000000{at}0", "% sym unweighted\n% 4 4 4\n"),
    "Unix times": plain("{} {} 108204096{at}"),
    "years": plain("{},{},200{at}"),
    "named time": plain("{},{},{at}", "source,target,timestamp\n"),
    "date first": plain("2024-01-0{at},{},{}", "when,buyer,seller\n"),
    "pandas index": plain("{at},{},{}", ",source,target\n"),
    "pandas twice": plain("{at},{at},{},{}", ",Unnamed: 0,0,1\n"),
    "pandas floats": plain("{}.0,{}", "u,v\n"),
    "NumPy": plain("{}.000000000000000000e+00 {}.000000000000000000e+00"),
    "R csv": plain('"1{at}",{},{}', '"","V1","V2"\n'),
    "R table": plain('"1{at}" {} {}', '"from" "to"\n'),
    "Gephi": plain("{},{},Undirected,{at},,,1.0", "Source,Target,Type,Id,Label,timeset,Weight\n"),
    "Neo4j": plain("{},KNOWS,{}", ":START_ID,:TYPE,:END_ID\n"),
    "Netzschleuder": plain("{},{}", "# source, target\n"),
    "Cytoscape": plain('"9{at}","pp","{} (pp) {}"', '"SUID","interaction","shared name"\n'),
    "BioGRID": plain(
        "7{at}\t-\t-\t{}\t{}\ta|b\t-",
        "#BioGRID Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor B\t"
        "Official Symbol Interactor A\tOfficial Symbol Interactor B\tSynonyms\tScore\n",
    ),
    "NetworkX": plain("{} {} {{}}"),
    "edge ids": plain("e{at},{},{}", "id,caller_no,called_no\n"),
    "title": plain("{},{}", "Friends, spring term\n\nsource,target\n"),
    "padded title": plain("{},{},", "Friends,,\n,,\nwho,whom,\n"),
    "prose title": plain("{} {}", "Friends in the spring term\n"),
    "details": plain("{},{}", "Source:,CRM\nRows,4\n\nfrom,to\n"),
    "separator line": plain("{};{}", "sep=;\nfrom;to\n"),
    "fenced": plain("{},{}", "```csv\nfrom,to\n") + "```\n",
    "gaps and comments": "1,2\n\n,\n#1,4\n1,3\n  \n# note\n2,3\n3,4",
    "end comments": plain("{} {} # seen"),
    "joined files": "source,target\n1,2\n1,3\nsource,target\n2,3\n3,4\n",
    "spaced quotes": plain('"{}" , "{}"', "source , target\n"),
    "adjacency list": "1 2 3\n2 3\n3 4\n4\n",
    "adjacency list with colons": "1: 2, 3\n2: 1, 3\n3: 1, 2, 4\n4: 3\n",
    "labelled matrix": ",1,2,3,4\n1,0,1,1,0\n2,1,0,1,0\n3,1,1,0,1\n4,0,0,1,0\n",
    "shuffled matrix": "id;4;1;2;3\n1;;;1;1\n2;;1;;1\n3;1;1;1;\n4;;;;1\n",
    "R matrix": '"","V1","V2","V3","V4"\n"1",0,1,1,0\n"2",1,0,1,0\n"3",1,1,0,1\n"4",0,0,1,0\n',
    "arrows": plain("{} -> {}"),
    "Markdown": plain("| {} | {} |", "| from | to |\n|---|---|\n"),
    "DIMACS": plain("e {} {}", "c a graph\np edge 4 4\n"),
}
WEIGHTED_FORMS = {
    "no header": weighted("{} {} {w}"),
    "decimal commas": weighted("{};{};{c}"),
    "decimal commas and tabs": weighted("{}\t{}\t{c}", "von\tnach\tGewicht\n"),
    "decimal commas and spaces": weighted("{} {} {c}"),
    "quoted decimal commas": weighted('{},{},"{c}"', "source,target,weight\n"),
    "reversed": weighted("{w},{1},{0}", "Weight,Target,Source\n"),
    "with times": weighted("{},{},{w},1289241911.72836"),
    "STRING": weighted(
        "{}\t{}\tx\ty\t7\t{w}",
        "#node1\tnode2\tnode1_string_id\tnode2_string_id\thomology\tcombined_score\n",
    ),
    "STRING links": weighted("{} {} 0 {w}", "protein1 protein2 textmining combined_score\n"),
    "NetworkX": weighted("{} {} {{'kind': 'a b', 'weight': {w}}}"),
    "total": weighted("{},{},{w}", "source,target,count\n") + "Total,,4.75\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_graph(form, write, either_parser):
    graph = read_graph(write(FORMS[form]))
    assert (edges_of(graph), graph.n_nodes) == (PLAIN, 4)


@pytest.mark.parametrize("form", WEIGHTED_FORMS)
def test_forms_of_one_weighted_graph(form, write, either_parser):
    assert edges_of(read_graph(write(WEIGHTED_FORMS[form]))) == WEIGHTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("header", ["", "Source,Target\n", "mentor,pupil\n"])
def test_encodings(encoding, header, write):
    assert edges_of(read_graph(write((header + NAMES).encode(encoding)))) == NAMED


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compression(pack, write):
    assert edges_of(read_graph(write(pack(NAMES.encode())))) == NAMED


def test_archives_with_a_readme(write, tmp_path):
    files = write(NAMES, "out.friends"), write("About", "README.friends")
    with (
        zipfile.ZipFile(tmp_path / "z", "w") as zipped,
        tarfile.open(tmp_path / "t", "w:bz2") as tar,
    ):
        for file in files:
            zipped.write(file, file.name)
            tar.add(file, f"friends/{file.name}")
    assert edges_of(read_graph(tmp_path / "z")) == edges_of(read_graph(tmp_path / "t")) == NAMED


def test_workbook_and_parquet(tmp_path):
    rows = [(int(a), int(b), weight) for (a, b), weight in WEIGHTED.items()]
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Edges")
    for row in [("Friends",), (), ("Vertex 1", "Vertex 2", "Weight"), *rows]:
        sheet.append([None, *row])
    book.save(tmp_path / "book")
    pd.DataFrame(rows, columns=["a", "b", "weight"], index=list("wxyz")).to_parquet(tmp_path / "p")
    assert edges_of(read_graph(tmp_path / "book")) == WEIGHTED
    assert edges_of(read_graph(tmp_path / "p")) == WEIGHTED


def test_ids_come_back_unchanged_and_sorted(write, either_parser):
    ids = ["-3", "7", "10", "1" * 22, "007", "1.0", "NA", "a b", "é"]
    text = "".join(f"{node},7\n" for node in ids[::-1])
    assert read_graph(write("source,target\n" + text)).ids.tolist() == ids
    assert read_graph(write("7,007\n7,0\n0x7,-0\n")).ids.tolist() == ["0", "7", "-0", "007", "0x7"]


@pytest.mark.parametrize(
    "text",
    [
        "#a,#b\n#b,#c\n#c,#a\n",
        "node1,node2\nnode2,node3\nnode3,node4\n",
        "user3,user4\n\nuser1,user2\nuser5,user6\n",
        "name,value\nvalue,count\ncount,name\n",
        "source,target\nsource,a\na,target\ntarget,b\n",
        "1 2 3\n2 3 1\n3 1 2\n",
        "a,b\nc,d\ne,f\n",
        "Lee, Ann;Tan, Bo\nLee, Ann;Tan, Cy\nLee, Ann;Tan, Di\n",
        "a likes b\nb hates c\nc likes a\n",
    ],
)
def test_rows_that_only_resemble_something_else_are_edges(text, write):
    assert read_graph(write(text)).n_edges == 3


@pytest.mark.parametrize("odd_id", ["5", "007", "0x7", "-0", "-4", "1e3", "3" * 10, "3" * 22])
def test_one_odd_id_among_integers_keeps_its_spelling(odd_id, write):
    rows = [*np.random.default_rng(0).integers(60, size=(900, 2)), (odd_id, 7)]
    graph = read_graph(write("\n".join(f"{a} {b}" for a, b in rows)))
    assert set(graph.ids) == {odd_id, *map(str, range(60))}


@pytest.mark.parametrize(
    "form", ["aligned", "trailing space", "KONECT", "end comments", "Markdown", "fenced", "R csv"]
)
def test_comments_and_spacing_need_no_slow_route(form, write, monkeypatch):
    monkeypatch.delattr(delimited, "_row_by_row")
    assert edges_of(read_graph(write(FORMS[form] + "\n# the end\n"))) == PLAIN


@pytest.mark.parametrize("repeats", [sum, max])
def test_merging_agrees_with_a_dictionary(repeats):
    rows = np.random.default_rng(0).integers([9, 9, 5], size=(99, 3)).tolist()
    kept = [(str(a), str(b), w) for a, b, w in rows if w and a != b]
    directed = {pair[:2]: repeats(w for *ends, w in kept if ends == [*pair[:2]]) for pair in kept}
    expected = {(min(p), max(p)): max(w, directed.get(p[::-1], 0)) for p, w in directed.items()}
    graph = read_graph(rows, repeats=repeats.__name__)
    assert edges_of(graph) == expected
    assert graph.reading.counts["duplicates"] == len(kept) - len(directed)
    assert graph.reading.counts["both_directions"] == len(directed) - len(expected)


def test_ids_that_look_alike_are_pointed_out(write):
    graph = read_graph(write("source,target\nAnn,b\nann,b\n"))
    assert graph.n_nodes == 3
    assert "look alike: 'Ann' and 'ann'" in notes_of(graph)


def test_cleaning_rules_are_counted(write, either_parser):
    graph = read_graph(write("from,to,weight\na,b,1\na,b,3\nb,a,2\nc,c,1\nb,d,0\nb,e,5\n"))
    assert edges_of(graph) == {("a", "b"): 4, ("b", "e"): 5}
    assert graph.reading.counts == {
        "listed_edges": 6,
        "self_loops": 1,
        "zero_weights": 1,
        "duplicates": 1,
        "both_directions": 1,
        "unequal_weights": 1,
        "isolated_nodes": 2,
    }


def test_columns_by_name_or_position(write):
    path = write("x,p,q,calls,minutes\n9,a,b,2,7\n9,b,c,3,8\n")
    graph = read_graph(path, source="P", target=3, weight="minutes")
    assert edges_of(graph) == {("a", "b"): 7, ("b", "c"): 8}
    unweighted = read_graph(path, source="p", target="q")
    assert not unweighted.weighted
    assert "like weights (see --weight): 'x', 'calls'" in notes_of(unweighted)
    assert not read_graph(write("a b -1\nb c 2\n"), weight="none").weighted


def test_bipartite_keeps_two_id_spaces(write):
    expected = {("source:1", "target:1"): 1, ("source:2", "target:1"): 1}
    assert edges_of(read_graph(write("user,film\n1,1\n2,1\n"), bipartite=True)) == expected
    assert edges_of(read_graph(write("% bip unweighted\n1 1\n2 1\n"))) == expected
    assert read_graph(write("ann,x\nbo,x\n"), bipartite=True).ids.tolist() == ["ann", "bo", "x"]


def test_a_size_line_is_no_edge(write):
    pairs = [(a, b) for a in range(1, 7) for b in range(1, a)]
    graph = read_graph(write("6 15\n" + "".join(f"{a} {b}\n" for a, b in pairs)))
    assert (graph.n_nodes, graph.n_edges) == (6, 15)


KNIT = "".join(f"{a},{b}\n" for a in ("ann", "bo", "cy") for b in ("di", "ed", "flo"))
COUNTED = "".join(f"{row},{row % 9},{row % 7}\n" for row in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("source,target\n", "no edges"),
        ("a\nb\nc\n", "line 1: found no two columns"),
        ("a,a\nb,b\n", "no edge between two different nodes"),
        ("# c\nsource,target,weight\na,b,1\n\nb,c,-inf\n", "line 5: the weight is '-inf', not"),
        ("1 2 1\n2 3 inf\n", "line 2: the weight is 'inf', not a finite"),
        ("source,target,weight\na,b,1\nb,c,NaN\n", "line 3: the weight is 'NaN'"),
        ("source,target,weight\na,b,heavy\nb,c,1\n", "line 2: the weight is 'heavy'"),
        ("source,target,weight\na,b,1\nb,c,\n", "line 3: the weight is blank"),
        ("source,target\na,b\nc\nd,e\n", "line 3: column 'target' has no node id"),
        ("source,target\na,b\nLee, Ann,c\nd,e\n", "line 3 has more cells"),
        ("0 1\n1 2\n2 3 1\n3 0\n", "line 3 has 3 cells"),
        ('source,target\na,b\n"c,d\ne,f\n', "line 3: a quoted cell"),
        ("1 2 3 4\n2 3 5 6\n", "could be the weights"),
        ("source;target;weight\na;b;1.234\nb;c;15\n", "thousands mark"),
        ("id,age,town\na,3,x\nb,4,y\nc,5,x\nd,9,y\ne,7,x\n", "--knn"),
        ("who,whom\n" + KNIT, "--header or --no-header"),
        (",2,5\n1,3,1\n2,3,4\n", "line 1: column 1 has no node id"),
        ("1,2\n#N/A,3\n2,3\n", "line 2: column 1 has no node id"),
        (",a,b,c,d,sum\na,0,1,1,0,2\nb,1,0,1,0,2\nc,1,1,0,1,3\nd,0,0,1,0,1\n", "differ in 'sum'"),
        ("source,target,weight\n1,2,0,5\n2,3,1,5\n", "line 2 has more cells"),
        ("Ann Lee Bo Tan\nBo Tan Cy Wu\nAnn Lee Cy Wu\n", "names seem to hold spaces"),
        (COUNTED, "may count rows"),
        ("digraph G {\na -> b\n}", "Graphviz DOT"),
        (b"\x80\x04\x95", "pickle"),
        (b"\x00\x01\x00\x02" * 50, "neither a known binary format nor text"),
        (gzip.compress(b"a,b\n" * 99, mtime=0)[:-9], "damaged or cut short"),
    ],
)
def test_refusals_name_the_cause(text, message, write, either_parser):
    path = write(text)
    with pytest.raises(InputError, match=message) as refusal:
        read_graph(path)
    assert str(path) in str(refusal.value)


def test_the_header_option_settles_doubt(write):
    path = write("who,whom\n" + KNIT)
    assert (read_graph(path, header=True).n_edges, read_graph(path, header=False).n_edges) == (
        9,
        10,
    )
    assert read_graph(path, source="who", target="whom").n_edges == 9


IDS = st.text('ab07 ,;"é#-.NA\n\t|', min_size=1, max_size=5).filter(lambda id: id == id.strip())


@SEEDED
@given(
    edges=st.lists(st.tuples(IDS, IDS, st.integers(1, 9)), max_size=12),
    separator=st.sampled_from(",;\t"),
    seed=st.integers(0, 9),
)
def test_any_order_of_rows_and_ends_gives_one_graph(edges, separator, seed, write, either_parser):
    edges = [*edges, ("x", "y", 1)]
    shuffled = [edges[row] for row in np.random.default_rng(seed).permutation(len(edges))]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([("source", "target", "weight"), *((b, a, w) for a, b, w in shuffled)])
    graph = read_graph(write(text.getvalue()))
    assert set(graph.ids) == {node for edge in edges for node in edge[:2]}
    assert_same_graph(graph, read_graph(pd.DataFrame(edges, columns=["from", "to", "weight"])))


@SEEDED
@given(
    form=st.sampled_from([*FORMS.values(), *WEIGHTED_FORMS.values()]),
    at=st.integers(0, 60),
    cut=st.integers(0, 30),
    noise=st.text(',;"\n\t #%0a.-', max_size=4),
)
def test_damaged_text_is_read_or_refused(form, at, cut, noise, write, either_parser):
    try:
        graph = read_graph(write(form[:at] + noise + form[at + cut :]))
    except InputError:
        return
    assert (graph.adjacency != graph.adjacency.T).nnz == 0
    assert (graph.adjacency.data > 0).all()
