"""A table as a graph, whichever it holds: edges, adjacency lists or a matrix."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.ids import distinct_ids, number_nodes
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph, matrix_graph
from nodesure.reading.tables.cells import NUMBERS, as_text
from nodesure.reading.tables.edges import edge_table_graph
from nodesure.reading.tables.header import settle_header, without_total
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import WEIGHT, count_names, named_like, named_pairs
from nodesure.wording import listed, quoted


def table_graph(table: Table, options: ReadOptions, log: Log) -> RawGraph:
    layout = options.layout or ("edges" if options.source or options.target else None)
    if layout == "adjlist" or (layout is None and _is_adjacency_list(table, options.header)):
        return _adjacency_list(table, options.header, log)
    named = (options.source, options.target, options.weight, options.time, options.edge_type)
    table = settle_header(table, log, forced=options.header, named=named, of_edges=True)
    table = without_total(table, log)
    if not table.n_rows:
        raise InputError(f"{table.name} has a header but no edges. Check the export.")
    if layout != "edges" and (graph := _matrix(table, options, log)):
        log.note(f"Read {table.name} as an adjacency matrix.")
        return graph
    return edge_table_graph(table, options, log)


def _is_adjacency_list(table: Table, has_header: bool | None) -> bool:
    """Each node begins one line, and the lines differ in length or list both directions."""
    if not table.from_text or min(len(table.columns), table.n_rows) < 3:
        return False
    if count_names(table.row(0)) or not table.row(0)[0] or not table.is_distinct(0):
        return False
    rows, cells = _filled_cells(table)
    lengths = np.bincount(rows)
    own_rows = pc.index_in(cells, value_set=cells[: table.n_rows]).fill_null(-1).to_numpy()
    if (own_rows >= 0).all():
        links = sp.csr_array((np.ones(len(rows)), (rows, own_rows)), (table.n_rows,) * 2)
        is_mutual = table.n_rows > 3 and (links != links.T).nnz == 0 and links.max() == 1
        return bool(np.ptp(lengths) > 1 or is_mutual)
    # A table with optional columns is uneven too, but it has gaps, amounts or names on top.
    is_varied = np.ptp(lengths) > 1 and np.bincount(lengths).max() < 0.6 * table.n_rows
    gapless = np.concatenate([np.flatnonzero(lengths > at) for at in range(lengths.max())])
    if not is_varied or not np.array_equal(rows, gapless):
        return False
    if pc.any(pc.match_substring_regex(cells, r"^\d*[.,]\d*[1-9]$")).as_py():
        return False
    if has_header is None:
        recurs = pc.any(pc.is_in(cells.filter(rows == 0), cells.filter(rows > 0))).as_py()
        has_header = lengths[0] == lengths.max() and not recurs
    if has_header and (table.columns[-1].null_count or (own_rows[rows > 0] >= 0).all()):
        raise InputError(
            f"{table.name} could be an edge list with optional columns, or a node and its "
            "neighbours on each line. Add --layout edges or --layout adjlist, and --header if the "
            "first line names the columns."
        )
    return not has_header


def _filled_cells(table: Table) -> tuple[np.ndarray, pa.Array]:
    """Each filled cell with its row, column after column."""
    columns = (pc.utf8_rtrim(table.text(at), ":,") for at in range(len(table.columns)))
    filled = [(np.flatnonzero(pc.binary_length(text)), text) for text in columns]
    cells = pa.concat_arrays([text.take(rows) for rows, text in filled])
    return np.concatenate([rows for rows, _ in filled]), cells


def _adjacency_list(table: Table, has_header: bool | None, log: Log) -> RawGraph:
    if table.header is None and (count_names(table.row(0)) if has_header is None else has_header):
        table = table.slice_rows(1)
    (rows, cells), n_lines = _filled_cells(table), table.n_rows
    if not np.array_equal(rows[:n_lines], np.arange(n_lines)):
        raise InputError(f"{table.name}: in an adjacency list, every line begins with a node.")
    cells = replace(table, columns=[pa.chunked_array([cells])], header=None)
    ids, (nodes,) = number_nodes(cells, [0], log)
    log.note(f"Read {table.name} as an adjacency list: on each line, a node and its neighbours.")
    return RawGraph(table.name, ids, nodes[rows[n_lines:]], nodes[n_lines:])


def _matrix(table: Table, options: ReadOptions, log: Log) -> RawGraph | None:
    """Labels that match, a square shape or an option propose a matrix, and numbers confirm it."""
    width, is_asked = len(table.columns), options.layout == "matrix"
    has_corner = width > 4 and table.is_counter(0) and table.kind(1) in NUMBERS
    is_incidence = options.bipartite and bool(table.header) and (is_asked or has_corner)
    is_bare = not table.header and (width < 5 or (is_asked and not table.is_distinct(0)))
    has_labels = is_incidence or (width == table.n_rows + 1 and not is_bare)
    cells = table.take_columns(range(has_labels, width))
    names = as_text(pa.array(table.heads, pa.string()), table.from_text).to_pylist()
    rows = columns = names[has_labels:] if table.header else None
    is_square = len(cells.columns) == table.n_rows
    if has_labels and (is_square or is_incidence):
        rows = table.text(0).to_pylist()
    if rows and columns and has_labels and not is_incidence and sorted(rows) == sorted(columns):
        places = {name: at for at, name in enumerate(columns)}
        cells = cells.take_columns([places[label] for label in rows])
        is_matrix = len(named_like("?", rows)) < len(rows) or _holds_links(cells)
    elif named_pairs(table.heads, numbered=False) and not is_asked:
        return None
    else:
        is_matrix = is_square and table.n_rows > 2 + has_labels and not _odd_labels(cells)
        is_matrix = is_incidence or (is_matrix and _holds_links(cells))
    if not (is_matrix or is_asked) or (table.header and not (is_square or is_incidence)):
        _refuse_uneven_matrix(table, is_asked)
        return None
    labels = None
    if rows:
        others = columns if is_incidence and columns else rows
        labels = distinct_ids(table.name, rows), distinct_ids(table.name, others)
    return matrix_graph(table.name, _values(cells), options, log, labels)


def _refuse_uneven_matrix(table: Table, is_asked: bool) -> None:
    """Nodes that label rows and columns, or cells that are only 0 or 1, are no edge list."""
    has_corner, fault = table.is_counter(0), "is not square"
    cells = range(has_corner, min(len(table.columns), 12))
    are_numbers = min(len(table.columns) - table.n_index, table.n_rows) > 2 and all(
        table.kind(at) in NUMBERS for at in cells
    )
    is_labelled = has_corner and len(cells) > 2 and table.kind(0) not in NUMBERS
    is_labelled &= not named_like(WEIGHT, table.heads[:12])
    is_binary = all(table.distinct(at) <= {"0", "1", "0.0", "1.0"} for at in cells[:2])
    if odd := _odd_labels(table):
        fault = f"its rows and columns differ in {listed(odd)}"
    elif not (is_asked or (are_numbers and (is_labelled or is_binary))):
        return
    raise InputError(
        f"{table.name} looks like a matrix, but {fault}. Give each node one row and one column, or "
        "add --layout matrix --bipartite if those are two kinds of node, --knn K if the rows are "
        "features, or --source and --target if they are edges."
    )


def _odd_labels(table: Table) -> list[str]:
    """Where most nodes label both a row and a column, those that do not."""
    labels, names = table.distinct(0), set(table.heads[1:])
    are_alike = len(labels) == table.n_rows and len(labels & names) > max(3, len(names) / 2)
    return sorted(labels ^ names) if are_alike else []


def _holds_links(cells: Table) -> bool:
    """Square cells that are too wide for an edge list, or binary, or empty on the diagonal."""
    first = map(cells.numbers, range(min(cells.n_rows, 6)))
    if any(len(numbers.unreadable) > cells.n_rows // 6 for numbers in first):
        return False
    matrix = _values(cells)
    return cells.n_rows > 4 or not matrix.diagonal().any() or bool((matrix.data == 1).all())


def _values(cells: Table) -> sp.csr_array:
    columns = []
    for at in range(len(cells.columns)):
        numbers = cells.numbers(at)
        for row in numbers.unreadable[:1].tolist():
            raise InputError(
                f"{cells.place(row)}: {quoted(cells.row(row)[at])} in {cells.title(at)} of this "
                "adjacency matrix is not a number. Correct it, or add --layout edges."
            )
        columns.append(sp.csc_array(np.where(np.isnan(numbers.values), 0, numbers.values)[:, None]))
    return sp.csr_array(sp.hstack(columns))
