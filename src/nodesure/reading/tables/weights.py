"""Which column of an edge table holds the weights, and their values."""

import numpy as np

from nodesure.errors import InputError
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.tables.cells import (
    holds_numbers,
)
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import (
    is_placeholder,
    is_row_counter,
    named_like,
    only_mentions_weight,
    weight_rank,
)
from nodesure.wording import counted, listed, quoted


def read_weights(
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


def weight_column(
    table: Table, ends: tuple[int, ...], others: list[int], times: list[int], log: Log
) -> int | None:
    header = table.header or [""] * len(table.columns)
    ranks = {at: rank for at in others if (rank := weight_rank(header[at])) is not None}
    numeric = [at for at in others if holds_numbers(table.columns[at])]
    named = [at for at, rank in ranks.items() if _can_weigh(table, at, is_sure=rank == 0)]
    if named:
        best = min(named, key=ranks.__getitem__)
        if len(named) > 1 and header[best].lower() not in ("weight", "combined_score"):
            raise _ambiguous(table, named)
        return best
    for at in named_like("signs", header):
        if at in numeric and set(np.unique(np.sign(table.numbers(at).values))) == {-1, 1}:
            return at
    if table.header:
        numeric = [at for at in numeric if not is_row_counter(header[at]) or at > 1]
    numeric = [at for at in numeric if at not in times]
    unnamed = [at for at in numeric if is_placeholder(header[at])]
    if len(unnamed) > 1 and ends and abs(ends[0] - ends[1]) > 1:
        unnamed = []  # ends that stand apart have columns of their own beside them, such as codes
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
