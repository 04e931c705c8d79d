"""A table as a graph, whichever it holds: edges, adjacency lists or an adjacency matrix."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.ids import distinct_ids, number_nodes
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph, matrix_graph
from nodesure.reading.tables.cells import as_text, holds_numbers, read_numbers
from nodesure.reading.tables.edges import edge_table_graph
from nodesure.reading.tables.header import settle_header, without_total
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import (
    header_score,
    is_placeholder,
    is_row_counter,
    named_ends,
)
from nodesure.wording import listed, quoted


def table_graph(table: Table, options: ReadOptions, log: Log) -> RawGraph:
    layout = options.layout or ("edges" if options.source or options.target else None)
    if layout == "adjlist" or (layout is None and _is_adjacency_list(table, options.header)):
        return _adjacency_list(table, options.header, log)
    named = (options.source, options.target, options.weight, options.time, options.edge_type)
    table = settle_header(table, log, forced=options.header, named=named, of_edges=True)
    table = without_total(table, log)
    if layout != "edges" and (graph := _adjacency_matrix(table, options, log)):
        log.note(f"Read {table.name} as an adjacency matrix.")
        return graph
    if layout == "matrix":
        raise InputError(
            f"{table.name} has {table.n_rows:,} rows and {len(table.columns):,} columns, which "
            "is not a square matrix of numbers. Add --bipartite if they are two kinds of node."
        )
    return edge_table_graph(_without_size_line(table, log), options, log)


def _without_size_line(table: Table, log: Log) -> Table:
    """Without a first line of `nodes edges` or `rows columns entries`."""
    first, n_edges = table.row(0) if table.n_rows > 10 else [], table.n_rows - 1
    sizes = [cell for cell in first if cell]
    if table.header or len(sizes) not in (2, 3) or sizes[-1] != str(n_edges):
        return table
    body = table.slice_rows(1)
    largest = max(read_numbers(column, None).values.max() for column in body.columns[:2])
    if not (sizes[0].isdecimal() and 0 <= int(sizes[0]) - largest <= 1 < n_edges - largest):
        return table
    log.note(f"The first line of {table.name} gives its size, and is not read as an edge.")
    return body.take_columns([at for at, c in enumerate(body.columns) if c.null_count < len(c)])


def _is_adjacency_list(table: Table, has_header: bool | None) -> bool:
    """Each node begins one line, and the lines differ in length or list both directions."""
    if not table.from_text or len(table.columns) < 3 or header_score(table.row(0)):
        return False
    if not table.columns[0][0].as_py() or table.n_rows < 3:
        return False
    heads = table.columns[0]
    if any(pc.count_distinct(each).as_py() < len(each) for each in (heads[:1000], heads)):
        return False
    rows, cells = _filled_cells(table)
    lengths = np.bincount(rows)
    own_rows = pc.index_in(cells, value_set=cells[: table.n_rows]).fill_null(-1).to_numpy()
    all_begin_lines = (own_rows >= 0).all()
    if np.ptp(lengths) > 1:
        has_fractions = pc.any(pc.match_substring_regex(cells, r"^\d*[.,]\d*[1-9]$")).as_py()
        is_varied = np.bincount(lengths).max() < 0.6 * table.n_rows
        if all_begin_lines or not is_varied or has_fractions:
            return bool(all_begin_lines)
        return _lists_neighbours(table, rows, cells, own_rows >= 0, has_header)
    if not all_begin_lines or table.n_rows < 4:
        return False
    links = sp.csr_array((np.ones(len(rows)), (rows, own_rows)))
    return bool((links != links.T).nnz == 0 and links.max() == 1)


def _lists_neighbours(
    table: Table,
    rows: np.ndarray,
    cells: pa.Array,
    begin_lines: np.ndarray,
    has_header: bool | None,
) -> bool:
    """Or whether uneven lines are a table with optional columns, which has gaps or names on top."""
    lengths = np.bincount(rows)
    if not np.array_equal(
        rows, np.concatenate([np.flatnonzero(lengths > at) for at in range(lengths.max())])
    ):
        return False
    if has_header is None:
        recurs = pc.any(pc.is_in(cells.filter(rows == 0), cells.filter(rows > 0))).as_py()
        has_header = lengths[0] == lengths.max() and not recurs
    if not has_header:
        return True
    if not table.columns[-1].null_count and not begin_lines[rows > 0].all():
        return False
    raise InputError(
        f"{table.name} could be an edge list with optional columns, or a node and its neighbours "
        "on each line. Add --layout edges or --layout adjlist, and --header if the first line "
        "names the columns."
    )


def _filled_cells(table: Table) -> tuple[np.ndarray, pa.Array]:
    """Each filled cell with its row, column after column."""
    rows, cells = [], []
    for column in table.columns:
        text = pc.utf8_rtrim(as_text(column.combine_chunks(), table.from_text), ":,")
        filled = pc.not_equal(text, "").fill_null(False)
        rows.append(np.flatnonzero(filled.to_numpy(zero_copy_only=False)))
        cells.append(text.filter(filled))
    return np.concatenate(rows), pa.concat_arrays(cells)


def _adjacency_list(table: Table, has_header: bool | None, log: Log) -> RawGraph:
    if table.header is None and (header_score(table.row(0)) if has_header is None else has_header):
        table = table.slice_rows(1)
    rows, cells = _filled_cells(table)
    if not np.array_equal(rows[: table.n_rows], np.arange(table.n_rows)):
        raise InputError(f"{table.name}: in an adjacency list, every line begins with a node.")
    ids, (nodes,) = number_nodes(
        replace(table, columns=[pa.chunked_array([cells])], header=None), [0], log
    )
    log.note(f"Read {table.name} as an adjacency list: on each line, a node and its neighbours.")
    n_lines = table.n_rows
    return RawGraph(table.name, ids, nodes[rows[n_lines:]], nodes[n_lines:])


def _adjacency_matrix(table: Table, options: ReadOptions, log: Log) -> RawGraph | None:
    header, width, is_asked = table.header, len(table.columns), options.layout == "matrix"
    if not table.n_rows:
        return None
    if header:  # spelled as the row labels are
        header = as_text(pa.array(header), table.from_text).to_pylist()
    cells = table.take_columns(range(1, width))  # if the first column labels the rows
    is_square = width == table.n_rows + 1
    if header and is_square and not options.bipartite:
        labels = table.text(0).to_pylist()
        if sorted(labels) == sorted(header[1:]):
            columns = {name: at for at, name in enumerate(header[1:])}
            cells = cells.take_columns([columns[label] for label in labels])
            if is_asked or not all(map(is_placeholder, labels)) or _is_matrix(cells):
                return _labelled(cells, labels, labels, options, log)
    if header and named_ends(header, numbered=False) and not is_asked:
        return None
    if header and options.bipartite:
        has_corner = width > 4 and is_row_counter(header[0])
        if is_asked or (has_corner and all(map(holds_numbers, cells.columns[:3]))):
            return _labelled(cells, table.text(0).to_pylist(), header[1:], options, log)
    if is_square and width > 4 and _is_matrix(cells):
        return _labelled(cells, table.text(0).to_pylist(), table.text(0).to_pylist(), options, log)
    if header and 4 < width > table.n_rows / 2:
        _refuse_uneven_matrix(table, header[1:])
    if header and width == table.n_rows > 2 and (is_asked or _is_matrix(table)):
        return _labelled(table, header, header, options, log)
    if not header and (is_asked or (width == table.n_rows > 2 and _is_matrix(table))):
        return _placed(table, matrix_graph(table.name, _values(table), options, log))
    return None


def _refuse_uneven_matrix(table: Table, names: Sequence[str]) -> None:
    labels = set(table.text(0).to_pylist())
    if len(labels) == table.n_rows and len(labels & set(names)) > max(3, len(names) / 2):
        raise InputError(
            f"{table.name} looks like an adjacency matrix, but its rows and columns differ in "
            f"{listed(sorted(labels ^ set(names)))}. Give each node one row and one column, or add "
            "--bipartite or --layout edges."
        )


def _is_matrix(cells: Table) -> bool:
    """Square cells that are too wide for an edge list, or binary, or empty on the diagonal."""
    first = (read_numbers(column, cells.separator) for column in cells.columns[:6])
    if any(len(numbers.unreadable) > cells.n_rows // 6 for numbers in first):
        return False
    matrix = _values(cells)
    return bool(cells.n_rows > 4 or not matrix.diagonal().any() or (matrix.data == 1).all())


def _values(cells: Table) -> sp.csc_array:
    rows, values = [], []
    for at, column in enumerate(cells.columns):
        numbers = read_numbers(column, cells.separator)
        if len(numbers.unreadable):
            row = int(numbers.unreadable[0])
            raise InputError(
                f"{cells.place(row)}: {quoted(cells.row(row)[at])} in {cells.title(at)} of this "
                "adjacency matrix is not a number. Correct it, or add --layout edges."
            )
        rows.append(np.flatnonzero((numbers.values != 0) & ~np.isnan(numbers.values)))
        values.append(numbers.values[rows[-1]])
    starts = np.cumsum([0, *map(len, rows)])
    shape = (cells.n_rows, len(cells.columns))
    return sp.csc_array((np.concatenate(values), np.concatenate(rows), starts), shape=shape)


def _labelled(
    cells: Table, rows: Sequence[str], columns: Sequence[str], options: ReadOptions, log: Log
) -> RawGraph:
    labels = distinct_ids(cells.name, rows), distinct_ids(cells.name, columns)
    return _placed(cells, matrix_graph(cells.name, _values(cells), options, log, labels))


def _placed(cells: Table, graph: RawGraph) -> RawGraph:
    return replace(graph, place=lambda edge: cells.place(int(graph.sources[edge])))
