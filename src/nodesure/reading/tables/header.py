"""Whether a text table's first row names its columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.reading.options import Log
from nodesure.reading.tables.cells import (
    holds_dates,
    holds_numbers,
    is_blank,
    is_number,
    read_numbers,
)
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import (
    header_score,
    is_sure_id,
    named_ends,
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
    top = [*first, first[0].lstrip("#%")]
    if forced is None and asked.intersection(top):
        forced = True
    may_be_comment = len(table.comment) == len(first) and asked.isdisjoint(top)
    if may_be_comment and (
        asked.intersection(table.comment) or (forced and _is_data_under_names(first, body))
    ):
        return _without_padding(replace(table, header=table.comment))
    if forced is None and of_edges and _may_be_numbered(first, body):
        if _is_knit(body):
            raise _header_or_edge(first, body)
        log.note(f"The first row of {body.name} may be names, but is read as an edge (--header).")
    if forced is None and _comment_names(table) and not header_score(first):
        forced = False
    if forced is None and of_edges and len(set(first)) == len(first) == body.n_rows > 5:
        forced = True  # the labels above a square matrix
    if forced is None:
        forced = _evidence(first, body, node_ids)
    if forced is None:
        forced = _is_edge_header(first, body, log) if of_edges else _differs_in_shape(first, body)
    if not forced:
        return _without_padding(replace(table, header=_comment_names(table)))
    width = sum(column[0].is_valid for column in table.columns)
    if width == len(first) - 1 and _has_row_names(first, body, of_edges):
        first = ["", *first[:-1]]
    else:
        _refuse_long_rows(body, width)
    first[0] = first[0].lstrip("#%").strip()
    return _without_repeats(_without_padding(replace(body, header=first)), log)


def _is_data_under_names(first: list[str], body: Table) -> bool:
    """For --header, which may mean the comment above. Prose in spaces is not taken for names."""
    if body.separator == " " and not _comment_names(body):
        return False
    evidence = _evidence(first, body, None)
    is_node = any(_recurs(cell, body.columns[:2]) for cell in first[:2])
    return evidence is False or (evidence is None and is_node)


def _may_be_numbered(first: list[str], body: Table) -> bool:
    """Whether a first row of 0 and 1 over numbers may be pandas' names: no other edge has them."""
    ends = body.columns[:2]
    is_numbered = first in (["0", "1"], ["0", "1", "2"]) and holds_numbers(ends[0])
    return is_numbered and not any(_recurs(cell, ends) for cell in first[:2])


def _is_knit(body: Table) -> bool:
    """With as many edges as nodes, a pair that stands alone is unlikely."""
    nodes = pa.chunked_array([chunk for column in body.columns[:2] for chunk in column.chunks])
    return bool(pc.count_distinct(nodes).as_py() <= body.n_rows)


def _header_or_edge(first: list[str], body: Table) -> InputError:
    return InputError(
        f"{body.place(-1)}: {listed(first[:2])} could be column names or an edge, since neither "
        "occurs again. Add --header or --no-header."
    )


def _has_row_names(first: list[str], body: Table, of_edges: bool) -> bool:
    """R writes no name above its row names, so every row is one cell longer than the header."""
    names = body.columns[0]
    if body.columns[-1].null_count or not _is_filled(body.columns[-1]):
        return False
    if pc.count_distinct(names).as_py() < len(names):
        return False
    if not of_edges:
        return not is_sure_id(first[0])
    rises = (np.diff(read_numbers(names, None).values) > 0).all()
    return bool(rises and body.separator != ",") or len(first) == body.n_rows + 1 > 4


def _comment_names(table: Table) -> list[str] | None:
    """A header written as a comment, as SNAP, STRING and NumPy do."""
    names = list(table.comment)
    if len(names) != len(table.columns):
        names = " ".join(names).replace(",", " ").split()
    is_header = header_score(names) > 1 or (header_score(names[:1]) and table.separator != " ")
    return names if len(names) == len(table.columns) and is_header else None


def _evidence(first: list[str], body: Table, node_ids: pa.Array | None) -> bool | None:
    if names_both_ends(first) or _counts_up(first, body) or _has_empty_corner(first, body):
        return True
    pairs = list(zip(first, body.columns, strict=True))[:50]
    unlike = [
        at
        for at, (cell, column) in enumerate(pairs)
        if not (is_blank(cell) or is_number(cell) or holds_dates(pa.chunked_array([[cell]])))
        and (holds_numbers(column) or holds_dates(column))
        and not _recurs(cell, body.columns[:2] if at < 2 else [column])
    ]
    if node_ids is not None and _recurs(first[0], [node_ids]) and not unlike:
        return first[0].lower() == "id" and not _recurs(first[-1], body.columns[-1:])
    narrow = body.take_columns(range(min(len(first), 20)))
    if header_score(first, [narrow.row(row) for row in range(min(body.n_rows, 100))]):
        return True
    if any(map(is_number, first[:2] if node_ids is None else first[:1])):
        return len(unlike) > 1
    if unlike:
        return True
    if node_ids is None:
        return None
    is_like_data = any(is_number(cell) or _recurs(cell, [column]) for cell, column in pairs)
    return not is_like_data and (len(first) > 1 or _differs_in_shape(first, body))


