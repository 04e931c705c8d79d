"""Graphs given as lists of nodes and edges that carry named attributes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nodesure.errors import InputError
from nodesure.reading.ids import distinct_ids
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph
from nodesure.reading.tables.edge_columns import with_edge_columns
from nodesure.reading.tables.table import records_table
from nodesure.wording import counted, listed, quoted

Attributes = Mapping[Any, Any]
Edge = tuple[Any, Any, Attributes]


def attributed_graph(
    name: str,
    nodes: Mapping[Any, Attributes],
    edges: Sequence[Edge],
    options: ReadOptions,
    log: Log,
    named_by: str | None = None,
    directed: bool | np.ndarray | None = None,
) -> RawGraph:
    """`named_by` is the attribute that holds the real ids, if the nodes' keys only number them."""
    undeclared: dict[Any, Attributes] = {
        end: {} for edge in edges for end in edge[:2] if end not in nodes
    }
    if undeclared:
        log.note(
            f"Kept {counted(len(undeclared), 'node')} that only the edges of {name} mention: "
            f"{listed(list(undeclared))}."
        )
    nodes = {**nodes, **undeclared}
    named_by = _id_attribute(name, nodes, named_by, options, log)
    ids = distinct_ids(name, [each[named_by] for each in nodes.values()] if named_by else nodes)
    row_of = {node: row for row, node in enumerate(nodes)}
    sources, targets = (np.array([row_of[edge[end]] for edge in edges], np.intp) for end in (0, 1))

    def locate(edge: int) -> str:
        return f"edge {quoted(ids[sources[edge]])} to {quoted(ids[targets[edge]])}"

    edge_table = records_table(name, [edge[2] for edge in edges], locate)
    attributes = records_table(name, list(nodes.values()))
    kept = [at for at, key in enumerate(attributes.header or ()) if key != named_by]
    raw = RawGraph(
        name,
        ids,
        sources,
        targets,
        attributes=attributes.take_columns(kept),
        numbers=distinct_ids(name, nodes) if named_by else None,
        directed=directed,
    )
    return with_edge_columns(raw, edge_table, (), options, log)


def _id_attribute(
    name: str, nodes: Mapping[Any, Attributes], usual: str | None, options: ReadOptions, log: Log
) -> str | None:
    held = {key for each in nodes.values() for key, value in each.items() if value is not None}
    is_chosen = options.id in held
    attribute = options.id if is_chosen or options.id == "id" else usual
    if attribute not in held:
        return None
    values = [each.get(attribute) for each in nodes.values()]
    if len({str(value) for value in values if value not in (None, "")}) == len(values):
        log.note(f"Nodes are named by their {quoted(attribute)}; --id id keeps their numbers.")
        return attribute
    if is_chosen:
        raise InputError(f"--id {quoted(attribute)}: in {name} it is not distinct on every node.")
    log.note(f"Not every node has a {quoted(attribute)} of its own, so nodes keep their numbers.")
    return None
