"""JSON with lists of nodes and links, as NetworkX, D3 and Cytoscape.js write it."""

import json
from typing import Any

from nodesure.errors import InputError
from nodesure.io.files import parsing
from nodesure.io.formats.attributed import attributed_graph
from nodesure.io.options import Log, ReadOptions
from nodesure.io.raw import RawGraph


def read_node_link(name: str, text: bytes, options: ReadOptions, log: Log) -> RawGraph:
    with parsing(name, "JSON with nodes and links"):
        document = json.loads(text)
        document = {"edges": document} if isinstance(document, list) else document
        document = document.get("elements", document)
        links = [_fields(link) for link in document.get("links", document.get("edges", ()))]
        ends = options.source or "source", options.target or "target"
        if not links or any(end not in links[0] for end in ends):
            raise InputError(
                f'{name} has no list of "links" or "edges" with a "{ends[0]}" and a "{ends[1]}". '
                "Name their fields with --source and --target, or export an edge list."
            )
        edges = [(str(link.pop(ends[0])), str(link.pop(ends[1])), link) for link in links]
        records = [_fields(node) for node in document.get("nodes", ())]
        by_position = all(source.isdecimal() for source, _, _ in edges)
        nodes = {
            str(node.pop("id", at if by_position else node.get("name"))): node
            for at, node in enumerate(records)
        }
    return attributed_graph(name, nodes, edges, options, log, "name" if by_position else None)


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return dict(record.get("data", record))
