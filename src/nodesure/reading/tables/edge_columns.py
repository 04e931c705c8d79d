"""What an edge table's other columns hold: weights, times, types and directions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.reading.class_names import spelled_alike
from nodesure.reading.ids import note_lookalikes
from nodesure.reading.options import Log, ReadOptions, is_column
from nodesure.reading.raw import OTHER, RawGraph
from nodesure.reading.tables.cells import (
    read_text,
)
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.times import activity, holds_times
from nodesure.reading.tables.vocabulary import (
    is_time_name,
    named_like,
)
from nodesure.reading.tables.weights import read_weights, weight_column
from nodesure.wording import quoted

MOST_RELATIONS = 64  # each takes an index of all nodes
_DIRECTIONS = {"directed": True, "undirected": False, "mutual": False}  # Gephi's "Type"


def with_edge_columns(
    raw: RawGraph,
    table: Table,
    ends: tuple[int, ...],
    options: ReadOptions,
    log: Log,
    optional: bool = False,
) -> RawGraph:
    """`table` has a row per edge. Where the format makes weights `optional`, a missing one is 1."""
    asked = {"--weight": options.weight, "--time": options.time, "--edge-type": options.edge_type}
    given = {key: table.column_for(key, name) for key, name in asked.items() if is_column(name)}
    for option in (option for option, at in given.items() if at in ends):
        raise InputError(f"{option} {quoted(asked[option])} holds node ids. Choose another.")
    log.matched |= given.keys()
    taken = {*ends, *given.values(), *table.choose(options.ignore, log)}
    free = [at for at in range(len(table.columns)) if at not in taken]
    times = [at for at in free[:50] if holds_times(table, at)]
    weight = given.get("--weight")
    if options.weight is None:
        weight = weight_column(table, ends, free, times, log)
    if weight is not None:
        raw = replace(raw, weights=read_weights(table, weight, options, log, optional))
    times = sorted(set(times) - {weight}, key=lambda at: not is_time_name(table.names[at]))
    if (time := given.get("--time") if options.time else next(iter(times), None)) is not None:
        log.note(f"The edges' times come from {table.title(time)} (see --time).")
        raw = replace(raw, tags=raw.tags | {"activity": activity(raw, table, time)})
    kind = given.get("--edge-type")
    for at in (at for at in named_like("relations", table.header or ()) if at in free):
        values, codes = _coded(table, at)
        if values.dropna().str.lower().isin(_DIRECTIONS).all() and values.notna().any():
            is_arc = values.str.lower().map(_DIRECTIONS).astype(float).fillna(bool(raw.directed))
            raw = replace(raw, directed=is_arc.to_numpy(dtype=bool)[codes])
        elif (
            kind is None
            and not options.edge_type
            and 1 < len(values) <= min(MOST_RELATIONS, table.n_rows / 2)
        ):
            log.note(f"The edges' types come from {table.title(at)} (see --edge-type).")
            kind = at
    return raw if kind is None else _with_relations(raw, *_coded(table, kind), log)


def _coded(table: Table, column: int) -> tuple[pd.Series, np.ndarray]:
    """The column's distinct values, and each cell's place among them."""
    encoded = pc.dictionary_encode(table.columns[column], "encode").combine_chunks()
    values = read_text(pa.chunked_array([encoded.dictionary]), table.from_text)
    return pd.Series(spelled_alike(values), dtype=object), encoded.indices.to_numpy()


def _with_relations(raw: RawGraph, kinds: pd.Series, codes: np.ndarray, log: Log) -> RawGraph:
    kinds = kinds.fillna(OTHER)
    sizes = pd.Series(np.bincount(codes), index=kinds).groupby(level=0).sum()
    if len(sizes) > MOST_RELATIONS:
        log.note(f"All but the {MOST_RELATIONS} commonest types of edge count as {quoted(OTHER)}.")
        kinds = kinds.where(kinds.isin(sizes.nlargest(MOST_RELATIONS).index), OTHER)
    merged, names = pd.factorize(kinds)
    note_lookalikes(pa.array(list(names)), "types", log)
    groups = pd.Series(codes).groupby(merged[codes]).indices
    edges = {
        names[code]: (raw.sources[at], raw.targets[at], raw.weights_at(np.asarray(at)))
        for code, at in groups.items()
    }
    return replace(raw, relations=edges)
