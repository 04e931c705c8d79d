"""Other libraries' objects as graphs. None is imported here, and none is modified."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.reading.cells import USUAL_GRAPH
from nodesure.reading.formats.attributed import attributed_graph
from nodesure.reading.geometric import geometric_graph
from nodesure.reading.ids import distinct_ids
from nodesure.reading.libraries import as_array, library_of
from nodesure.reading.options import TAG_OPTIONS, Log, ReadOptions, is_none
from nodesure.reading.raw import NodeRows, RawGraph, indexed_graph, matrix_graph, node_matrix
from nodesure.reading.tables.edges import edge_table_graph
from nodesure.reading.tables.layouts import table_graph
from nodesure.reading.tables.table import Table, arrow_column, frame_table, row_number


def object_graph(source: Any, options: ReadOptions, log: Log) -> RawGraph:
    name, library = f"the {type(source).__name__}", library_of(source)
    if isinstance(source, Graph):
        return own_graph(source.reading.source or name, source, options, log)
    if isinstance(source, pd.DataFrame):
        return table_graph(frame_table(name, source), options, log)
    if library == "networkx":
        nodes, edges = dict(source.nodes(data=True)), list(source.edges(data=True))
        return attributed_graph(
            "the NetworkX graph", nodes, edges, options, log, directed=source.is_directed()
        )
    if library == "igraph":
        nodes = {vertex.index: vertex.attributes() for vertex in source.vs}
        edges = [(*edge.tuple, edge.attributes()) for edge in source.es]
        named_by = "_nx_name" if "_nx_name" in source.vs.attributes() else "name"
        return attributed_graph(
            "the igraph graph", nodes, edges, options, log, named_by, directed=source.is_directed()
        )
    if library == "torch_geometric":
        return geometric_graph(name, source, options, log)
    if library == "anndata":
        return _annotated(name, source, options, log)
    if isinstance(source, list | tuple) and source and all(map(_is_row, source)):
        columns = [arrow_column(column) for column in zip(*source, strict=False)]
        if len({len(row) for row in source}) == 1:
            return table_graph(Table(name, columns, row_number), options, log)
    if library == "torch" or sp.issparse(source) or isinstance(source, np.ndarray):
        return array_graph(name, as_array(source), options, log)
    raise InputError(
        f"Cannot read {name} as a graph. Give a path, a data set's name, a table or list of edges, "
        "a matrix, or a NetworkX, igraph, PyTorch Geometric or AnnData object."
    )


def _is_row(row: object) -> bool:
    return isinstance(row, list | tuple)


def own_graph(name: str, graph: Graph, options: ReadOptions, log: Log) -> RawGraph:
    ids = distinct_ids(name, graph.ids)
    signed = graph.adjacency if graph.against is None else graph.adjacency - graph.against
    matrix = signed if graph.arcs is None else graph.arcs
    raw = matrix_graph(name, matrix, replace(options, bipartite=False), log, (ids, ids))
    rows = NodeRows(ids)
    if graph.features is not None:
        rows = node_matrix(name, graph.features, ids, graph.feature_names)
    fields = {**TAG_OPTIONS, "activity": "time"}
    kept = [key for key, option in fields.items() if not is_none(getattr(options, option))]
    entries = {kind: matrix.tocoo() for kind, matrix in (graph.relations or {}).items()}
    return replace(
        raw,
        own=(replace(rows, table=graph.table, rowless=graph.rowless),),
        knn=graph.knn,
        genes=graph.genes,
        directed=True,
        tags={key: getattr(graph, key) for key in kept if getattr(graph, key) is not None},
        relations={
            kind: (each.row, each.col, None if options.unweighted else each.data)
            for kind, each in entries.items()
            if not is_none(options.edge_type)
        },
    )


def array_graph(
    name: str,
    array: Any,
    options: ReadOptions,
    log: Log,
    are_edges: bool = False,
    n_nodes: int | None = None,
) -> RawGraph:
    """A square array is an adjacency matrix; two rows, or two or three columns, are edges."""
    if sp.issparse(array) or array.ndim != 2 or options.layout == "matrix":
        return matrix_graph(name, array, options, log)
    is_narrow = array.shape[1] in (2, 3) or len(array) == 2
    if not (are_edges or options.layout == "edges" or (is_narrow and len(array) != array.shape[1])):
        return matrix_graph(name, array, options, log)
    columns = np.asarray(array if len(array) == 2 != array.shape[1] else array.T)
    if n_nodes is not None:
        return indexed_graph(name, columns, n_nodes)
    table = Table(name, [arrow_column(column) for column in columns], row_number)
    return edge_table_graph(table, options, log)


def _annotated(name: str, data: Any, options: ReadOptions, log: Log) -> RawGraph:
    """Cells are nodes. `Cells` has left one graph in obsp, or none if they are to be linked."""
    ids = distinct_ids(name, data.obs_names)
    adjacency = sp.coo_array((len(ids), len(ids))) if options.knn else data.obsp[USUAL_GRAPH]
    graph = matrix_graph(name, adjacency, options, log, (ids, ids))
    observations = frame_table(name, data.obs)
    graph = replace(
        graph,
        directed=False,
        attributes=observations.take_columns(range(1, len(observations.columns))),
    )
    if data.X is None:
        return graph
    return replace(graph, own=(node_matrix(name, data.X, ids, data.var_names),))
