"""Which two columns of a table are an edge's ends."""

from itertools import combinations

from nodesure.errors import InputError
from nodesure.reading.ids import NO_ID
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.tables.cells import NUMBERS
from nodesure.reading.tables.table import SAMPLE_ROWS, Table
from nodesure.reading.tables.vocabulary import ID, TIME, WEIGHT, is_bound, is_named, named_pairs
from nodesure.wording import listed

Pair = tuple[int, int]
_ID_KINDS = ("words", "whole")


def end_columns(table: Table, options: ReadOptions, log: Log) -> Pair:
    source = None if options.source is None else table.column_for("--source", options.source)
    target = None if options.target is None else table.column_for("--target", options.target)
    if source is None or target is None:
        aside = (*options.ignore, options.weight, options.time, options.edge_type)
        found = _evident_ends(table, table.choose(aside, log))
        if not {source, target} <= {None, *found}:
            raise InputError(f"{table.name}: give both --source and --target.")
        source, target = found[::-1] if source == found[1] or target == found[0] else found
    if source == target:
        raise InputError("--source and --target name the same column. Give two different ones.")
    return source, target


def _evident_ends(table: Table, aside: list[int]) -> Pair:
    """The first pair that names propose and values confirm; else the values alone decide."""
    free = _possible_ends(table, aside)
    pairs = [pair for pair in named_pairs(table.heads) if set(pair).isdisjoint(aside)]
    for pair in pairs:
        # An edge list with its lower id first is much like a range, so a rival must show.
        has_rival = sum(at < min(pair) for at in free) > 1
        has_rival |= not all(is_bound(table.heads[at]) for at, _ in pairs)
        if _could_be_ends(table, pair) and not (has_rival and _is_range(table, pair)):
            return pair
        free = [at for at in free if at not in pair]
    if len(free) < 2:
        raise InputError(
            f"{table.place(0)}: found no two columns of node ids in {listed(table.row(0))}. An "
            "edge list has a source and a target on each line, separated by a comma, semicolon, "
            "tab or space; --source and --target choose them. For a table of features, add --knn K."
        )
    found = _ends_by_values(table, free)
    if found is None or (pairs and not _n_shared(table, *found)):
        raise InputError(
            f"{table.name}: cannot tell which two of {listed(table.names, 12)} are an edge's ends. "
            "Choose with --source and --target. For a table of features, add --knn K."
        )
    return found


def _possible_ends(table: Table, aside: list[int]) -> list[int]:
    """The columns that are not row numbers, weights, times, fractions, arrows or set `aside`."""
    free = [at for at in range(len(table.columns)) if at not in aside]
    free = [at for at in free[:20] if not (free[2:] and table.is_counter(at))]
    usual = f"{WEIGHT} {TIME}" if free[2:] else "weight"
    free = [at for at in free if not is_named(table.heads[at], usual) or table.kind(at) == "words"]
    if free[2:] and is_named(table.heads[free[0]], ID) and table.is_distinct(free[0]):
        free = free[1:] if _n_shared(table, free[1], free[2]) else []  # it names the rows
    return [at for at in free[:12] if len(table.columns) == 2 or table.kind(at) in _ID_KINDS]


def _ends_by_values(table: Table, free: list[int]) -> Pair | None:
    """The first two, unless another pair shares many more of its values, as ends do."""
    first, second = free[:2]
    has_names = not all(is_named(name, "?") for name in table.heads)
    are_numbers = [table.kind(at) in NUMBERS for at in free]
    if not has_names and all(are_numbers[:2]):
        if table.header is None and free[2:] and _later_pair_fits_better(table):
            raise InputError(
                f"{table.name}: columns 2 and 3 share their values, so column 1 may count rows or "
                "tell the time. Give --source 2 --target 3, or --source 1 --target 2."
            )
        return first, second
    shared = {pair: _n_shared(table, *pair) for pair in combinations(free, 2)}
    whole = {at for at in free if table.distinct(at).isdisjoint(NO_ID)}  # as ends must be
    best = max(shared, key=lambda pair: shared[pair] * (1 + whole.issuperset(pair)))
    if len(free) == 2 or 0 < shared[best] <= 2 * shared[first, second]:
        return first, second
    # Codes of two kinds may coincide now and then.
    if shared[best] > 20 * shared[first, second] and table.kind(best[1]) not in NUMBERS:
        if has_names or len(free) == 3 or table.separator != " ":
            return best
        raise InputError(
            f"{table.place(0)}: the names seem to hold spaces, which also separate the columns. "
            "Put quotes around them, or choose with --source and --target."
        )
    return (first, second) if not has_names or are_numbers[1] < all(are_numbers[2:]) else None


def _later_pair_fits_better(table: Table) -> bool:
    first, second, third = map(table.distinct, range(3))
    early, late = (len(second & other) / len(second | other) for other in (first, third))
    return len(second) > 5 and late > max(0.4, 2 * early)


def _could_be_ends(table: Table, pair: Pair) -> bool:
    """Dates could not, nor measurements. Ids such as arXiv's 0704.0001 occur on both sides."""
    kinds = set(map(table.kind, pair))
    if len(table.columns) - table.n_index == 2 or kinds.issubset(_ID_KINDS):
        return True
    return kinds.isdisjoint(("dates", "blank")) and _n_shared(table, *pair) > 0


def _is_range(table: Table, pair: Pair) -> bool:
    """Such as start and end, with times of day or with numbers that never go down."""
    low, high = (table.numbers(at, SAMPLE_ROWS).values for at in pair)
    never_falls = (low <= high).any() and not (low > high).any()
    return is_bound(table.heads[pair[0]]) and bool(never_falls or table.kind(pair[0]) == "clock")


def _n_shared(table: Table, one: int, other: int) -> int:
    return len(table.distinct(one) & table.distinct(other))