def _has_empty_corner(first: list[str], body: Table) -> bool:
    """Names, but none above the row labels. A row of data that lacks its id looks much the same."""
    if first[0] or len(first) < 2 or not all(first[1:3]):
        return False
    if not any(map(is_number, first[1:])):
        return not _recurs(first[1], body.columns[:2])
    is_matrix = len(first) == body.n_rows + 1 and all(
        _recurs(c, body.columns[:1]) for c in first[1:5]
    )
    return is_matrix or len(first) > 4 or first[1:] == ["0", "1", "2"][: len(first) - 1]


def _counts_up(first: list[str], body: Table) -> bool:
    """The names 0, 1, 2 that pandas gives to unnamed columns."""
    if first != [str(at) for at in range(len(first))] or len(first) < 2:
        return False
    return len(first) > 3 or (body.n_rows > 0 and not holds_numbers(body.columns[0]))


def _recurs(cell: str, columns: Sequence[pa.ChunkedArray]) -> bool:
    return any(pc.index(column, cell).as_py() >= 0 for column in columns)


def _shape(cell: str) -> str:
    """`P04637` as `A9`, `Ann Lee` as `Aa Aa`."""
    kinds = (
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in cell
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def _differs_in_shape(first: list[str], body: Table) -> bool:
    if is_number(first[0]):
        return False
    shapes = {_shape((cell or "").strip()) for cell in body.columns[0][:500].to_pylist()}
    return _shape(first[0]) not in shapes


def _is_edge_header(first: list[str], body: Table, log: Log) -> bool:
    """Names over names: a header's words are nodes of no other edge."""
    ends, cells = body.columns[:2], first[:2]
    if any(_recurs(cell, ends) for cell in cells) or not body.n_rows:
        return False
    is_like_ids = not _differs_in_shape(first, body)
    sample = [words(cell or "") for cell in ends[0][:20].to_pylist()]
    shares_stem = any(each[:1] == words(first[0])[:1] for each in sample)
    if named_ends(first) and not shares_stem and (len(first[0]) > 1 or not is_like_ids):
        return True
    is_knit = body.n_rows >= 8 and _is_knit(body)
    if shares_stem or (is_like_ids and (not is_knit or any(map(str.isdigit, first[0])))):
        log.note(f"The first row of {body.name}, {listed(cells)}, is read as an edge (--header).")
        return False
    if not is_like_ids:
        log.note(f"The first row of {body.name}, {listed(cells)}, is read as names (--no-header).")
        return True
    raise _header_or_edge(first, body)


def _without_padding(table: Table) -> Table:
    """Without the empty, unnamed columns that spreadsheets leave."""
    header = table.header or [""] * len(table.columns)
    kept = [at for at, name in enumerate(header) if name or _is_filled(table.columns[at])]
    return table.take_columns(kept)


def _is_filled(column: pa.ChunkedArray) -> bool:
    if len(column) and (column[0].as_py() or "").strip():
        return True
    return bool(pc.any(pc.not_equal(pc.utf8_trim_whitespace(column), "")).as_py())


def _without_repeats(table: Table, log: Log) -> Table:
    """Files joined end to end repeat their header."""
    if not table.header or not table.n_rows or is_number(table.header[-1]):
        return table
    repeats = pc.equal(table.columns[0], table.header[0])
    if not pc.any(repeats).as_py():
        return table
    for name, column in zip(table.header, table.columns, strict=True):
        repeats = pc.and_(repeats, pc.equal(pc.utf8_trim_whitespace(column), name))
    keep = np.flatnonzero(~repeats.fill_null(False).to_numpy())
    if len(keep) < table.n_rows:
        log.note(f"Skipped {counted(table.n_rows - len(keep), 'repeated header')} in {table.name}.")
    return table.take_rows(keep)


def _refuse_long_rows(body: Table, width: int) -> None:
    for column in filter(_is_filled, body.columns[width:]):
        row = pc.index(pc.not_equal(pc.utf8_trim_whitespace(column), ""), True).as_py()
        raise InputError(
            f"{body.place(row)} has more cells than the header's {width}. Name every column, and "
            "put quotes around text or decimals that hold the separator."
        )


def without_total(table: Table, log: Log, node_ids: pa.Array | None = None) -> Table:
    """Without a last row of totals."""
    if not table.from_text or table.n_rows < 2:
        return table
    last, body = table.row(table.n_rows - 1), table.slice_rows(0, table.n_rows - 1)
    label = next(filter(None, last), "")
    others = body.columns[:2] if node_ids is None else [node_ids]
    if not _TOTAL.fullmatch(label) or _recurs(label, others):
        return table
    if not all(is_number(cell) or is_blank(cell) for cell in last if cell != label):
        return table
    log.note(f"Skipped the row of totals at the end of {table.name}.")
    return body
