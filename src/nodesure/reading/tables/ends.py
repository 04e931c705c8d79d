"""Which two columns of a table are an edge's ends."""

from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.reading.ids import NO_ID
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.tables.cells import as_text, holds_dates, holds_numbers, read_numbers
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import (
    id_rank,
    is_bound_name,
    is_placeholder,
    is_row_counter,
    is_time_name,
    named_ends,
    named_pairs,
    weight_rank,
)
from nodesure.wording import listed

SAMPLE_ROWS = 20_000
_CLOCK = r"^\s*\d\d?:\d\d"


def end_columns(table: Table, options: ReadOptions, log: Log) -> tuple[int, int]:
    source = None if options.source is None else table.column_for("--source", options.source)
    target = None if options.target is None else table.column_for("--target", options.target)
    if source is None or target is None:
        found = _usual_ends(table, options, log)
        if not {source, target} <= {None, *found}:
            raise InputError(f"{table.name}: give both --source and --target.")
        source, target = found[::-1] if source == found[1] or target == found[0] else found
    if source == target:
        raise InputError("--source and --target name the same column. Give two different ones.")
    return source, target


def _usual_ends(table: Table, options: ReadOptions, log: Log) -> tuple[int, int]:
    """The first pair that names propose and values confirm; else the values alone decide."""
    header = table.header or ()
    if options.layout != "edges" and not named_ends(header, numbered=False):
        _refuse_matrix(table)
    aside = table.choose((*options.ignore, options.weight, options.time, options.edge_type), log)
    pairs = [pair for pair in named_pairs(header) if set(pair).isdisjoint(aside)]
    for pair in pairs:
        if _could_be_ends(table, pair):
            if not _is_range(table, pair):
                return pair
            # An edge list with its lower id first is much like a range, so a rival must show.
            earlier = [at for at in _possible_ends(table, aside) if at < min(pair)]
            if len(earlier) < 2 and all(is_bound_name(header[at]) for at, _ in pairs):
                return pair
        aside += pair
    found = _ends_by_values(table, _possible_ends(table, aside))
    if pairs and not _distinct(table, found[0]) & _distinct(table, found[1]):
        raise _unclear_ends(table)
    return found


def _could_be_ends(table: Table, pair: tuple[int, int]) -> bool:
    """Dates could not, nor measurements. Ids with a point, as arXiv's, occur on both sides."""
    if len(table.columns) - table.n_index == 2 or not any(
        _holds_no_nodes(table, at) for at in pair
    ):
        return True
    are_numbers = all(holds_numbers(table.columns[at]) for at in pair)
    return are_numbers and bool(_distinct(table, pair[0]) & _distinct(table, pair[1]))


def _is_range(table: Table, pair: tuple[int, int]) -> bool:
    """Such as start and end, with times of day or with numbers that never go down."""
    if not is_bound_name(table.names[pair[0]]):
        return False
    starts, stops = (table.columns[at][:SAMPLE_ROWS] for at in pair)
    if not holds_numbers(starts) or pa.types.is_time(starts.type):
        times = as_text(starts.combine_chunks())
        return bool(pc.all(pc.match_substring_regex(times, _CLOCK)).as_py())
    low, high = (read_numbers(cells, table.separator).values for cells in (starts, stops))
    return bool((low <= high).any() and not (low > high).any())


def _refuse_matrix(table: Table) -> None:
    """Cells that are only 0 or 1, or numbers under three names beside row labels, are no ids."""
    has_corner = bool(table.header and is_row_counter(table.header[0]))
    cells = range(has_corner, min(len(table.columns), 12))
    if len(table.columns) - table.n_index < 3 or table.n_rows < 3:
        return
    if not all(holds_numbers(table.columns[at]) for at in cells):
        return
    is_labelled = has_corner and len(cells) > 2 and not holds_numbers(table.columns[0])
    is_labelled &= all(weight_rank(table.names[at]) is None for at in cells)
    if is_labelled or all(_distinct(table, at) <= {"0", "1", "0.0", "1.0"} for at in cells[:2]):
        raise InputError(
            f"{table.name} looks like a matrix that is not square. Add --layout matrix --bipartite "
            "if rows and columns are two kinds of node, --knn K if the rows are features, or "
            "--source and --target if they are edges."
        )


