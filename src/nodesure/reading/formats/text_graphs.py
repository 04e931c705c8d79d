"""Which format a text file is in, judged by how it begins."""

import re
from dataclasses import replace

from nodesure.errors import InputError
from nodesure.reading.files import File
from nodesure.reading.formats.gml import read_gml
from nodesure.reading.formats.json_graphs import read_json
from nodesure.reading.formats.line_formats import read_dimacs, read_metis, read_sif
from nodesure.reading.formats.matrices import MATRIX_MARKET, read_matrix_market
from nodesure.reading.formats.pajek import read_pajek
from nodesure.reading.formats.xml_graphs import is_xml, read_xml
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph
from nodesure.reading.tables.delimited import split_text
from nodesure.reading.tables.layouts import table_graph

_COMMENTS = rb"\s*+(?:(?:[#%]|//|/\*|```)[^\r\n]*+\s*+)*+"
_READERS = (
    (re.compile(_COMMENTS + rb'(\[\s*)?\{\s*("|//)'), read_json),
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
_DIRECTION = re.compile(rb"[%#] *(?:(asym|Directed graph)|sym|Undirected graph)\b")  # KONECT, SNAP
_KONECT_BIPARTITE = re.compile(rb"% *bip\b")


def text_graph(file: File, options: ReadOptions, log: Log) -> RawGraph:
    if is_xml(file):
        return read_xml(file, options, log)
    name, text = file.name, file.utf8()
    for start, reader in _READERS:
        if start.match(text):
            return reader(name, text, options, log)
    for title, pattern in _UNSUPPORTED.items():
        if re.match(rb"(?i)" + _COMMENTS + pattern, text):
            raise InputError(f"{name} is in {title} format. Export it as GraphML or an edge list.")
    if problem := _DIMACS.match(text):
        return read_dimacs(name, text, int(problem[1]), options, log)
    if file.suffix in (".graph", ".metis") and (graph := read_metis(name, text, options)):
        return graph
    if file.suffix == ".sif":
        return read_sif(name, text, options, log)
    if _KONECT_BIPARTITE.match(text):
        log.note(f"{name} declares itself bipartite.")
        options = replace(options, bipartite=True)
    if _NETWORKX_EDGE.match(text):
        text = _weights_from_dictionaries(text, options)
        options = replace(options, weight="3" if not options.unweighted else "none", header=False)
    elif file.suffix == ".adjlist" and options.layout is None:
        options = replace(options, layout="adjlist")
    raw = table_graph(split_text(name, text, log), options, log)
    stated = _DIRECTION.match(text)
    return replace(raw, directed=bool(stated[1])) if stated else raw


def _weights_from_dictionaries(text: bytes, options: ReadOptions) -> bytes:
    """NetworkX's `a b {'weight': 2}` as `a b 2`."""
    key = re.escape((options.weight or "weight").encode())
    entry = re.compile(rb"'" + key + rb"': (?:np\.\w+\()?([^,})]+)")

    def weight(dictionary: re.Match[bytes]) -> bytes:
        found = entry.search(dictionary[0])
        return found[1] if found else b"1"

    return re.sub(rb"\{[^\r\n]*\}", weight, text)
