"""The id column of a table with a row per node."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.reading.ids import has_id, number_nodes, row_numbers, without_blank_ids
from nodesure.reading.options import Log
from nodesure.reading.tables import cells
from nodesure.reading.tables.header import without_total
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import CLASS, ID, SURE_ID, is_named, named_like
from nodesure.wording import counted, listed, quoted


class IdMismatchError(InputError):
    """A table names none of the graph's nodes."""


def keyed_rows(
    table: Table,
    node_ids: pa.Array | None,
    wanted: str | None,
    log: Log,
    skips_blanks: bool = False,
) -> tuple[Table, pa.Array, int | None]:
    """The table with one row per id, those ids, and their column (None for row numbers)."""
    table = without_total(table, log, node_ids)
    if not table.n_rows:
        raise InputError(f"{table.name} has a header but no rows. Check the export.")
    if table.header is None or table.separator == " ":
        table.require_even_rows()
    if table.from_text and (n_short := table.columns[-1].null_count):
        first = table.place(pc.index(table.columns[-1].is_null(), True).as_py())
        short = counted(n_short, "short row")
        log.note(f"Found {short}, whose last cells count as blank (the first: {first}).")
    column = _id_column(table, node_ids) if wanted is None else table.column_for("--id", wanted)
    if column is None:
        log.note(f"{table.name} has no id column, so nodes are numbered from 0 (see --id).")
        return table, row_numbers(table.n_rows), None
    log.note(f"Ids in {table.name} come from {table.title(column)}.")
    # A later column is a second key, such as a code that not every row has been given.
    if skips_blanks or (node_ids is not None and column > table.n_index + 1):
        table = without_blank_ids(table, [column], log)
    ids, (codes,) = number_nodes(table, [column], log)
    if node_ids is not None and wanted and not pc.any(pc.is_in(ids, value_set=node_ids)).as_py():
        raise _mismatch(table, column, node_ids)
    if len(ids) < table.n_rows:
        _, firsts = np.unique(codes, return_index=True)
        _refuse_conflicts(table, column, firsts[codes])
        log.note(f"Merged {counted(table.n_rows - len(ids), 'repeated row')} in {table.name}.")
        return table.take_rows(firsts), ids, column
    return table, ids.take(codes), column


def _refuse_conflicts(table: Table, id_column: int, first_of_row: np.ndarray) -> None:
    for at in range(len(table.columns)):
        if at == id_column or table.is_counter(at):
            continue
        text = table.text(at)
        row = pc.index(pc.equal(text, text.take(first_of_row)), False).as_py()
        if row >= 0:
            raise InputError(
                f"{table.place(row)}: the id {quoted(table.row(row)[id_column])} is also on "
                f"{table.locate(int(first_of_row[row]))}, with another value in {table.title(at)}. "
                "Keep one row per node, or choose the id column with --id."
            )


def _id_column(table: Table, node_ids: pa.Array | None) -> int | None:
    """Names propose it, then its place. Distinct values that are the graph's ids confirm it."""
    width, heads = len(table.columns), table.heads
    named = [at for at in named_like(ID, heads) if not is_named(heads[at], CLASS)]
    sure = [at for at in named if is_named(heads[at], SURE_ID)]
    counters = list(filter(table.is_counter, range(width)))
    leading = next((at for at in range(width) if at not in counters), 0)
    likely = [*named, leading, *counters]
    if node_ids is None:
        return next(iter(sure or [at for at in likely if _names_rows(table, at)]), None)
    others = (at for at in (*range(min(width, 30)), width - 1) if _may_hold(table, at, node_ids))
    found, fitting = {}, []
    for at in dict.fromkeys((*likely, *others)):
        values = _distinct_text(table, at)
        found[at] = pc.sum(pc.is_in(values, value_set=node_ids)).as_py() or 0
        # Words may be codes that not every row has. Numbers may equal some ids by chance.
        are_codes = table.kind(at) == "words" and 2 * found[at] > len(node_ids)
        is_key = len(values) >= 0.9 * (has_id(table, at).sum() if are_codes else table.n_rows)
        if is_key and (are_codes or found[at] >= (0.5 if at in likely else 0.9) * len(values)):
            fitting.append(at)
    if sure or {*named, leading}.difference(counters).intersection(fitting):
        fitting = [at for at in fitting if not (at in counters and _counts_rows(table, at))]
    best = max((found[at] for at in fitting), default=0)
    choices = [at for at in sure if found[at] > best / 2]
    choices += [at for at in fitting if found[at] >= 0.9 * best]
    choices += [at for at in likely if found[at] and not (sure and at in counters)]
    if not choices:
        raise _mismatch(table, likely[0], node_ids)
    return choices[0]


def _names_rows(table: Table, at: int) -> bool:
    """With no graph to match. Distinct numbers under another name may be measurements."""
    kind, is_proposed = table.kind(at), is_named(table.heads[at], ID) or table.is_counter(at)
    is_measured = kind == "fractions" or (kind == "whole" and bool(table.header))
    is_key = len(_distinct_text(table, at)) >= 0.9 * table.n_rows
    return is_key and (is_proposed or not is_measured or _counts_rows(table, at))


def _counts_rows(table: Table, at: int) -> bool:
    text = _distinct_text(table, at)
    return any(text.equals(row_numbers(table.n_rows, first)) for first in (0, 1))


def _may_hold(table: Table, column: int, node_ids: pa.Array) -> bool:
    """Measurements are many and slow to spell out, so their first rows must show an id."""
    if table.kind(column) != "fractions":
        return True
    return bool(pc.any(pc.is_in(node_ids, table.slice_rows(0, 100).text(column))).as_py())


def _mismatch(table: Table, column: int, node_ids: pa.Array) -> IdMismatchError:
    return IdMismatchError(
        f"{table.name}: found none of the graph's ids. The graph has "
        f"{listed(node_ids[:3].to_pylist())}; {table.title(column)} has "
        f"{listed(_distinct_text(table, column)[:3].to_pylist())}. Add a column with the same ids, "
        "spelled the same way, or choose it with --id."
    )


def _distinct_text(table: Table, column: int) -> pa.Array:
    text = cells.as_text(table.columns[column].combine_chunks(), table.from_text)
    return cells.without_zero_fraction(pc.unique(text).drop_null())