def _ends_by_values(table: Table, free: list[int]) -> tuple[int, int]:
    if len(free) < 2:
        raise InputError(
            f"{table.place(0)}: found no two columns of node ids in {listed(table.row(0))}. An "
            "edge list has a source and a target on each line, separated by a comma, semicolon, "
            "tab or space; --source and --target choose them. For a table of features, add --knn K."
        )
    first, second = free[:2]
    is_named = not all(map(is_placeholder, table.header or ()))
    if table.header is None and len(free) > 2 and _later_pair_fits_better(table):
        raise InputError(
            f"{table.name}: columns 2 and 3 share their values, so column 1 may count rows or tell "
            "the time. Give --source 2 --target 3, or --source 1 --target 2."
        )
    if len(free) == 2 or (
        not is_named and all(holds_numbers(table.columns[at]) for at in free[:2])
    ):
        return first, second
    values = {at: _distinct(table, at) for at in free[:12]}
    shared = {(a, b): len(values[a] & values[b]) for a, b in combinations(values, 2)}
    whole = {at for at in values if values[at].isdisjoint(NO_ID)}  # as ends must be
    best = max(shared, key=lambda pair: shared[pair] * (1 + whole.issuperset(pair)))
    if shared[best] and 2 * shared[first, second] >= shared[best]:
        return first, second
    are_strangers = shared[first, second] <= shared[best] / 20  # codes of two kinds may coincide
    if shared[best] and are_strangers and not holds_numbers(table.columns[best[1]]):
        if is_named or len(free) == 3 or table.separator != " ":
            return best
        raise InputError(
            f"{table.place(0)}: the names seem to hold spaces, which also separate the columns. "
            "Put quotes around them, or choose with --source and --target."
        )
    rest_are_numbers = all(holds_numbers(table.columns[at]) for at in free[2:])
    if not is_named or (rest_are_numbers and not holds_numbers(table.columns[second])):
        return first, second
    raise _unclear_ends(table)


def _unclear_ends(table: Table) -> InputError:
    return InputError(
        f"{table.name}: cannot tell which two of {listed(table.names, 12)} are an edge's ends. "
        "Choose with --source and --target. For a table of features, add --knn K."
    )


def _later_pair_fits_better(table: Table) -> bool:
    if not all(map(holds_numbers, table.columns[:3])):
        return False
    first, second, third = (_distinct(table, column) for column in range(3))
    early, late = (len(second & other) / len(second | other) for other in (first, third))
    return len(second) > 5 and late > max(0.4, 2 * early)


def _possible_ends(table: Table, aside: list[int]) -> list[int]:
    """The columns that are not row numbers, times, weights, fractions, arrows or set `aside`."""
    free = [at for at in range(len(table.columns)) if at not in aside]
    header = table.header or ()
    if header and len(free) > 2:
        free = [at for at in free if not is_row_counter(header[at])]
    if header:
        free = [at for at in free if not _measures_edges(table, at, is_spare=len(free) > 2)]
    if (
        header
        and len(free) > 2
        and id_rank(header[free[0]]) is not None
        and _is_key(table, free[0])
    ):
        free = free[1:] if _distinct(table, free[1]) & _distinct(table, free[2]) else []
    if len(table.columns) > 2:
        free = [at for at in free[:12] if not _holds_no_nodes(table, at)]
    return free


def _measures_edges(table: Table, column: int, is_spare: bool) -> bool:
    """Numbers named like a weight or a time. Of only two columns, just `weight` is no end."""
    name = table.names[column]
    rank = weight_rank(name)
    is_named = rank == 0 or (is_spare and (rank is not None or is_time_name(name)))
    return is_named and not _holds_words(table, column)


def _holds_words(table: Table, column: int) -> bool:
    """As ids may, but not numbers, clock times or blanks."""
    cells = as_text(table.columns[column][:200].combine_chunks())
    has_letters = pc.any(pc.match_substring_regex(cells, r"^\s*\pL")).as_py()
    return bool(has_letters) and not holds_numbers(table.columns[column])


def _distinct(table: Table, column: int) -> set[str]:
    cells = table.columns[column][:SAMPLE_ROWS].combine_chunks()
    return set(as_text(pc.unique(cells), table.from_text).to_pylist()) - {None, ""}


def _is_key(table: Table, column: int) -> bool:
    return len(_distinct(table, column)) == min(table.n_rows, SAMPLE_ROWS)


def _holds_no_nodes(table: Table, column: int) -> bool:
    cells = table.columns[column][:200]
    if {str(cell).strip() for cell in cells.to_pylist()} <= {"-", "--", "->", "<->", "=>"}:
        return True
    if holds_numbers(cells):
        return read_numbers(cells, table.separator).has_fractions
    return holds_dates(cells)
