"""Which format a text file is in, judged by how it begins, and the small line-based formats."""

import re
from dataclasses import replace

import numpy as np

from nodesure.errors import InputError
from nodesure.io.files import File
from nodesure.io.formats.attributed import Edge, attributed_graph
from nodesure.io.formats.gml import read_gml
from nodesure.io.formats.matrices import MATRIX_MARKET, read_matrix_market
from nodesure.io.formats.node_link import read_node_link
from nodesure.io.formats.pajek import read_pajek
from nodesure.io.formats.xml_graphs import read_xml
from nodesure.io.ids import row_numbers
from nodesure.io.limits import check_declared_nodes
from nodesure.io.options import Log, ReadOptions
from nodesure.io.raw import RawGraph
from nodesure.io.tables.delimited import split_numeric_edges, split_text
from nodesure.io.tables.shapes import table_graph

_COMMENTS = rb"\s*+(?:(?:[#%]|//|/\*|```)[^\r\n]*+\s*+)*+"
_READERS = (
    (re.compile(rb"(?i)\s*<(\?xml|!--|!doctype|graphml|gexf|graph\s|html)"), read_xml),
    (re.compile(_COMMENTS + rb'(\[\s*)?\{\s*("|//)'), read_node_link),
    (re.compile(rb"(?i)" + _COMMENTS + rb"\*\s*(network|vertices|edges|arcs)\b"), read_pajek),
    (
        re.compile(_COMMENTS + rb"((?i:creator|version|comment)\s[^\[]{0,2000}?)?graph\s*\["),
        read_gml,
    ),
    (MATRIX_MARKET, read_matrix_market),
)
_UNSUPPORTED = {
    "Graphviz DOT": rb"(strict\s+)?(di)?graph\b[^\r\n,]*\s*\{",
    "UCINET DL": rb"dl\s+(n|nr|nm)\s*=",
    "GDF": rb"nodedef>",
    "Netdraw VNA": rb"\*node data",
    "Tulip": rb"\(tlp\s",
    "LEDA": rb"leda\.graph",
}
_DIMACS = re.compile(rb"\s*+(?:c\b[^\r\n]*+\s++)*+p[ \t]+\w+[ \t]+(\d+)[ \t]+\d+\s")
_NETWORKX_EDGE = re.compile(_COMMENTS + rb"[^\r\n{]+[ \t,]\{('[^\r\n]*)?\}[ \t]*([\r\n]|$)")
_KONECT_BIPARTITE = re.compile(rb"% *bip\b")


def text_graph(file: File, options: ReadOptions, log: Log) -> RawGraph:
    name, text = file.name, file.utf8()
    for start, reader in _READERS:
        if start.match(text):
            return reader(name, text, options, log)
    for title, pattern in _UNSUPPORTED.items():
        if re.match(rb"(?i)" + _COMMENTS + pattern, text):
            raise InputError(f"{name} is in {title} format. Export it as GraphML or an edge list.")
    if problem := _DIMACS.match(text):
        return _read_dimacs(name, text, int(problem[1]), options, log)
    if file.suffix in (".graph", ".metis") and (graph := _read_metis(name, text, options)):
        return graph
    if file.suffix == ".sif":
        return _read_sif(name, text, options, log)
    if _KONECT_BIPARTITE.match(text):
        log.note(f"{name} declares itself bipartite.")
        options = replace(options, bipartite=True)
    if _NETWORKX_EDGE.match(text):
        text = _weights_from_dictionaries(text, options)
        options = replace(options, weight="3" if not options.unweighted else "none", header=False)
    elif file.suffix == ".adjlist" and options.layout is None:
        options = replace(options, layout="adjlist")
    if table := split_numeric_edges(name, text, options, log):
        return table_graph(table, options, log)
    return table_graph(split_text(name, text, log), options, log)


def _weights_from_dictionaries(text: bytes, options: ReadOptions) -> bytes:
    """NetworkX's `a b {'weight': 2}` as `a b 2`."""
    key = re.escape((options.weight or "weight").encode())
    entry = re.compile(rb"'" + key + rb"': (?:np\.\w+\()?([^,})]+)")

    def weight(dictionary: re.Match[bytes]) -> bytes:
        found = entry.search(dictionary[0])
        return found[1] if found else b"1"

    return re.sub(rb"\{[^\r\n]*\}", weight, text)


def _read_dimacs(name: str, text: bytes, n_nodes: int, options: ReadOptions, log: Log) -> RawGraph:
    """`e 1 2` or `a 1 2 5` for each edge."""
    lines = [(at, line.decode().split()) for at, line in enumerate(text.splitlines(), 1)]
    lines = [(at, cells) for at, cells in lines if cells[:1] in (["e"], ["a"]) and cells[2:]]
    check_declared_nodes(name, n_nodes, len(lines))
    edges: list[Edge] = [(c[1], c[2], {"weight": c[3]} if c[3:] else {}) for _, c in lines]
    nodes: dict[str, dict[str, str]] = {str(node): {} for node in range(1, n_nodes + 1)}
    return attributed_graph(name, nodes, edges, options, log, lines=[at for at, _ in lines])


def _read_sif(name: str, text: bytes, options: ReadOptions, log: Log) -> RawGraph:
    """Cytoscape's `node relation neighbour...`, where tabs allow spaces in names."""
    separator = "\t" if b"\t" in text else None
    lines = [line.decode().strip() for line in text.splitlines()]
    rows = [[cell.strip() for cell in line.split(separator)] for line in lines if line]
    nodes: dict[str, dict[str, str]] = {node: {} for row in rows for node in (row[0], *row[2:])}
    edges: list[Edge] = [(row[0], target, {}) for row in rows for target in row[2:]]
    return attributed_graph(name, nodes, edges, options, log)


def _read_metis(name: str, text: bytes, options: ReadOptions) -> RawGraph | None:
    """`nodes edges [format]`, then each node's neighbours. None unless the sizes bear that out."""
    lines = [line for line in text.splitlines() if not line.startswith(b"%")]
    try:
        n_nodes, n_edges, code, n_constraints = [*map(int, lines[0].split()), 0, 0][:4]
        skipped = code // 100 + code // 10 % 10 * (n_constraints or 1)
        rows = [np.array(line.split()[skipped:], dtype=np.int64) for line in lines[1 : n_nodes + 1]]
        cells, step = np.concatenate(rows), 1 + code % 10
    except (ValueError, IndexError, OverflowError):
        return None
    targets = cells[::step] - 1
    if len(cells) != 2 * n_edges * step or ((targets < 0) | (targets >= n_nodes)).any():
        return None
    check_declared_nodes(name, n_nodes, n_edges)
    sources = np.repeat(np.arange(len(rows)), [len(row) // step for row in rows])
    weights = cells[1::2].astype(float) if step == 2 and not options.unweighted else None
    ids = row_numbers(n_nodes, 1)
    return RawGraph(name, ids, sources, targets, weights, is_matrix=True, numbered=True)
