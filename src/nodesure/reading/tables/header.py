"""Which rows of a text table are not data: its header, repeats of that, and a row of totals."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.reading.options import Log
from nodesure.reading.tables.cells import NUMBERS, is_number, kind_of
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import (
    SURE_ID,
    count_names,
    is_named,
    named_pairs,
    names_both_ends,
    words,
)
from nodesure.wording import counted, listed

_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt):?")


def settle_header(
    table: Table,
    log: Log,
    *,
    forced: bool | None = None,
    named: Sequence[str | None] = (),
    node_ids: pa.Array | None = None,
    of_edges: bool = False,
) -> Table:
    """The table with its header apart. `named` are columns that options ask for by name."""
    if not table.from_text:
        return table
    first, body = table.row(0), table.slice_rows(1)
    asked = {name for name in named if name and not is_number(name)}
    if asked.intersection([*first, first[0].lstrip("#%")]):
        forced = forced is not False
    elif comment := _comment_header(table, asked, bool(forced)):
        return _without_padding(replace(table, header=comment))
    if forced is None:
        forced = _is_header(first, body, node_ids, of_edges)
    if forced is None:
        forced = _is_edge_header(first, body, log) if of_edges else _differs_in_shape(first, body)
    if not forced:
        return _without_padding(table)
    width = sum(column[0].is_valid for column in table.columns)
    if width == len(first) - 1 and _has_row_names(first, body, of_edges):
        first, width = ["", *first[:-1]], width + 1
    for row in (row for at in range(width, len(first)) if (row := body.first_filled(at)) >= 0):
        raise InputError(
            f"{body.place(row)} has more cells than the header's {width}. Name every column, and "
            "put quotes around text or decimals that hold the separator."
        )
    first[0] = first[0].lstrip("#%").strip()
    return _without_repeats(_without_padding(replace(body, header=first)), log)


def _comment_header(table: Table, asked: set[str], is_forced: bool) -> list[str] | None:
    """A header written as a comment, as SNAP, STRING and NumPy do. Prose is not taken for one."""
    first, names = table.row(0), list(table.comment)
    if len(names) != len(first):
        names = " ".join(names).replace(",", " ").split()
    if len(names) != len(first):
        return None
    is_split = table.separator != " " and names == table.comment
    is_known = count_names(names) > 1 or (table.separator != " " and count_names(names[:1]))
    if is_forced:  # --header may mean the comment or the first row
        fits = (is_known or is_split) and _is_header(
            first, table.slice_rows(1), None, True
        ) is False
    else:
        fits = is_known and not count_names(first)
    return names if fits or asked.intersection(names) else None


def _is_header(
    first: list[str], body: Table, node_ids: pa.Array | None, of_edges: bool
) -> bool | None:
    """A cell is a name if it is well known or stands above numbers, and is not among the values."""
    if names_both_ends(first) or _labels_columns(first, body, of_edges):
        return True
    ends, cells = body.columns[:2], list(enumerate(first[:50]))
    n_unlike = sum(
        kind_of(cell) == "words"
        and body.kind(at) in (*NUMBERS, "dates")
        and not _recurs([cell], ends if at < 2 else [body.columns[at]])
        for at, cell in cells
    )
    if node_ids is not None and _recurs(first[:1], [node_ids]) and not n_unlike:
        return first[0].lower() == "id" and not _recurs(first[-1:], body.columns[-1:])
    narrow = body.take_columns(range(min(len(first), 20)))
    if count_names(first, [narrow.row(row) for row in range(min(body.n_rows, 100))]):
        return True
    has_number = any(map(is_number, first[: 2 if node_ids is None else 1]))
    if n_unlike > has_number:
        return True
    if node_ids is not None:
        is_like_data = any(is_number(c) or _recurs([c], [body.columns[at]]) for at, c in cells)
        return False if is_like_data else len(first) > 1 or None
    if has_number and not (of_edges and first in (["0", "1"], ["0", "1", "2"])):
        return False
    return False if of_edges and (not body.n_rows or _recurs(first[:2], ends)) else None


def _labels_columns(first: list[str], body: Table, of_edges: bool) -> bool:
    """Whether the row is pandas' 0, 1, 2, a square matrix's labels, or names beside a corner."""
    numbers = [str(at) for at in range(len(first))]
    is_over_words = first[:2] == ["0", "1"] and body.kind(0) == "words"
    if (first == numbers and first[3:]) or is_over_words:
        return True
    if of_edges and len(set(first)) == len(first) == body.n_rows > 5:
        return True
    if first[0] or len(first) < 2 or not all(first[1:3]):
        return False
    if not any(map(is_number, first[1:])):  # a row of data that lacks its id looks much the same
        return not _recurs(first[1:2], body.columns[:2])
    return len(first) > 4 or first[1:] == numbers[:-1] or set(first[1:]) == body.distinct(0)


def _is_edge_header(first: list[str], body: Table, log: Log) -> bool:
    """For a first row whose nodes, if they are nodes, have no other edge."""
    cells, is_numbering = listed(first[:2]), first[0] == "0"
    stems = [words(cell or "")[:1] for cell in body.columns[0][:20].to_pylist()]
    has_stem, is_unlike = words(first[0])[:1] in stems, _differs_in_shape(first, body)
    if not (has_stem or is_numbering) and named_pairs(first) and (first[0][1:] or is_unlike):
        return True
    if is_unlike and not has_stem:
        log.note(f"The first row of {body.name}, {cells}, is read as names (--no-header).")
        return True
    if is_numbering or not (has_stem or body.n_rows < 8 or any(map(str.isdigit, first[0]))):
        # With as many edges as nodes, a pair that stands alone is unlikely.
        nodes = pa.chunked_array([chunk for column in body.columns[:2] for chunk in column.chunks])
        if pc.count_distinct(nodes).as_py() <= body.n_rows:
            raise InputError(
                f"{body.place(-1)}: {cells} could be column names or an edge, since neither "
                "occurs again. Add --header or --no-header."
            )
    log.note(
        f"The first row of {body.name}, {cells}, may be names but is read as an edge (--header)."
    )
    return False


def _differs_in_shape(first: list[str], body: Table) -> bool:
    def shape(cell: str) -> str:
        """`P04637` as `A9`, `Ann Lee` as `Aa Aa`."""
        kinds = ("9" if c.isdigit() else "aA"[c.isupper()] if c.isalpha() else c for c in cell)
        return re.sub(r"(.)\1+", r"\1", "".join(kinds))

    shapes = {shape((cell or "").strip()) for cell in body.columns[0][:500].to_pylist()}
    return not is_number(first[0]) and shape(first[0]) not in shapes


def _recurs(cells: Sequence[str], columns: Sequence[pa.ChunkedArray]) -> bool:
    return any(pc.index(column, cell).as_py() >= 0 for column in columns for cell in cells)


def _has_row_names(first: list[str], body: Table, of_edges: bool) -> bool:
    """R writes no name above its row names, so every row is one cell longer than the header."""
    if body.columns[-1].null_count or body.first_filled(-1) < 0 or not body.is_distinct(0):
        return False
    if not of_edges:
        return not is_named(first[0], SURE_ID)
    return (body.separator != "," and body.rises(0)) or len(first) == body.n_rows + 1 > 4


def _without_padding(table: Table) -> Table:
    """Without the empty, unnamed columns that spreadsheets leave."""
    kept = [at for at, name in enumerate(table.heads) if name or table.first_filled(at) >= 0]
    return table.take_columns(kept)


def _without_repeats(table: Table, log: Log) -> Table:
    """Files joined end to end repeat their header."""
    heads = table.heads
    if not heads or is_number(heads[-1]) or not _recurs(heads[:1], table.columns[:1]):
        return table
    is_repeat = np.all([np.asarray(pc.equal(table.text(at), n)) for at, n in enumerate(heads)], 0)
    if is_repeat.any():
        log.note(f"Skipped {counted(int(is_repeat.sum()), 'repeated header')} in {table.name}.")
    return table.take_rows(np.flatnonzero(~is_repeat))


def without_total(table: Table, log: Log, node_ids: pa.Array | None = None) -> Table:
    """Without a last row of totals."""
    if not table.from_text or table.n_rows < 2:
        return table
    last, body = table.row(table.n_rows - 1), table.slice_rows(0, table.n_rows - 1)
    label = next(filter(None, last), "")
    others = body.columns[:2] if node_ids is None else [node_ids]
    if not _TOTAL.fullmatch(label) or _recurs([label], others):
        return table
    if not all(kind_of(cell) in (*NUMBERS, "blank") for cell in last if cell != label):
        return table
    log.note(f"Skipped the row of totals at the end of {table.name}.")
    return body
