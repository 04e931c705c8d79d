"""Which column is which: a name proposes a role, and the values confirm it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from nodesure.errors import InputError
from nodesure.reading.options import Log
from nodesure.reading.tables import vocabulary
from nodesure.reading.tables.cells import NUMBERS, read_text
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.times import holds_times
from nodesure.wording import listed

MOST_RELATIONS = 64  # each takes an index of all nodes
MOST_EVIDENT_TYPES = 20
DIRECTIONS = {"directed": True, "undirected": False, "mutual": False}  # Gephi's "Type"


@dataclass(frozen=True)
class Evidence:
    names: str  # as in `vocabulary`
    confirms: Callable[[Table, int], bool]
    must_be_alone: bool = False  # else the likeliest name wins


@dataclass(frozen=True)
class Role:
    what: str
    option: str
    evidence: Sequence[Evidence]  # the strongest first

    def candidates(self, table: Table, free: Collection[int]) -> list[int]:
        for each in self.evidence:
            proposed = [at for at in vocabulary.named_like(each.names, table.heads) if at in free]
            found = [at for at in proposed[:50] if each.confirms(table, at)]
            if found[1:] and each.must_be_alone:
                raise InputError(
                    f"{table.name}: any of {listed([table.names[at] for at in sorted(found)])} "
                    f"could be the {self.what}. Choose with {self.option} (a name, a position, or "
                    "none). If this is a table of features, add --knn K."
                )
            if found:
                return found
        return []

    def find(self, table: Table, free: Collection[int], log: Log) -> int | None:
        """The one of the `free` columns that evidently has this role."""
        at = next(iter(self.candidates(table, free)), None)
        if at is not None:
            log.note(f"The {self.what} come from {table.title(at)} (see {self.option}).")
        return at


def _is_filled(table: Table, at: int) -> bool:
    return table.kind(at) != "blank"


def _are_amounts(table: Table, at: int) -> bool:
    numbers = table.numbers(at, 1000)
    return numbers.n_known > 0.8 * len(numbers.values) * table.from_text


def _are_signs(table: Table, at: int) -> bool:
    return set(np.unique(np.sign(table.numbers(at).values))) == {-1, 1}


def _are_other_numbers(table: Table, at: int) -> bool:
    return table.kind(at) in NUMBERS and not (table.is_counter(at) or holds_times(table, at))


def _are_directions(table: Table, at: int) -> bool:
    values = {value.lower() for value in table.classes(at)[0].dropna()}
    return bool(values) and values <= DIRECTIONS.keys()


def _are_relations(table: Table, at: int) -> bool:
    return 1 < len(table.classes(at)[0]) <= min(MOST_RELATIONS, table.n_rows / 2)


def _are_types(table: Table, at: int) -> bool:
    return len(set(table.classes(at)[0])) <= min(MOST_EVIDENT_TYPES, max(2, table.n_rows / 2))


def _are_names(table: Table, at: int) -> bool:
    names = [name for name in read_text(table.columns[at], table.from_text) if name]
    return table.kind(at) not in NUMBERS and len(set(names)) > max(1, 0.7 * len(names))


WEIGHT = Role(
    "weights",
    "--weight",
    [
        Evidence("weight", _is_filled),
        Evidence("combinedscore", _are_amounts),
        Evidence(vocabulary.WEIGHT, _are_amounts, must_be_alone=True),
        Evidence(vocabulary.SIGN, _are_signs),
        Evidence("?", _are_other_numbers, must_be_alone=True),
    ],
)
TIME = Role(
    "edges' times", "--time", [Evidence(vocabulary.TIME, holds_times), Evidence("*", holds_times)]
)
DIRECTION = Role("directions", "--undirected", [Evidence(vocabulary.EDGE_TYPE, _are_directions)])
EDGE_TYPE = Role("edges' types", "--edge-type", [Evidence(vocabulary.EDGE_TYPE, _are_relations)])
NODE_TYPE = Role("nodes' types", "--node-type", [Evidence(vocabulary.NODE_TYPE, _are_types)])
NAME = Role("names", "--name", [Evidence(vocabulary.NAME, _are_names)])
