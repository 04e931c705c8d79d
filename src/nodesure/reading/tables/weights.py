"""Which column of an edge table holds the weights, and their values."""

import numpy as np
import pyarrow as pa

from nodesure.errors import InputError
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.tables.cells import holds_numbers, read_numbers
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import (
    is_placeholder,
    is_row_counter,
    is_time_name,
    only_mentions_weight,
    weight_rank,
)
from nodesure.wording import counted, listed, quoted

_YEARS, _YYYYMMDD = (1900, 2100), (19_000_101, 21_001_231)
_UNIX_TIMES = (10**8, 10**19)  # from seconds to nanoseconds


def read_weights(
    table: Table, ends: tuple[int, ...], options: ReadOptions, log: Log, optional: bool = False
) -> np.ndarray | None:
    """The weights, or None. Where the format makes them `optional`, a missing one is 1."""
    ignored = table.choose(options.ignore, log)
    if options.unweighted:
        return None
    if options.weight is not None:
        column: int | None = table.column_for("--weight", options.weight)
        if column in ends:
            raise InputError(f"--weight {quoted(options.weight)} holds node ids. Choose another.")
    else:
        others = [at for at in range(len(table.columns)) if at not in (*ends, *ignored)]
        column = _weight_column(table, others, log)
    if column is None:
        return None
    numbers = read_numbers(table.columns[column], table.separator)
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


def _weight_column(table: Table, others: list[int], log: Log) -> int | None:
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
    times = {at for at in numeric if is_time_name(header[at]) or _holds_times(table, at)}
    unnamed = [at for at in numeric if at not in times and is_placeholder(header[at])]
    if len(unnamed) > 1:
        raise _ambiguous(table, unnamed)
    for at in [at for at in numeric if at not in unnamed][:3]:
        cause = "holds times" if at in times else "does not look like weights"
        log.note(f"The edges' {table.title(at)} {cause}, so it is unused (see --weight).")
    return unnamed[0] if unnamed else None


def _can_weigh(table: Table, column: int, is_sure: bool) -> bool:
    """A column called weight does if it holds anything; a score must be mostly numbers."""
    numbers = read_numbers(table.columns[column][:1000], table.separator)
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
    """Years, dates as digits, Unix times, or a clock that starts near zero and only rises."""
    cells = table.columns[column]
    sample = cells.take(pa.array(np.arange(0, len(cells), max(1, len(cells) // 2000))))
    values = read_numbers(sample, table.separator).values
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    low, high = values.min(), values.max()
    if _UNIX_TIMES[0] <= np.quantile(values, 0.1) <= _UNIX_TIMES[1]:
        return True
    if (values % 1).any():
        return False
    rises = np.mean(np.diff(values) >= 0) > 0.99 if len(values) > 20 else False
    is_clock = rises and high > 10_000 and len(np.unique(values)) > len(values) / 2
    return bool(is_clock or any(a <= low and high <= b for a, b in (_YEARS, _YYYYMMDD)))
