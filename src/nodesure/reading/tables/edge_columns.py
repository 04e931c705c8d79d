"""What an edge table's other columns hold: weights, times, types and directions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.reading.options import Log, ReadOptions, is_none
from nodesure.reading.raw import MOST_RELATIONS, OTHER, RawGraph
from nodesure.reading.tables.cells import (
    holds_dates,
    holds_numbers,
    read_dates,
    read_numbers,
    read_text,
)
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import (
    is_only_time_name,
    is_placeholder,
    is_row_counter,
    is_time_name,
    named_like,
    only_mentions_weight,
    weight_rank,
)
from nodesure.wording import counted, listed, quoted

_YEARS, _YYYYMMDD = (1900, 2100), (19_000_101, 21_001_231)
_UNIX_TIMES = (10**8, 10**19)  # from seconds to nanoseconds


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
    given = {
        o: table.column_for(o, name) for o, name in asked.items() if name and not is_none(name)
    }
    for option in (option for option, at in given.items() if at in ends):
        raise InputError(f"{option} {quoted(asked[option])} holds node ids. Choose another.")
    log.matched |= given.keys()
    taken = {*ends, *given.values(), *table.choose(options.ignore, log)}
    free = [at for at in range(len(table.columns)) if at not in taken]
    times = [at for at in free[:50] if _holds_times(table, at)]
    weight = given.get("--weight") if options.weight else _weight_column(table, free, times, log)
    if weight is not None:
        raw = replace(raw, weights=_weights(table, weight, options, log, optional))
    times = sorted(set(times) - {weight}, key=lambda at: not is_time_name(table.names[at]))
    if (time := given.get("--time") if options.time else next(iter(times), None)) is not None:
        log.note(f"The edges' times come from {table.title(time)} (see --time).")
        raw = replace(raw, tags=raw.tags | {"activity": _activity(raw, _seconds(table, time))})
    proposed = [at for at in named_like("relations", table.header or ()) if at in free]
    for at in [*([given["--edge-type"]] if "--edge-type" in given else []), *proposed]:
        encoded = pc.dictionary_encode(table.columns[at], "encode").combine_chunks()
        kinds = pd.Series(read_text(pa.chunked_array([encoded.dictionary]), table.from_text))
        codes, spelled = encoded.indices.to_numpy(), kinds.dropna().str.lower()
        if len(spelled) and spelled.isin(("directed", "undirected", "mutual")).all():  # Gephi's
            is_arc = np.asarray(kinds.str.lower() == "directed")[codes]
            raw = replace(
                raw, directed=np.where(kinds.isna().to_numpy()[codes], bool(raw.directed), is_arc)
            )
        elif at not in free or not (
            options.edge_type or raw.relations or len(kinds) > min(MOST_RELATIONS, table.n_rows / 2)
        ):
            raw = _with_relations(raw, kinds.fillna(OTHER), codes, log)
    return raw


def _with_relations(raw: RawGraph, kinds: pd.Series, codes: np.ndarray, log: Log) -> RawGraph:
    sizes = pd.Series(np.bincount(codes), index=kinds).groupby(level=0).sum()
    if len(sizes) > MOST_RELATIONS:
        log.note(f"All but the {MOST_RELATIONS} commonest types of edge count as {quoted(OTHER)}.")
        kinds = kinds.where(kinds.isin(sizes.nlargest(MOST_RELATIONS).index), OTHER)
    merged, names = pd.factorize(kinds)
    groups = pd.Series(codes).groupby(merged[codes]).indices
    edges = {
        names[code]: (raw.sources[at], raw.targets[at], raw.weights_at(np.asarray(at)))
        for code, at in groups.items()
    }
    return replace(raw, relations=edges)


def _activity(raw: RawGraph, seconds: np.ndarray) -> np.ndarray:
    first, last = np.full((2, len(raw.ids)), np.nan)
    for nodes in (raw.sources, raw.targets):
        np.fmin.at(first, nodes, seconds)
        np.fmax.at(last, nodes, seconds)
    return np.stack([first, last], axis=1)


def _seconds(table: Table, column: int) -> np.ndarray:
    """Since 1970, where the unit is evident. Other numbers, such as steps, stay as they are."""
    cells = table.columns[column]
    if holds_dates(cells):
        return np.asarray((read_dates(cells)[0] - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    values = read_numbers(cells, table.separator).values
    values = np.where(np.isfinite(values), values, np.nan)
    if np.isnan(values).all():
        raise InputError(
            f"--time: {table.title(column)} of {table.name} holds no dates or numbers."
        )
    low, high = np.nanmin(values), np.nanmax(values)
    if _YEARS[0] <= low <= high <= _YEARS[1]:
        return np.asarray((values - 1970) * 365.2425 * 86_400)
    if _YYYYMMDD[0] <= low <= high <= _YYYYMMDD[1]:
        days = pd.to_datetime(pd.Series(values), format="%Y%m%d", errors="coerce")
        return np.asarray((days - pd.Timestamp(0)).dt.total_seconds())
    return np.asarray(values / 1000 ** np.searchsorted([1e11, 1e14, 1e17], high))


def _weights(
    table: Table, column: int, options: ReadOptions, log: Log, optional: bool
) -> np.ndarray:
    numbers = table.numbers(column)
    if numbers.doubt:
        raise InputError(
            f"{table.name}: in {table.title(column)}, {quoted(numbers.doubt)} could be a decimal "
            "or have a thousands mark. Write the weights without thousands marks, or with other "
            "than three decimals."
        )
    lacking = np.isnan(numbers.values)
    if optional:
        lacking &= table.columns[column].is_valid().to_numpy()
    if lacking.any():
        row = int(np.argmax(lacking))
        cell = table.row(row)[column]
        fault = f"{quoted(cell)}, not a number" if cell else "blank"
        raise InputError(
            f"{table.place(row)}: the weight is {fault}. Correct it, or read the graph unweighted "
            "with --weight none."
        )
    name, n_zeros = table.names[column], int(np.count_nonzero(numbers.values == 0))
    if n_zeros and options.weight is None and only_mentions_weight(name):
        raise InputError(
            f"{table.name}: {table.title(column)} is named like a weight, but is 0 on "
            f"{counted(n_zeros, 'edge')}. Add --ignore {quoted(name)} to keep every edge, or "
            f"--weight {quoted(name)} to weigh by it and drop those."
        )
    log.note(f"Weights come from {table.title(column)}.")
    return np.where(np.isnan(numbers.values), 1, numbers.values) if optional else numbers.values


def _weight_column(table: Table, others: list[int], times: list[int], log: Log) -> int | None:
    header = table.header or [""] * len(table.columns)
    ranks = {at: rank for at in others if (rank := weight_rank(header[at])) is not None}
    numeric = [at for at in others if holds_numbers(table.columns[at])]
    named = [at for at, rank in ranks.items() if _can_weigh(table, at, is_sure=rank == 0)]
    if named:
        best = min(named, key=ranks.__getitem__)
        if len(named) > 1 and header[best].lower() not in ("weight", "combined_score"):
            raise _ambiguous(table, named)
        return best
    if table.header:
        numeric = [at for at in numeric if not is_row_counter(header[at]) or at > 1]
    numeric = [at for at in numeric if at not in times]
    unnamed = [at for at in numeric if is_placeholder(header[at])]
    if len(unnamed) > 1:
        values = {at: table.numbers(at).values for at in unnamed[:12]}
        unnamed = [at for at, v in values.items() if np.isfinite(v).all() and np.mean(v != 0) > 0.5]
    if len(unnamed) > 1:
        raise _ambiguous(table, unnamed)
    if unused := [table.names[at] for at in numeric if at not in unnamed]:
        log.note(f"Unused, as they do not look like weights (see --weight): {listed(unused)}.")
    return unnamed[0] if unnamed else None


def _can_weigh(table: Table, column: int, is_sure: bool) -> bool:
    """A column called weight does if it holds anything; a score must be mostly numbers."""
    numbers = table.numbers(column, 1000)
    if is_sure or not table.from_text:
        return numbers.n_known + is_sure * len(numbers.unreadable) > 0
    return numbers.n_known > 0.8 * len(numbers.values)


def _ambiguous(table: Table, columns: list[int]) -> InputError:
    return InputError(
        f"{table.name}: any of {listed([table.names[at] for at in columns])} could be the weight. "
        "Choose with --weight (a name, a position, or none). If this is a table of features, "
        "add --knn K."
    )


def _holds_times(table: Table, column: int) -> bool:
    """Dates; numbers under a name for a time; else years, Unix times or a clock that only rises."""
    cells, name = table.columns[column], table.header[column] if table.header else ""
    if holds_dates(cells):
        return True
    if not ((is_time_name(name) or is_placeholder(name)) and holds_numbers(cells)):
        return False
    if table.header and column < 2 and is_row_counter(name):
        return False
    sample = cells.take(pa.array(np.arange(0, len(cells), max(1, len(cells) // 2000))))
    values = read_numbers(sample, table.separator).values
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    low, high = values.min(), values.max()
    if is_only_time_name(name) or _UNIX_TIMES[0] <= np.quantile(values, 0.1) <= _UNIX_TIMES[1]:
        return True
    if (values % 1).any():
        return False
    rises = np.mean(np.diff(values) >= 0) > 0.99 if len(values) > 20 else False
    is_clock = rises and high > 10_000 and len(np.unique(values)) > len(values) / 2
    return bool(is_clock or any(a <= low and high <= b for a, b in (_YEARS, _YYYYMMDD)))
