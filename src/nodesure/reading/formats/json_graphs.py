"""Graphs in JSON, as NetworkX, D3, Cytoscape.js, Cytoscape (CX and CX2) and VOSviewer write it."""

import json
from collections import defaultdict
from typing import Any

from nodesure.errors import InputError
from nodesure.reading.files import parsing
from nodesure.reading.formats.attributed import attributed_graph
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph

Record = dict[str, Any]


def read_json(name: str, text: bytes, options: ReadOptions, log: Log) -> RawGraph:
    with parsing(name, "JSON with nodes and links"):
        document = json.loads(text)
        directed = document.get("directed") if isinstance(document, dict) else None
        source, target = options.source or "source", options.target or "target"
        records, links = _nodes_and_links(document, source)
        if links and "source_id" in links[0] and source not in links[0]:
            source, target = "source_id", "target_id"
        if not links or not {source, target} <= links[0].keys():
            raise InputError(
                f'{name} has no list of "links" or "edges" with a "{source}" and a "{target}". '
                "Name their fields with --source and --target, or export an edge list."
            )
        edges = [
            (_id(name, link.pop(source, None)), _id(name, link.pop(target, None)), link)
            for link in links
        ]
        is_numbered = all(edge[0].isdecimal() for edge in edges)
        keys = [
            _id(name, node.pop("id", at if is_numbered else node.get("name")))
            for at, node in enumerate(records)
        ]
    mentioned = {end for edge in edges for end in edge[:2]}
    by_position = {str(at): key for at, key in enumerate(keys)}
    if not mentioned <= set(keys) and mentioned <= by_position.keys():
        log.note(f"The links of {name} give their nodes' positions in the list, not their ids.")
        edges = [(by_position[one], by_position[other], link) for one, other, link in edges]
        is_numbered = all(map(str.isdecimal, keys))
    named_by = ("label" if source == "source_id" else "name") if is_numbered else None
    nodes = dict(zip(keys, records, strict=True))
    return attributed_graph(name, nodes, edges, options, log, named_by, directed=directed)


def _nodes_and_links(document: Any, source: str) -> tuple[list[Record], list[Record]]:
    if isinstance(document, dict):
        document = document.get("network", document.get("elements", document))
    if isinstance(document, dict):
        nodes = document.get("nodes") or document.get("items") or []
        links = document.get("links") or document.get("edges") or []
        return [_fields(each, "id") for each in nodes], [_fields(each, source) for each in links]
    if any(isinstance(each.get("edges"), list) for each in document):
        return _aspects(document)
    nodes, links = [], []
    for record in (_fields(_fields(each, source), "id") for each in document):
        is_link = source in record or "id" not in record
        (links if is_link else nodes).append(record)
    return nodes, links


def _fields(record: Record, key: str) -> Record:
    """Cytoscape wraps all fields, `key` among them, in "data". Elsewhere that is an attribute."""
    inner = record.get("data")
    return dict(inner if key not in record and isinstance(inner, dict) and key in inner else record)


def _aspects(fragments: list[Record]) -> tuple[list[Record], list[Record]]:
    """CX lists attributes apart from their owners; CX2 has them in "v", under aliases."""
    aspects: defaultdict[str, list[Any]] = defaultdict(list)
    for aspect, items in (each for fragment in fragments for each in fragment.items()):
        aspects[aspect] += items if isinstance(items, list) else []
    declarations: Record = next(iter(aspects["attributeDeclarations"]), {})

    def records(kind: str, short: dict[str, str]) -> list[Record]:
        declared = declarations.get(f"{kind}s", {})
        names = short | {how["a"]: title for title, how in declared.items() if "a" in how}
        defaults = {title: how["v"] for title, how in declared.items() if "v" in how}
        found = {}
        for at, item in enumerate(aspects[f"{kind}s"]):
            fields = item.pop("v", {}) | item
            record = defaults | {names.get(key, key): value for key, value in fields.items()}
            found[record.get("id", ~at)] = record
        for attribute in aspects[f"{kind}Attributes"]:
            owners = attribute["po"] if isinstance(attribute["po"], list) else [attribute["po"]]
            for owner in filter(found.__contains__, owners):
                found[owner].setdefault(attribute["n"], attribute.get("v"))
        return list(found.values())

    nodes = records("node", {"@id": "id", "n": "name", "r": "represents"})
    return nodes, records("edge", {"@id": "id", "s": "source", "t": "target", "i": "interaction"})


def _id(name: str, value: object) -> str:
    if value in (None, ""):
        raise InputError(
            f"{name}: a node's \"id\" or a link's end is blank. Fill it in, or remove it."
        )
    return str(value)
