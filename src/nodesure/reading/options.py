"""What the user asks of reading, and the log of what reading did."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from pathlib import PurePath
from typing import Any, Self, TypeGuard

from nodesure.errors import InputError
from nodesure.wording import listed, quoted

LAYOUTS = ("edges", "adjlist", "matrix")
REPEATS = ("sum", "max")
TAG_OPTIONS = {"labels": "label_column", "types": "node_type", "names": "name", "batches": "batch"}


@dataclass(frozen=True)
class ReadOptions:
    """A column is given by its name or by its position, counted from 1."""

    source: str | None = None
    target: str | None = None
    weight: str | None = None  # "none" reads the graph as unweighted
    id: str | None = None
    ignore: tuple[str, ...] = ()
    features: tuple[str, ...] = ()  # only these; "all" takes every named node attribute
    no_features: bool = False
    label_column: str | None = None
    bipartite: bool = False
    knn: int | None = None
    header: bool | None = None  # of the graph file; None decides from its values
    layout: str | None = None  # of a plain text graph; None decides from its shape
    repeats: str = "sum"  # what the weights of an edge that is listed again come to
    directed: bool = False
    undirected: bool = False
    node_type: str | None = None  # for this and the next three, "none" takes no evident column
    edge_type: str | None = None
    time: str | None = None
    name: str | None = None
    batch: str | None = None
    skip_blank_ids: bool = False

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """From `read_graph`'s keywords, where a position is a number and a list may be one name."""
        for each in fields(cls):
            given = keywords[each.name]
            if each.type == str | None and given is not None:
                keywords[each.name] = str(given)
            elif each.default == ():
                if getattr(given, "ndim", 1) > 1:
                    raise InputError(
                        f"`{each.name}` names columns. Pass a feature matrix as `nodes`."
                    )
                names = (
                    [given] if isinstance(given, str | Integral) else () if given is None else given
                )
                keywords[each.name] = tuple(map(str, names))
        return cls(**keywords)

    def __post_init__(self) -> None:
        if self.layout not in (None, *LAYOUTS):
            raise InputError(f"--layout is one of {listed(LAYOUTS)}, not {quoted(self.layout)}.")
        if self.repeats not in REPEATS:
            raise InputError(f"--repeats is one of {listed(REPEATS)}, not {quoted(self.repeats)}.")
        if self.knn is not None and self.knn < 1:
            raise InputError("--knn is the number of neighbours per node: give 1 or more.")
        of_edges = (self.source, self.target, self.weight, self.edge_type, self.time)
        if self.knn and (any(of_edges) or self.bipartite or self.directed):
            raise InputError(
                "--knn makes the edges from features, so it cannot be combined with --source, "
                "--target, --weight, --edge-type, --time, --bipartite or --directed."
            )
        if self.directed and self.undirected:
            raise InputError("--directed and --undirected contradict each other: give one.")
        if self.no_features and self.features:
            raise InputError("--features and --no-features contradict each other: give one.")

    def beside_node_table(self) -> Self:
        """For the graph file, when --id and positions in --ignore mean the node table's columns."""
        parts = (part for item in self.ignore for part in (item, *item.split(",")))
        by_name = tuple(part for part in parts if not any(map(is_position, part.split(","))))
        return replace(self, id=None, ignore=by_name)

    @property
    def tag_columns(self) -> dict[str, str]:
        """The node columns that options name, by the field of Graph that each fills."""
        given = {key: getattr(self, option) for key, option in TAG_OPTIONS.items()}
        return {key: column for key, column in given.items() if is_column(column)}

    @property
    def unweighted(self) -> bool:
        return is_none(self.weight)

    @property
    def adds_repeats(self) -> bool:
        return self.repeats == "sum" and not self.unweighted


@dataclass
class Log:
    notes: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    offered: list[str] = field(default_factory=list)  # the columns that options could have named
    matched: set[str] = field(default_factory=set)  # the option values that named one
    paths: set[str] = field(default_factory=set)  # of the files that notes may mention
    type_columns: set[str] = field(default_factory=set)  # features, unless they prove to be types

    def note(self, sentence: str) -> None:
        self.notes.append(self.without_folders(sentence))

    def without_folders(self, text: str) -> str:
        """Results are passed on, so they give a file's name and never where it was kept."""
        for path in sorted(self.paths, key=len, reverse=True):
            text = text.replace(path, PurePath(path).name)
        return text

    def count(self, name: str, count: int, sentence: str) -> None:
        self.counts[name] = int(count)
        if count:
            self.note(sentence)

    def choose(self, names: Sequence[str], wanted: Sequence[str], n_index: int = 0) -> list[int]:
        """The columns that `wanted` names. Each item may be several, joined by commas."""
        chosen = []
        for item in wanted:
            for part in [item] if item in names else item.split(","):
                column = find_column(names, part, n_index)
                if column is not None:
                    chosen.append(column)
                    self.matched.add(part)
        return chosen

    def require_matched(self, option: str, wanted: Sequence[str]) -> None:
        for item in wanted:
            for part in [] if item in self.matched else item.split(","):
                if part not in self.matched:
                    names = [name for name in dict.fromkeys(self.offered) if name]
                    remedy = f"Choose from {listed(names, 12)}."
                    raise InputError(
                        f"{option} {quoted(part)}: there is no such column. "
                        f"{remedy if names else 'Give a node table with --nodes.'}"
                    )


def find_column(names: Sequence[str], wanted: str, n_index: int = 0) -> int | None:
    """By exact name, else in any letter case, else by position: 1 is first and -1 is last.

    Positions pass over the first `n_index` columns, which are a DataFrame's index.
    """
    if wanted in names:
        return names.index(wanted)
    folded, wanted = [name.casefold() for name in names], wanted.strip().casefold()
    if wanted in folded:
        return folded.index(wanted)
    if is_position(wanted) and 0 < abs(int(wanted)) <= len(names) - n_index:
        return n_index + int(wanted) - 1 if int(wanted) > 0 else len(names) + int(wanted)
    return None


def is_none(column: str | None) -> bool:
    return column is not None and column.lower() == "none"


def is_column(option: str | None) -> TypeGuard[str]:
    return bool(option) and not is_none(option)


def is_position(wanted: str) -> bool:
    return wanted.removeprefix("-").isdecimal()
