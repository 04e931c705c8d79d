"""A record's findings as attributes of a NetworkX graph, and as GraphML."""

import io
import re
from collections.abc import Iterable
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
from nodesure.wording import quoted

# Gephi and GML take `label` for a node's name, and users' graphs often have one.
RENAMED = {"label": "predicted_label"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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
    for key, facts in zip(keys, table.add_prefix(prefix).to_dict(orient="records"), strict=True):
        network.nodes[key].update({name: fact for name, fact in facts.items() if pd.notna(fact)})
    return network


def _network(graph: Graph) -> Any:
    """An edge of several types has them all in its `type`, joined by |."""
    if graph.arcs is None:
        signed = graph.adjacency if graph.against is None else graph.adjacency - graph.against
        network, edges = nx.Graph(), sp.triu(signed, format="coo")
    else:
        network, edges = nx.DiGraph(), graph.arcs.tocoo()
    network.add_nodes_from(graph.ids)
    sources, targets = graph.ids[edges.row], graph.ids[edges.col]
    network.add_weighted_edges_from(zip(sources, targets, edges.data.tolist(), strict=True))
    for kind, matrix in (graph.relations or {}).items():
        for at in np.flatnonzero(matrix[edges.row, edges.col]):
            facts = network.edges[sources[at], targets[at]]
            facts["type"] = f"{facts['type']}|{kind}" if "type" in facts else kind
    for key, values in {"name": graph.names, "type": graph.types, "batch": graph.batches}.items():
        if values is not None:
            nx.set_node_attributes(network, pd.Series(values, graph.ids).dropna().to_dict(), key)
    return network


def write_graphml(
    record: Record, path: str | Path, force: bool = False, inputs: Iterable[Path] = ()
) -> None:
    file = Path(path).expanduser()
    home = file.resolve().parent
    own = [home / name for name in RESULT_FILES] if is_result(home) else []
    check_not_inputs([file], [*inputs, *own])
    if file.exists() and not force:
        raise InputError(f"{path} already exists. Add --force to replace it.")
    texts = record.nodes.select_dtypes(exclude=["number", "bool"]).items()
    for values in (*(each.dropna().unique() for _, each in texts), record.graph.relations or ()):
        if text := next(filter(_NOT_XML.search, values), None):
            raise InputError(f"GraphML cannot hold the control character in {quoted(text)}.")
    content = io.BytesIO()
    nx.write_graphml(to_networkx(record), content, named_key_ids=True)
    try:
        replace_file(file, content.getbuffer())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
