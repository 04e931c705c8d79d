"""GraphML, GEXF and XGMML of any version.

They are walked directly, by local tag names: NetworkX accepts only some of their namespaces,
and its XML parser expands entities.
"""

import io
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from nodesure.errors import InputError
from nodesure.reading.files import File, parsing
from nodesure.reading.formats.attributed import Edge, attributed_graph
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph
from nodesure.wording import quoted

Keys = dict[str, tuple[str, str | None]]  # a declared attribute's id: its name and its default
_START = re.compile(rb"(?i)\s*<(\?xml|!--|!doctype|html|([\w.-]+:)?(graphml|gexf|graph)[\s>])")
_DIRECTIONS = dict.fromkeys(("directed", "true", "1"), True)
_DIRECTIONS |= dict.fromkeys(("undirected", "mutual", "false", "0"), False)
_REMEDY = "It must be whole, and in the encoding that its first line declares, or else in UTF-8."


def is_xml(file: File) -> bool:
    return bool(_START.match(_opening(file)))


def _opening(file: File) -> bytes:
    """The first tags, without a byte-order mark or UTF-16's zeros. Decoding is the parser's job."""
    return file.data[:4096].translate(None, b"\0\xef\xbb\xbf\xfe\xff")


def read_xml(file: File, options: ReadOptions, log: Log) -> RawGraph:
    keys: dict[str, Keys] = {"node": {}, "edge": {}}
    nodes: dict[str, dict[str, Any]] = {}
    edges: list[Edge] = []
    is_arc: list[bool | None] = []
    name, tag, directed = file.name, "", None
    if re.match(rb"(?i)\s*<(!doctype )?html", _opening(file)):
        raise InputError(f"{name} is a web page. Download the graph file that it links to.")
    for tag, element in _elements(name, file.data):
        if tag == "key":
            scope = element.get("for", "all")
            for kind in keys if scope == "all" else keys.keys() & {scope}:
                keys[kind] |= _declared(element, "attr.name")
        elif tag == "attributes":
            for each in element:
                keys.get(element.get("class", "node"), {}).update(_declared(each, "title"))
        elif tag == "node":
            nodes[_required(name, element, "id")] = _attributes(element, keys["node"])
            element.clear()
        elif tag == "edge":
            ends = _required(name, element, "source"), _required(name, element, "target")
            own = _DIRECTIONS.get(element.get("directed") or element.get("type", ""))
            edges.append((*ends, _attributes(element, keys["edge"])))
            is_arc.append(own)
            element.clear()
        elif tag == "graph":
            stated = (element.get(key) for key in ("edgedefault", "defaultedgetype", "directed"))
            directed = _DIRECTIONS.get(next(filter(None, stated), ""))
        elif tag == "hyperedge":
            raise InputError(f"{name} has hyperedges. Write each as edges between two nodes.")
    if tag not in ("graphml", "gexf", "graph"):
        raise InputError(f"{name} has the root {quoted(tag)}. Export it as GraphML or GEXF.")
    # igraph and yEd number nodes n0, n1, ..., and XGMML numbers them by Cytoscape's own keys.
    is_numbered = tag == "graph" or all(re.fullmatch(r"n\d+", node) for node in nodes)
    named_by = ("label" if tag == "graph" else "name") if is_numbered else None
    each_edge = np.array([directed if own is None else own for own in is_arc], dtype=bool)
    declared = each_edge if any(own is not None for own in is_arc) else directed
    return attributed_graph(name, nodes, edges, options, log, named_by, directed=declared)


def _elements(name: str, data: bytes) -> Iterator[tuple[str, Element]]:
    """Each element when it closes, so the root comes last."""
    with parsing(name, "XML", _REMEDY):
        try:
            for _, element in ElementTree.iterparse(io.BytesIO(data.lstrip())):
                element.tag = element.tag.rpartition("}")[2]
                yield element.tag, element
        except DefusedXmlException as error:
            raise InputError(
                f"{name} defines XML entities, which can expand without bound. "
                "Remove its <!DOCTYPE ...> and write the values out."
            ) from error


def _declared(element: Element, title: str) -> Keys:
    key = element.get("id", "")
    return {key: (element.get(title, key), element.findtext("default"))}


def _required(name: str, element: Element, attribute: str) -> str:
    value = element.get(attribute)
    if value is None:
        raise InputError(f"{name}: a <{element.tag}> has no {attribute}. Export the graph again.")
    return value


def _attributes(element: Element, keys: Keys) -> dict[str, Any]:
    found = {title: default for title, default in keys.values() if default is not None}
    found |= {
        key: element.attrib[key] for key in ("label", "weight", "kind") if key in element.attrib
    }
    for child in (*element, *element.iterfind("attvalues/attvalue")):
        if child.tag in ("data", "attvalue", "att"):
            key = next(
                (child.get(k, "") for k in ("key", "for", "id", "name") if k in child.attrib), ""
            )
            value = child.get("value", child.findtext(".//NodeLabel", child.text or "")).strip()
            if value:
                title = keys[key][0] if key in keys else key
                found["label" if len(child) and child.tag == "data" else title] = value
    return found
