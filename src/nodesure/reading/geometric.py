"""PyTorch Geometric's Data and HeteroData as graphs."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from nodesure.errors import InputError
from nodesure.reading.ids import prefixed, row_numbers
from nodesure.reading.libraries import as_array
from nodesure.reading.limits import check_declared_nodes
from nodesure.reading.options import Log, ReadOptions, is_none
from nodesure.reading.raw import RawGraph, indexed_graph, node_matrix
from nodesure.reading.tables.edge_columns import with_edge_columns
from nodesure.reading.tables.table import Table, arrow_column, row_number


def geometric_graph(name: str, data: Any, options: ReadOptions, log: Log) -> RawGraph:
    if hasattr(type(data), "node_types"):
        return _heterogeneous(name, data, options, log)
    edge_index = getattr(data, "edge_index", None)
    if edge_index is None and not (options.knn and getattr(data, "x", None) is not None):
        raise InputError(
            f"{name} has no edge_index. Give it one, or add knn=K to link "
            "its nodes by their features."
        )
    ends = np.empty((2, 0), np.intp) if edge_index is None else as_array(edge_index)
    graph = indexed_graph(name, ends, data.num_nodes)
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
