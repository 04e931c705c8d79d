"""The id column of a table with a row per node."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.io.ids import number_nodes, row_numbers
from nodesure.io.options import Log
from nodesure.io.tables import cells
from nodesure.io.tables.header import without_total
from nodesure.io.tables.table import Table
from nodesure.io.tables.vocabulary import id_rank, is_row_counter
from nodesure.io.wording import counted, listed, quoted


def keyed_rows(
    table: Table, node_ids: pa.Array | None, wanted: str | None, log: Log
) -> tuple[Table, pa.Array, int | None]:
    """The table with one row per id, those ids, and their column (None for row numbers)."""
    table = without_total(table, log, node_ids)
    if not table.n_rows:
        raise InputError(f"{table.name} has a header but no rows. Check the export.")
    _check_short_rows(table, log)
    column = _id_column(table, node_ids) if wanted is None else table.column_for("--id", wanted)
    if column is None:
        log.note(f"{table.name} has no id column, so nodes are numbered from 0 (see --id).")
        return table, row_numbers(table.n_rows), None
    log.note(f"Ids in {table.name} come from {table.title(column)}.")
    ids, (codes,) = number_nodes(table, [column], log)
    if len(ids) < table.n_rows:
        _, firsts = np.unique(codes, return_index=True)
        _refuse_conflicts(table, column, firsts[codes])
        log.note(f"Merged {counted(table.n_rows - len(ids), 'repeated row')} in {table.name}.")
        return table.take_rows(firsts), ids, column
    return table, ids.take(codes), column


def _check_short_rows(table: Table, log: Log) -> None:
    if not table.from_text or not table.columns[-1].null_count:
        return
    short = table.columns[-1].is_null().to_numpy()
    if table.header is None or table.separator == " ":
        row = int(np.argmax(short if short.mean() < 0.5 else ~short))
        raise InputError(
            f"{table.place(row)} does not have as many cells as the other lines. Fill in what is "
            "missing, and put quotes around text that holds the separator."
        )
    log.note(
        f"Found {counted(int(short.sum()), 'short row')}, whose last cells count as blank "
        f"(the first: {table.place(int(np.argmax(short)))})."
    )


def _refuse_conflicts(table: Table, id_column: int, first_of_row: np.ndarray) -> None:
    for at, column in enumerate(table.columns):
        if at == id_column or (table.header and is_row_counter(table.header[at])):
            continue
        text = cells.as_text(column.combine_chunks(), table.from_text).fill_null("")
        row = pc.index(pc.equal(text, text.take(first_of_row)), False).as_py()
        if row >= 0:
            raise InputError(
                f"{table.place(row)}: the id {quoted(table.row(row)[id_column])} is also on "
                f"{table.locate(int(first_of_row[row]))}, with another value in {table.title(at)}. "
                "Keep one row per node, or choose the id column with --id."
            )


def _id_column(table: Table, node_ids: pa.Array | None) -> int | None:
    """The column that holds the graph's ids; among several that do, the one named like an id."""
    header = table.header or [""] * len(table.columns)
    ranks = {at: rank for at, name in enumerate(header) if (rank := id_rank(name)) is not None}
    counters = [at for at, name in enumerate(table.header or ()) if is_row_counter(name)]
    leading = next((at for at in range(len(header)) if at not in counters), 0)
    spare = [*range(min(len(header), 30)), len(header) - 1]
    by_name = sorted(ranks, key=ranks.__getitem__)
    candidates = list(dict.fromkeys([*by_name, leading, *counters, *spare]))
    spelled = {at: _distinct_text(table, at) for at in candidates}
    is_key = {at: len(spelled[at]) >= 0.9 * table.n_rows for at in candidates}
    if node_ids is None:
        keys = (at for at in candidates if len(spelled[at]) == table.n_rows)
        return next(
            (at for at in keys if at in (*ranks, *counters) or _holds_names(table, at, leading)),
            by_name[0] if by_name and ranks[by_name[0]] < 4 else None,
        )
    found = {
        at: pc.sum(pc.is_in(spelled[at], value_set=node_ids)).as_py() or 0 for at in candidates
    }
    # A measurement can equal ids by chance, so a column that nothing marks as the id must fit well.
    marked = {*by_name, *counters} | (
        {leading} if is_key[leading] or table.header is None else set()
    )
    fitting = [
        at
        for at in candidates
        if found[at] and (at in marked or (is_key[at] and found[at] >= 0.9 * len(spelled[at])))
    ]
    if by_name and ranks[by_name[0]] < 6:  # row numbers never overrule a column that is called id
        fitting = [at for at in fitting if not (at in counters and _counts_rows(table, at))]
        fitting = fitting if not found[by_name[0]] else [at for at in fitting if at in ranks]
    if not fitting:
        shown = spelled[candidates[0]][:3].to_pylist()
        raise InputError(
            f"{table.name}: no column holds the graph's ids. The graph has "
            f"{listed(node_ids[:3].to_pylist())}; {table.title(candidates[0])} has "
            f"{listed(shown)}. "
            "Add a column with the same ids, spelled the same way, or choose it with --id."
        )
    best = max(found[at] for at in fitting)
    return next(at for at in fitting if found[at] >= (0.5 if at in ranks else 0.9) * best)


def _distinct_text(table: Table, column: int) -> pa.Array:
    text = cells.as_text(table.columns[column].combine_chunks(), table.from_text)
    return cells.without_zero_fraction(pc.unique(text).drop_null())


def _counts_rows(table: Table, column: int) -> bool:
    text = _distinct_text(table, column)
    return any(text.equals(row_numbers(table.n_rows, first)) for first in (0, 1))


def _holds_names(table: Table, column: int, leading: int) -> bool:
    """A first column of distinct text or whole numbers."""
    numbers = cells.read_numbers(table.columns[column][:1000], table.separator)
    return (
        column == leading
        and not (numbers.values % 1 > 0).any()
        and (len(numbers.unreadable) > 0 or table.header is None or _counts_rows(table, column))
    )
