"""What an edge table's other columns hold: weights, times, types and directions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from nodesure.errors import InputError
from nodesure.reading.ids import note_lookalikes
from nodesure.reading.options import Log, ReadOptions, is_column
from nodesure.reading.raw import OTHER, RawGraph
from nodesure.reading.tables import roles
from nodesure.reading.tables.cells import NUMBERS
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.times import activity
from nodesure.reading.tables.vocabulary import PLAIN_WEIGHT, is_named, named_like
from nodesure.wording import counted, listed, quoted


def with_edge_columns(
    raw: RawGraph, table: Table, ends: tuple[int, ...], options: ReadOptions, log: Log
) -> RawGraph:
    """`table` has a row per edge. One without `ends` holds attributes, which an edge may lack."""
    asked = {"--weight": options.weight, "--time": options.time, "--edge-type": options.edge_type}
    given = {key: table.column_for(key, name) for key, name in asked.items() if is_column(name)}
    for option in (option for option, at in given.items() if at in ends):
        raise InputError(f"{option} {quoted(asked[option])} holds node ids. Choose another.")
    log.matched |= given.keys()
    free = set(range(len(table.columns))) - {*ends, *given.values()}
    free -= set(table.choose(options.ignore, log))

    def take(role: roles.Role, among: set[int]) -> int | None:
        at = given.get(role.option) if asked.get(role.option) else role.find(table, among, log)
        free.discard(at)
        return at

    # Ends that stand apart have columns of their own beside them, such as codes.
    unnamed = free.intersection(named_like("?", table.heads)) if np.ptp(ends or 0) > 1 else set()
    codes = {at for at in unnamed if table.kind(at) in NUMBERS and not table.is_counter(at)}
    if (weight := take(roles.WEIGHT, free - codes if len(codes) > 1 else free)) is not None:
        raw = replace(raw, weights=_weights(table, weight, options, optional=not ends))
    if (at := take(roles.TIME, free)) is not None:
        raw = replace(raw, tags=raw.tags | {"activity": activity(raw, table, at)})
    if (at := take(roles.DIRECTION, free)) is not None:
        values, rows = table.classes(at)
        is_arc = values.str.lower().map(roles.DIRECTIONS).astype(float).fillna(bool(raw.directed))
        raw = replace(raw, directed=is_arc.to_numpy(dtype=bool)[rows])
    if (at := take(roles.EDGE_TYPE, free)) is not None:
        raw = _with_relations(raw, *table.classes(at), log)
    unused = [at for at in sorted(free)[:50] if not table.is_counter(at)]
    unused_names = [table.names[at] for at in unused if table.kind(at) in NUMBERS]
    if unused_names and weight is None and not options.weight:
        log.note(
            f"Unused, as they do not look like weights (see --weight): {listed(unused_names)}."
        )
    return raw


def _weights(table: Table, column: int, options: ReadOptions, optional: bool) -> np.ndarray:
    numbers, name = table.numbers(column), table.names[column]
    if numbers.doubt:
        raise InputError(
            f"{table.name}: in {table.title(column)}, {quoted(numbers.doubt)} could be a decimal "
            "or have a thousands mark. Write the weights without thousands marks, or with other "
            "than three decimals."
        )
    weights = numbers.values
    if optional:
        weights = np.where(table.columns[column].is_valid(), weights, 1)
    for row in np.flatnonzero(~np.isfinite(weights))[:1].tolist():
        cell = table.row(row)[column]
        fault = f"{quoted(cell)}, not a finite number" if cell else "blank"
        raise InputError(
            f"{table.place(row)}: the weight is {fault}. Correct it, or read the graph unweighted "
            "with --weight none."
        )
    # A name such as attachment_count may count the tie, or something else about it.
    is_sure = options.weight or is_named(table.heads[column], f"{PLAIN_WEIGHT} ?")
    if not is_sure and (n_zeros := int(np.count_nonzero(weights == 0))):
        raise InputError(
            f"{table.name}: {table.title(column)} is named like a weight, but is 0 on "
            f"{counted(n_zeros, 'edge')}. Add --ignore {quoted(name)} to keep every edge, or "
            f"--weight {quoted(name)} to weigh by it and drop those."
        )
    return weights


def _with_relations(raw: RawGraph, kinds: pd.Series, codes: np.ndarray, log: Log) -> RawGraph:
    kinds, most = kinds.fillna(OTHER), roles.MOST_RELATIONS
    sizes = pd.Series(np.bincount(codes), index=kinds).groupby(level=0).sum()
    if len(sizes) > most:
        log.note(f"All but the {most} commonest types of edge count as {quoted(OTHER)}.")
        kinds = kinds.where(kinds.isin(sizes.nlargest(most).index), OTHER)
    merged, names = pd.factorize(kinds)
    note_lookalikes(pa.array(list(names)), "types", log)
    groups = pd.Series(codes).groupby(merged[codes]).indices
    return replace(raw, relations={names[code]: raw.edges_at(at) for code, at in groups.items()})
