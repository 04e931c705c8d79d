"""GML, through NetworkX, after spelling other writers' habits in its strict way."""

import re
from typing import Any

from nodesure.reading.files import parsing
from nodesure.reading.formats.attributed import attributed_graph
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph

_ESCAPE = "nodesure_"  # before names that NetworkX would act on, though they may be attributes
_HABITS = re.compile(
    r'(?P<text>"(?:[^"\\]|\\"(?![ \t]*[\r\n\]]|\s+\w+\s+["\d])|\\)*")|(?P<comment>#[^\r\n]*)'
    r"|(?P<reserved>\b(?:multigraph|directed|key)(?=\s+[-+.\d\"]))"
    r"|(?<![\w.])(?P<mantissa>\d+)(?=[eE][+-]?\d)|(?P<special>\b(?:Inf|inf|NaN|nan)\b)"
    r"|(?P<underscore>(?<!\w)_+(?=\w))"
)


def _strictly(habit: re.Match[str]) -> str:
    if habit["text"]:
        inner = habit["text"][1:-1].replace('\\"', "&quot;")
        return '"' + re.sub(r"[^ -~]", lambda char: f"&#{ord(char[0])};", inner) + '"'
    if habit["reserved"]:
        return _ESCAPE + habit["reserved"]
    if habit["mantissa"]:
        return f"{habit['mantissa']}.0"
    return (habit["special"] or "").upper()


def read_gml(name: str, text: bytes, options: ReadOptions, log: Log) -> RawGraph:
    import networkx as nx

    strict = _HABITS.sub(_strictly, text.decode())
    # Published files often repeat an edge without saying so, which NetworkX would refuse.
    strict = re.sub(r"\bgraph\s*\[", r"\g<0> directed 1 multigraph 1 ", strict, count=1)
    with parsing(name, "GML"):
        graph = nx.parse_gml(strict, label=None)
    nodes = {node: _plain(attributes) for node, attributes in graph.nodes(data=True)}
    edges = [(one, other, _plain(attributes)) for one, other, attributes in graph.edges(data=True)]
    directed = graph.graph.get(_ESCAPE + "directed")
    named_by = "label" if any("label" in each for each in nodes.values()) else "name"
    return attributed_graph(name, nodes, edges, options, log, named_by, directed)


def _plain(attributes: dict[str, Any]) -> dict[str, Any]:
    """Under their own names, and without nested ones such as `graphics`."""
    items = attributes.items()
    return {key.removeprefix(_ESCAPE): value for key, value in items if not isinstance(value, dict)}
