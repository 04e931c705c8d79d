"""One way in for every kind of graph input."""

import io
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nodesure.arrays import Texts
from nodesure.errors import InputError
from nodesure.graph import Graph, Reading
from nodesure.preprocessing.columns.values import text_of
from nodesure.reading.assemble import assemble, without_columns
from nodesure.reading.cells import Cells
from nodesure.reading.datasets import dataset_arrays, is_dataset
from nodesure.reading.files import File, is_path, parsing
from nodesure.reading.formats import matrices
from nodesure.reading.formats.text_graphs import text_graph
from nodesure.reading.libraries import library_of
from nodesure.reading.linking import linked
from nodesure.reading.node_sources import node_rows, unlinked_points
from nodesure.reading.objects import object_graph
from nodesure.reading.options import TAG_OPTIONS, Log, ReadOptions, is_column
from nodesure.reading.raw import OTHER, NodeRows, RawGraph
from nodesure.reading.tables.keys import IdMismatchError
from nodesure.reading.tables.layouts import table_graph
from nodesure.reading.tables.nodes import node_columns
from nodesure.reading.tables.sources import EDGE_SHEETS, file_table
from nodesure.wording import counted, listed

Column = str | int


def read_graph(
    graph: Any,
    nodes: Any = None,
    *,
    source: Column | None = None,
    target: Column | None = None,
    weight: Column | None = None,
    id: Column | None = None,
    ignore: Column | Iterable[Column] = (),
    features: Column | Iterable[Column] = (),
    no_features: bool = False,
    label_column: Column | None = None,
    bipartite: bool = False,
    knn: int | None = None,
    header: bool | None = None,
    layout: str | None = None,
    repeats: str = "sum",
    directed: bool = False,
    undirected: bool = False,
    node_type: Column | None = None,
    edge_type: Column | None = None,
    time: Column | None = None,
    name: Column | None = None,
    batch: Column | None = None,
    skip_blank_ids: bool = False,
) -> Graph:
    """Read a file, a data set by name, or another library's object, which is left unchanged.

    The keywords are the command line's options. A column is a name, or a position counted from 1.
    For `weight`, `node_type`, `edge_type`, `time` and `name`, "none" declines an evident column.

    Parameters
    ----------
    graph : a path, a data set's name, a table or list of edges, a matrix, or a graph object.
    nodes : a table with an id column (a path or a DataFrame) or a matrix with a row per node;
        a list of those, joined by id; or a mapping from each type of node to its table.
    source, target, weight, edge_type, time : columns of the edges.
    id, label_column, node_type, name, batch : columns or attributes of the nodes.
    ignore, features, no_features : leave out these columns, use only these, or use none.
    bipartite : sources and targets are two types of node, even where their ids are equal.
    knn : `graph` is a table of features; link each row to so many nearest.
    header, layout : whether the first row is names; "edges", "adjlist" or "matrix".
    repeats : "sum" or "max" of the weights of an edge that is listed again.
    directed, undirected : keep or drop direction, whatever the input says.
    skip_blank_ids : leave out the rows that lack a node's id.

    Returns
    -------
    The graph. What reading changed is in its `reading`.

    Examples
    --------
    >>> graph = read_graph([("ann", "bo", 2), ("bo", "cy", -1)], directed=True)
    >>> graph.n_nodes, graph.n_edges, graph.against.nnz, graph.arcs.nnz
    (3, 2, 2, 2)
    """
    keywords = {key: value for key, value in locals().items() if key not in ("graph", "nodes")}
    options = ReadOptions.of(**keywords)
    if (
        isinstance(graph, Graph)
        and nodes is None
        and options == ReadOptions(no_features=no_features, repeats=repeats)
    ):
        return graph.without_features() if no_features else graph
    try:
        return _read(graph, nodes, options)
    except MemoryError as error:
        what = graph if is_path(graph) else "The graph"
        raise InputError(f"{what} does not fit in the memory that is free.") from error


def _read(source: Any, nodes: Any, options: ReadOptions) -> Graph:
    log = Log()
    raw, options = _raw_graph(source, nodes is not None, options, log)
    has_order = raw.numbered or library_of(source) is not None or isinstance(source, Cells)
    try:
        outer = node_rows(nodes, raw, has_order, options, log)
    except IdMismatchError:
        if raw.numbers is None:
            raise
        raw = replace(raw, ids=raw.numbers)
        outer = node_rows(nodes, raw, has_order, options, log)
        log.note("The node table uses the nodes' numbers, so those are their ids instead.")
    if raw.end_names and set(raw.end_names) <= {part.key for part in outer}:
        note = "Each end has a node table of its own, so they are two types of node."
        return _read(source, nodes, replace(options, bipartite=True)).with_notes(note)
    for option, column in (("--edge-type", options.edge_type), ("--time", options.time)):
        if is_column(column) and option not in log.matched:
            raise InputError(f"{option}: the edges of {raw.name} have no columns. Leave it out.")
    pa.default_memory_pool().release_unused()  # the tables' room, before the matrices are built
    graph = assemble(raw, _inner_rows(raw, outer, options, log), outer, options, log)
    graph = _apply_choices(graph, options, log)
    if options.knn:
        graph = linked(graph, graph, options.knn, raw.name)
        log.note(
            f"Linked each node to its {counted(options.knn, 'nearest neighbour')} by features."
        )
    if not graph.n_edges:
        raise InputError(
            f"{raw.name} has no edge between two different nodes. Check --source and --target, "
            "or add --knn K to link nodes by their features."
        )
    degrees = sum(np.diff(m.indptr) for m in (graph.adjacency, graph.against) if m is not None)
    n_isolated = int(np.count_nonzero(degrees == 0))
    log.count("isolated_nodes", n_isolated, f"Kept {counted(n_isolated, 'node')} without edges.")
    used = {*graph.columns, *options.tag_columns.values(), *log.type_columns}
    unused = [name for name in raw.attributes.names if name not in used] if raw.attributes else []
    if unused and not options.no_features:
        log.note(f"Node attributes are features only through --features: {listed(unused, 12)}.")
    graph = graph.without_features() if options.no_features else graph
    caller_rows = graph.caller_rows if has_order and not is_path(source) else None
    if isinstance(source, Graph) and source.caller_rows is not None:
        caller_rows = graph.rows_of(source.ids[source.caller_rows])
    notes = tuple(dict.fromkeys(log.notes))
    reading = Reading(log.without_folders(raw.name), log.counts, notes, tuple(unused))
    return replace(
        graph,
        reading=reading,
        caller_rows=caller_rows,
        genes=None if any(part.has_features for part in outer) else raw.genes,
    )


