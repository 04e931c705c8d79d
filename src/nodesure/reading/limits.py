"""Sizes past which an input is refused before memory is spent on it."""

from nodesure.errors import InputError

MOST_NODES = 200_000_000
MOST_COLUMNS = 10_000_000
MOST_UNLINKED_NODES = 2_000_000  # declared beyond 100 for each entry that a file really holds
MOST_UNPACKED_BYTES = 32 * 2**30
MOST_EXPANSION = 300  # unpacked bytes per packed byte; edge lists reach about 5
EXPANSION_CHECKED_FROM = 128 * 2**20


def check_declared_nodes(name: str, n_nodes: int, n_entries: int) -> None:
    if n_nodes > min(MOST_NODES, MOST_UNLINKED_NODES + 100 * n_entries):
        raise InputError(
            f"{name} declares {n_nodes:,} nodes for {n_entries:,} entries. The limit is "
            f"{MOST_UNLINKED_NODES:,} plus 100 per entry, and {MOST_NODES:,} in all. "
            "Correct the declared size, or give an edge list."
        )


def check_declared_columns(name: str, n_columns: int) -> None:
    if n_columns > MOST_COLUMNS:
        raise InputError(
            f"{name} declares {n_columns:,} feature columns; the limit is {MOST_COLUMNS:,}. "
            "Drop the unused ones."
        )


def most_unpacked(packed: int) -> int:
    return min(MOST_UNPACKED_BYTES, max(EXPANSION_CHECKED_FROM, MOST_EXPANSION * packed))


def check_unpacked(name: str, unpacked: int, packed: int, remedy: str = "uncompressed") -> None:
    if unpacked > most_unpacked(packed):
        raise InputError(
            f"{name} unpacks past the limit of {MOST_EXPANSION} times its size "
            f"({MOST_UNPACKED_BYTES // 2**30} GiB at most). If it is sound, save it {remedy}."
        )
