"""JSON with lists of nodes and links, as NetworkX, D3 and Cytoscape.js write it."""

import json
from typing import Any

from nodesure.errors import InputError
from nodesure.reading.files import parsing
from nodesure.reading.formats.attributed import attributed_graph
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph


def read_node_link(name: str, text: bytes, options: ReadOptions, log: Log) -> RawGraph:
    with parsing(name, "JSON with nodes and links"):
        document = json.loads(text)
        document = {"edges": document} if isinstance(document, list) else document
        directed = document.get("directed")
        document = document.get("elements", document)
        ends = options.source or "source", options.target or "target"
        links = [
            _fields(each, ends[0]) for each in document.get("links", document.get("edges", ()))
        ]
        if not links or any(end not in links[0] for end in ends):
            raise InputError(
                f'{name} has no list of "links" or "edges" with a "{ends[0]}" and a "{ends[1]}". '
                "Name their fields with --source and --target, or export an edge list."
            )
        edges = [
            (_id(name, link.pop(ends[0], None)), _id(name, link.pop(ends[1], None)), link)
            for link in links
        ]
        records = [_fields(node, "id") for node in document.get("nodes", ())]
        is_numbered = all(source.isdecimal() for source, _, _ in edges)
        keys = [
            _id(name, node.pop("id", at if is_numbered else node.get("name")))
            for at, node in enumerate(records)
        ]
    mentioned = {end for edge in edges for end in edge[:2]}
    by_position = {str(at): key for at, key in enumerate(keys)}
    if not mentioned <= set(keys) and mentioned <= by_position.keys():
        log.note(f"The links of {name} give their nodes' positions in the list, not their ids.")
        edges = [(by_position[source], by_position[target], link) for source, target, link in edges]
        is_numbered = all(map(str.isdecimal, keys))
    nodes = dict(zip(keys, records, strict=True))
    return attributed_graph(
        name, nodes, edges, options, log, "name" if is_numbered else None, directed=directed
    )


def _id(name: str, value: object) -> str:
    if value in (None, ""):
        raise InputError(
            f"{name}: a node's \"id\" or a link's end is blank. Fill it in, or remove it."
        )
    return str(value)


def _fields(record: dict[str, Any], key: str) -> dict[str, Any]:
    """Cytoscape wraps all fields, `key` among them, in "data". Elsewhere that is an attribute."""
    inner = record.get("data")
    return dict(inner if key not in record and isinstance(inner, dict) and key in inner else record)
