"""A record's findings as attributes of a NetworkX graph, and as GraphML."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.record import Record
from nodesure.storage.atomic import RESULT_FILES, check_not_inputs, is_result, replace_file
from nodesure.storage.graphml import graphml

# Gephi and GML take `label` for a node's name, and users' graphs often have one.
RENAMED = {"label": "predicted_label"}


def to_networkx(record: Record, onto: Any = None, prefix: str = "") -> Any:
    """A copy of `onto`, or else the graph as it was read, with the columns of `nodes`."""
    if onto is None:
        network = _network(record.graph)
    elif isinstance(onto, nx.Graph):
        network = onto.copy()
    else:
        raise InputError(f"Give a NetworkX graph or nothing, not a {type(onto).__name__}.")
    rows = record.graph.rows_of(network)
    if (rows < 0).all():
        raise InputError("The NetworkX graph shares no node id with this result.")
    keys = [key for key, row in zip(network, rows, strict=True) if row >= 0]
    table = record.nodes.iloc[rows[rows >= 0]].drop(columns="id").rename(columns=RENAMED)
    for key, facts in zip(keys, _facts(table.add_prefix(prefix)), strict=True):
        network.nodes[key].update(facts)
    return network


def _network(graph: Graph) -> Any:
    network = nx.Graph() if graph.arcs is None else nx.DiGraph()
    nodes, edges = _given_facts(graph), _edge_table(graph)
    network.add_nodes_from(zip(graph.ids, _facts(nodes), strict=True))
    ends = edges.pop("source"), edges.pop("target")
    network.add_edges_from(zip(*ends, _facts(edges), strict=True))
    return network


def _facts(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Of each row, without its blanks."""
    names = list(table.columns)
    for _, *row in table.itertuples(name=None):
        yield {name: fact for name, fact in zip(names, row, strict=True) if pd.notna(fact)}


def _given_facts(graph: Graph) -> pd.DataFrame:
    facts = {"name": graph.names, "type": graph.types, "batch": graph.batches}
    return pd.DataFrame({k: v for k, v in facts.items() if v is not None}, range(graph.n_nodes))


def _edge_table(graph: Graph) -> pd.DataFrame:
    """An edge of several types has them all in its `type`, joined by |."""
    if graph.arcs is None:
        signed = graph.adjacency if graph.against is None else graph.adjacency - graph.against
        edges = sp.triu(signed, format="coo")
    else:
        edges = graph.arcs.tocoo()
    table = {"source": graph.ids[edges.row], "target": graph.ids[edges.col], "weight": edges.data}
    if graph.relations:
        kinds = table["type"] = np.full(edges.nnz, None, object)
        for kind, matrix in graph.relations.items():
            at = np.flatnonzero(matrix[edges.row, edges.col])
            kinds[at] = [kind if known is None else f"{known}|{kind}" for known in kinds[at]]
    return pd.DataFrame(table)


def write_graphml(
    record: Record, path: str | Path, force: bool = False, inputs: Iterable[Path] = ()
) -> None:
    file = Path(path).expanduser()
    home = file.resolve().parent
    own = [home / name for name in RESULT_FILES] if is_result(home) else []
    check_not_inputs([file], [*inputs, *own])
    if file.exists() and not force:
        raise InputError(f"{path} already exists. Add --force to replace it.")
    graph, findings = record.graph, record.nodes.rename(columns=RENAMED)
    nodes = findings.assign(**_given_facts(graph).drop(columns=findings.columns, errors="ignore"))
    try:
        replace_file(file, graphml(nodes, _edge_table(graph), graph.arcs is not None))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
