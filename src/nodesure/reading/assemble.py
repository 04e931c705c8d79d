"""Edges and node rows joined by id into one Graph."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from nodesure.arrays import Matrix
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.preprocessing.columns.values import side_by_side, stored_by_values
from nodesure.reading.adjacency import clean_adjacency
from nodesure.reading.ids import canonical_order, extended, note_lookalikes
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import NodeRows, RawGraph
from nodesure.wording import counted, listed


def assemble(
    raw: RawGraph, inner: Sequence[NodeRows], outer: NodeRows | None, options: ReadOptions, log: Log
) -> Graph:
    """`inner` rows line up with raw's nodes; `outer` is a node table with ids of its own."""
    ids, n_own = raw.ids, len(raw.ids)
    parts = [(rows, np.arange(n_own)) for rows in inner]
    if outer is not None:
        ids, places = extended(ids, outer.ids)
        _report_join(raw, outer, np.where(places < n_own, places, -1), log)
        parts.append((outer, places))
    note_lookalikes(ids, "ids", log)
    order = canonical_order(ids)
    rows = np.empty_like(order)
    rows[order] = np.arange(len(order))
    graph = Graph(
        ids=ids.take(order).to_numpy(zero_copy_only=False, writable=True),
        adjacency=clean_adjacency(raw, rows[:n_own], len(ids), options.adds_repeats, log),
        caller_rows=rows[:n_own],
        knn=raw.knn,
    )
    for part, places in parts:
        source_rows = np.full(len(ids), -1)
        source_rows[rows[places]] = np.arange(len(places))
        graph = _with_rows(graph, part, source_rows)
    return graph


def refuse_shifted(name: str, wanted: pa.Array, places: np.ndarray, ids: pa.Array) -> None:
    """Row numbers counted from 0 on one side and from 1 on the other would join wrongly."""
    lost = wanted.filter(places < 0).to_pylist()
    if len(wanted) == len(ids) and lost in (["0"], [str(len(ids))]):
        first = int(lost == ["0"])
        raise InputError(
            f"{name}: the graph's nodes are row numbers counted from {first}, but the table counts "
            f"from {1 - first}. Renumber the table's ids."
        )


def _report_join(raw: RawGraph, outer: NodeRows, places: np.ndarray, log: Log) -> None:
    if raw.numbered:
        refuse_shifted(raw.name, outer.ids, places, raw.ids)
    has_row = np.zeros(len(raw.ids), dtype=bool)
    has_row[places[places >= 0]] = True
    for key, ids, where in (
        ("nodes_only_in_graph", raw.ids.filter(~has_row), "with no row in the node table"),
        ("nodes_only_in_table", outer.ids.filter(places < 0), "found only in the node table"),
    ):
        examples = listed(ids[:3].to_pylist()) + (", ..." if len(ids) > 3 else "")
        log.count(key, len(ids), f"Kept {counted(len(ids), 'node')} {where} ({examples}).")


def _with_rows(graph: Graph, part: NodeRows, source_rows: np.ndarray) -> Graph:
    """Add a part's columns. Node i has the part's row `source_rows[i]`, or none if that is -1."""
    absent = source_rows < 0
    if part.labels is not None:
        graph = replace(graph, labels=np.where(absent, np.array(None), part.labels[source_rows]))
    if not part.has_features:
        return graph
    rowless = absent if part.rowless is None else absent | part.rowless[source_rows]
    if graph.columns:
        rowless = rowless & (graph.rowless is not None and graph.rowless)
    graph = replace(graph, rowless=rowless if rowless.any() else None)
    if part.features is not None:
        added = Graph(
            graph.ids, graph.adjacency, take_rows(part.features, source_rows), part.feature_names
        )
        graph = _with_numbers(graph, added)
    if part.table is not None:
        columns = {} if graph.table is None else dict(graph.table.items())
        for name, column in part.table.items():
            values = column.to_numpy()[source_rows]
            values[absent] = None
            columns[name] = pd.Series(values, dtype=values.dtype)
        graph = replace(graph, table=pd.DataFrame(columns))
    return graph


def _with_numbers(graph: Graph, added: Graph) -> Graph:
    if graph.features is None or added.features is None:
        return replace(graph, features=added.features, feature_names=added.feature_names)
    graph = without_columns(graph, set(added.numeric_columns))
    parts = [each for each in (graph.features, added.features) if each is not None]
    names = (*graph.numeric_columns, *added.numeric_columns)
    return replace(graph, features=stored_by_values(side_by_side(parts)), feature_names=names)


def take_rows(matrix: Matrix, rows: np.ndarray) -> Matrix:
    if np.array_equal(rows, np.arange(matrix.shape[0])):
        return matrix
    blank = np.zeros((1, matrix.shape[1]), dtype=np.float32)  # what row -1 takes
    if isinstance(matrix, np.ndarray):
        return stored_by_values(np.vstack([matrix, blank])[rows])
    return stored_by_values(sp.vstack([matrix, sp.csr_array(blank)], format="csr")[rows])


def without_columns(graph: Graph, names: set[str]) -> Graph:
    numeric = graph.numeric_columns
    kept = [at for at, name in enumerate(numeric) if name not in names]
    if graph.features is not None and len(kept) < len(numeric):
        features = stored_by_values(graph.features[:, kept]) if kept else None
        graph = replace(
            graph, features=features, feature_names=tuple(numeric[at] for at in kept) or None
        )
    if graph.table is not None:
        table = graph.table[[name for name in graph.table if name not in names]]
        graph = replace(graph, table=table if table.shape[1] else None)
    return graph if graph.columns else graph.without_features()
