"""Edges and node rows joined by id into one Graph."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.preprocessing.columns.values import stored_by_values
from nodesure.reading.adjacency import edge_matrices
from nodesure.reading.ids import canonical_order, extended, note_lookalikes
from nodesure.reading.joining import joined
from nodesure.reading.node_types import edges_confirm
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import OTHER, NodeRows, RawGraph
from nodesure.wording import counted, listed


def assemble(
    raw: RawGraph,
    inner: Sequence[NodeRows],
    outer: Sequence[NodeRows],
    options: ReadOptions,
    log: Log,
) -> Graph:
    """`inner` rows are the source's own; `outer` are node tables, which may add nodes."""
    ids, n_own = raw.ids, len(raw.ids)
    parts = [NodeRows(ids, tags=raw.tags), *inner]
    places = [np.arange(n_own) if part.ids is ids else extended(ids, part.ids)[1] for part in parts]
    for part in outer:
        ids, found = extended(ids, part.ids)
        places.append(found)
        if raw.numbered:
            refuse_shifted(raw.name, part.ids, np.where(found < n_own, found, -1), raw.ids)
    if outer:
        has_row = np.isin(np.arange(n_own), np.concatenate(places[len(parts) :]))
        for key, strays, where in (
            ("nodes_only_in_graph", ids[:n_own].filter(~has_row), "with no row in the node table"),
            ("nodes_only_in_table", ids[n_own:], "found only in the node table"),
        ):
            examples = listed(strays[:3].to_pylist()) + (", ..." if len(strays) > 3 else "")
            kept = counted(len(strays), "node")
            log.count(key, len(strays), f"Kept {kept} {where} ({examples}).")
    note_lookalikes(ids, "ids", log)
    order = canonical_order(ids)
    ids, rows = ids.take(order), np.empty_like(order)
    rows[order] = np.arange(len(order))
    nodes = joined([*parts, *outer], [rows[each] for each in places], ids, log)
    proposed = nodes.tags.pop("proposed_types", None)
    graph = Graph(
        ids=ids.to_numpy(zero_copy_only=False, writable=True),
        features=nodes.features,
        feature_names=nodes.feature_names,
        table=nodes.table,
        rowless=nodes.rowless,
        caller_rows=rows[:n_own],
        knn=raw.knn,
        **edge_matrices(raw, rows[:n_own], len(ids), options, log),
        **nodes.tags,
    )
    if graph.types is not None or proposed is None:
        return graph
    proposed = np.where(pd.isna(proposed), OTHER, proposed)
    if not edges_confirm(graph, proposed):
        return replace(graph, proposed_types=proposed)
    return without_columns(replace(graph, types=proposed), log.type_columns)


def refuse_shifted(name: str, wanted: pa.Array, places: np.ndarray, ids: pa.Array) -> None:
    """Row numbers counted from 0 on one side and from 1 on the other would join wrongly."""
    lost = wanted.filter(places < 0).to_pylist()
    if len(wanted) == len(ids) and lost in (["0"], [str(len(ids))]):
        first = int(lost == ["0"])
        raise InputError(
            f"{name}: the graph's nodes are row numbers counted from {first}, but the table counts "
            f"from {1 - first}. Renumber the table's ids."
        )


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