def _opened(source: Any, log: Log) -> Any:
    """A path or a data set's name as a File or an AnnData. An object stays as it is."""
    if not is_path(source):
        return source
    path = Path(source).expanduser()
    if isinstance(source, str) and not os.path.isfile(path) and is_dataset(source):  # noqa: PTH113
        return File(source, b"", "", "set", dataset_arrays(source))
    is_result = os.path.isfile(path / "graph.npz")  # noqa: PTH113
    file = matrices.loaded(path / "graph.npz" if is_result else source, log)
    return _annotated_file(file) if file.kind == "hdf5" else file


def _raw_graph(
    source: Any, has_table: bool, options: ReadOptions, log: Log
) -> tuple[RawGraph, ReadOptions]:
    """With the options that the source leaves in force."""
    source = _opened(source, log)
    if library_of(source) == "anndata":
        source = Cells.of(source, options)
    options = source.options(options) if isinstance(source, Cells) else options
    own = options.beside_node_table() if has_table else options
    is_graph = isinstance(source, Graph) or (isinstance(source, File) and source.kind == "set")
    if isinstance(source, Cells):
        raw = replace(object_graph(source.data, own, log), genes=source.genes)
    elif own.knn and library_of(source) in (None, "torch") and not is_graph:
        raw = unlinked_points(source, own, log)
    elif not isinstance(source, File):
        raw = object_graph(source, own, log)
    elif source.arrays is not None:
        raw = matrices.arrays_graph(source.name, source.arrays, own, log)
    elif source.kind == "text":
        raw = text_graph(source, own, log)
    else:
        raw = table_graph(file_table(source, log, EDGE_SHEETS), own, log)
    return raw, options


def _annotated_file(file: File) -> Any:
    try:
        import anndata
    except ImportError as error:
        raise InputError(f"To read {file.name} as AnnData, run: pip install anndata") from error
    with parsing(file.name, "AnnData"):
        return anndata.read_h5ad(io.BytesIO(file.data))


def _inner_rows(
    raw: RawGraph, outer: list[NodeRows], options: ReadOptions, log: Log
) -> list[NodeRows]:
    """The features that the graph's own source gives."""
    inner = list(raw.own)
    if all(any(part.has_features for part in parts) for parts in (inner, outer)):
        log.note(f"The node table's features replace those in {raw.name}.")
        inner = [NodeRows(part.ids, tags=part.tags) for part in inner]
    if raw.attributes is not None:
        asked = options if options.features else replace(options, no_features=True, knn=None)
        inner.append(node_columns(raw.attributes, raw.ids, asked, log))
    return inner


def _apply_choices(graph: Graph, options: ReadOptions, log: Log) -> Graph:
    """Tables have made these choices as they were read; matrices and saved graphs have not."""
    names = graph.columns
    log.offered += names

    def pending(wanted: Iterable[str]) -> set[str]:
        parts = [part for item in wanted if item not in log.matched for part in item.split(",")]
        return {names[at] for at in log.choose(names, [p for p in parts if p not in log.matched])}

    dropped = set()
    for key, column in options.tag_columns.items():
        for found in sorted(pending([column]))[:1]:
            graph = replace(graph, **{key: text_of(graph, found)})  # type: ignore[arg-type]
            dropped |= set() if key == "names" else {found}
        log.require_matched(f"--{TAG_OPTIONS[key].replace('_', '-')}", [column])
    dropped |= pending(options.ignore)
    wanted = () if options.features == ("all",) else options.features
    if chosen := pending(wanted):
        dropped |= set(names) - chosen - log.matched
    log.require_matched("--ignore", options.ignore)
    log.require_matched("--features", wanted)
    graph = replace(
        graph, types=_filled(graph.types, OTHER), batches=_filled(graph.batches, "unknown")
    )
    return without_columns(graph, dropped) if dropped else graph


def _filled(values: Texts | None, blank: str) -> Texts | None:
    return None if values is None else np.where(pd.isna(values), blank, values)
