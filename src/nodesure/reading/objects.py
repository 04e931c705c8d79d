"""Other libraries' objects as graphs. None is imported here, and none is modified."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.reading.cells import USUAL_GRAPH
from nodesure.reading.formats.attributed import attributed_graph
from nodesure.reading.ids import distinct_ids, prefixed, row_numbers
from nodesure.reading.limits import check_declared_nodes
from nodesure.reading.options import TAG_OPTIONS, Log, ReadOptions, is_none
from nodesure.reading.raw import NodeRows, RawGraph, matrix_graph, node_matrix
from nodesure.reading.tables.edge_columns import with_edge_columns
from nodesure.reading.tables.edges import edge_table_graph
from nodesure.reading.tables.shapes import table_graph
from nodesure.reading.tables.table import Table, arrow_column, frame_table, row_number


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
        return (
            _heterogeneous
            if hasattr(source, "edge_types") and hasattr(source, "metadata")
            else _geometric
        )(name, source, options, log)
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
            f"{name} has no edge_index. Give it one, or add knn=K to link "
            "its nodes by their features."
        )
    ends = np.empty((2, 0), np.intp) if edge_index is None else as_array(edge_index)
    graph = _indexed(name, ends, data.num_nodes)
    own = () if data.x is None else (node_matrix(name, as_array(data.x), graph.ids),)
    graph = replace(graph, weights=_stored_weights(name, data, options, log), own=own)
    usual = ("edge_type", "edge_time", "time", options.edge_type, options.time)
    edges = _stored(name, data, usual, len(graph.sources))
    graph = with_edge_columns(graph, edges, (), replace(options, weight="none"), log)
    nodes = _stored(name, data, ("node_type", *options.tag_columns.values()), data.num_nodes)
    return replace(graph, attributes=nodes)


def _stored(name: str, data: Any, keys: Iterable[str | None], size: int) -> Table:
    """Those of the named tensors and lists that have `size` values."""
    found = {key: np.asarray(as_array(data[key])) for key in keys if key and key in data}
    found = {key: values for key, values in found.items() if values.shape == (size,)}
    return Table(name, [*map(arrow_column, found.values())], row_number, [*found])


def _stored_weights(name: str, store: Any, options: ReadOptions, log: Log) -> np.ndarray | None:
    usual = [key for key in ("edge_weight", "weight") if key in store]
    key = None if options.unweighted else options.weight or next(iter(usual), None)
    if key is None:
        if "edge_attr" in store and not options.unweighted:
            log.note("edge_attr is not used; weight='edge_attr' would take it as the weights.")
        return None
    if key not in store or as_array(store[key]).size != store.num_edges:
        raise InputError(f"{name} has no {key!r} with one number per edge. Choose another weight.")
    return np.ravel(as_array(store[key])).astype(float)


def _heterogeneous(name: str, data: Any, options: ReadOptions, log: Log) -> RawGraph:
    """Node 3 of type paper has the id `paper:3`."""
    sizes = {kind: data[kind].num_nodes or 0 for kind in data.node_types}
    check_declared_nodes(name, sum(sizes.values()), data.num_edges)
    starts = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
    ids = {kind: prefixed(row_numbers(size), f"{kind}:") for kind, size in sizes.items()}
    stores = {key: store for key, store in data.edge_items() if "edge_index" in store}
    has_weights = any(options.weight in store for store in stores.values() if options.weight)
    relations, seen = {}, set()
    for (source, verb, target), store in stores.items():
        ends = as_array(store.edge_index)
        if ((ends < 0) | (ends >= [[sizes.get(source, 0)], [sizes.get(target, 0)]])).any():
            raise InputError(f"{name}: an edge of {verb!r} has no node. Set each type's num_nodes.")
        rows, columns = ends + np.array([[starts[source]], [starts[target]]])
        if np.sort(columns << 32 | rows).tobytes() in seen:  # another relation, turned round
            continue
        seen.add(np.sort(rows << 32 | columns).tobytes())
        is_plain = has_weights and options.weight not in store
        weights = None if is_plain else _stored_weights(name, store, options, log)
        weights = np.ones(len(rows)) if weights is None else weights
        relations[f"{source}-{verb}-{target}"] = rows, columns, weights
    if not relations:
        raise InputError(f"{name} has no edge_index. Give it edges.")
    own = [
        node_matrix(name, as_array(x), ids[kind], (f"{kind} {at}" for at in range(x[0].numel())))
        for kind, x in data.collect("x", allow_empty=True).items()
    ]
    sources, targets, weights = map(np.concatenate, zip(*relations.values(), strict=True))
    types = np.array(list(sizes), dtype=object).repeat(list(sizes.values()))
    return RawGraph(
        name,
        pa.concat_arrays(list(ids.values())),
        sources,
        targets,
        weights,
        directed=types[sources] == types[targets],  # between types it would only tell the types
        own=tuple(own),
        relations={} if is_none(options.edge_type) else dict(relations),
        tags={"types": types},
        prefixes={kind: f"{kind}:" for kind in sizes},
    )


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
