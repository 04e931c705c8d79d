"""Other libraries' objects as graphs. None is imported here, and none is modified."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.reading.formats.attributed import attributed_graph
from nodesure.reading.ids import distinct_ids, row_numbers
from nodesure.reading.limits import check_declared_nodes
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import NodeRows, RawGraph, matrix_graph, node_matrix
from nodesure.reading.tables.edges import edge_table_graph
from nodesure.reading.tables.shapes import table_graph
from nodesure.reading.tables.table import Table, arrow_column, frame_table, row_number
from nodesure.wording import listed


def library_of(source: object) -> str | None:
    modules = {base.__module__.partition(".")[0] for base in type(source).__mro__}
    return next(iter(modules & {"networkx", "igraph", "torch_geometric", "anndata", "torch"}), None)


def as_array(values: Any) -> Any:
    """A tensor as a NumPy array or SciPy matrix; anything else as it is."""
    if library_of(values) != "torch":
        return values
    tensor = values.detach().cpu()
    tensor = tensor.double() if tensor.is_floating_point() else tensor
    if "sparse" not in str(tensor.layout):
        return tensor.numpy()
    entries = tensor.to_sparse_coo().coalesce()
    return sp.coo_array((entries.values().numpy(), entries.indices().numpy()), tuple(tensor.shape))


def object_graph(source: Any, options: ReadOptions, log: Log) -> RawGraph:
    name, library = f"the {type(source).__name__}", library_of(source)
    if isinstance(source, Graph):
        return own_graph(source.reading.source or name, source, options, log)
    if isinstance(source, pd.DataFrame):
        return table_graph(frame_table(name, source), options, log)
    if library == "networkx":
        nodes, edges = dict(source.nodes(data=True)), list(source.edges(data=True))
        return attributed_graph("the NetworkX graph", nodes, edges, options, log)
    if library == "igraph":
        nodes = {vertex.index: vertex.attributes() for vertex in source.vs}
        edges = [(*edge.tuple, edge.attributes()) for edge in source.es]
        named_by = "_nx_name" if "_nx_name" in source.vs.attributes() else "name"
        return attributed_graph("the igraph graph", nodes, edges, options, log, named_by)
    if library == "torch_geometric":
        return _geometric(name, source, options, log)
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
    raw = matrix_graph(name, graph.adjacency, replace(options, bipartite=False), log, (ids, ids))
    rows = NodeRows(ids)
    if graph.features is not None:
        rows = node_matrix(name, graph.features, ids, graph.feature_names)
    rows = replace(rows, table=graph.table, labels=graph.labels, rowless=graph.rowless)
    return replace(raw, own=rows, knn=graph.knn)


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
        return _indexed(name, columns, n_nodes)
    table = Table(name, [arrow_column(column) for column in columns], row_number)
    return edge_table_graph(table, options, log)


def _indexed(name: str, ends: np.ndarray, n_nodes: int) -> RawGraph:
    """Edges as row numbers, two rows of them."""
    check_declared_nodes(name, n_nodes, ends.size)
    if len(ends) != 2 or ends.dtype.kind not in "iu" or ((ends < 0) | (ends >= n_nodes)).any():
        raise InputError(f"{name}: the edges must be pairs of row numbers below {n_nodes:,}.")
    return RawGraph(name, row_numbers(n_nodes), ends[0], ends[1], is_matrix=True, numbered=True)


def _geometric(name: str, data: Any, options: ReadOptions, log: Log) -> RawGraph:
    edge_index = getattr(data, "edge_index", None)
    if edge_index is None and not (options.knn and getattr(data, "x", None) is not None):
        raise InputError(
            f"{name} has no edge_index. Give one homogeneous Data object, or add knn=K to link "
            "its nodes by their features."
        )
    ends = np.empty((2, 0), np.intp) if edge_index is None else as_array(edge_index)
    graph = _indexed(name, ends, data.num_nodes)
    usual = [key for key in ("edge_weight", "weight") if key in data]
    key = None if options.unweighted else options.weight or next(iter(usual), None)
    if key is not None:
        weights = np.ravel(as_array(data[key])) if key in data else ()
        if len(weights) != len(graph.sources):
            raise InputError(
                f"{name} has no {key!r} with one number per edge. Choose another weight."
            )
        graph = replace(graph, weights=np.asarray(weights, dtype=float))
    elif "edge_attr" in data and not options.unweighted:
        log.note("edge_attr is not used; weight='edge_attr' would take it as the weights.")
    if data.x is None:
        return graph
    return replace(graph, own=node_matrix(name, as_array(data.x), graph.ids))


def _annotated(name: str, data: Any, options: ReadOptions, log: Log) -> RawGraph:
    """Cells are nodes. `weight` may name the matrix in obsp."""
    ids = distinct_ids(name, data.obs_names)
    usual = [key for key in data.obsp if key.endswith("connectivities")]
    key = "connectivities" if "connectivities" in usual else next(iter(usual), None)
    key = options.weight if options.weight and not options.unweighted else key
    if key not in data.obsp and not options.knn:
        raise InputError(
            f"{name} has no neighbour graph in obsp ({listed(list(data.obsp)) or 'empty'}). "
            "Run scanpy.pp.neighbors, name the matrix with --weight, or add --knn K."
        )
    adjacency = sp.coo_array((len(ids), len(ids))) if options.knn else data.obsp[key]
    graph = matrix_graph(name, adjacency, options, log, (ids, ids))
    observations = frame_table(name, data.obs)
    graph = replace(
        graph, attributes=observations.take_columns(range(1, len(observations.columns)))
    )
    if data.X is None:
        return graph
    names = data.var_names.astype(str) if data.var_names.is_unique else None
    return replace(graph, own=node_matrix(name, data.X[:], ids, names))
