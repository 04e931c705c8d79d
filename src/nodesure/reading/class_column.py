"""Which column of a table holds the classes."""

from collections import Counter
from itertools import count, takewhile

import pandas as pd

from nodesure.errors import InputError
from nodesure.reading.options import Log
from nodesure.reading.tables.cells import read_text
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import CLASS, is_named, is_row_counter, words
from nodesure.wording import listed, quoted

# What `suggest` prints and what nodes.csv holds, after the id and in order.
SUGGESTED_COLUMNS = ("cluster", "confidence", "label", "label_confidence")
NODE_COLUMNS = (
    *("cluster", "confidence", "runner_up", "cmds", "novelty", "status", "reason", "sure_level"),
    *("label", "label_confidence", "label_set", "given_label", "new", "earlier_cluster"),
)
BESIDE_IDS = ("name", "type", "batch", "probability")  # in any of those tables, or a ranking


def class_column(table: Table, id_column: int | None, are_labels: bool, log: Log) -> int:
    others = [
        at for at in range(len(table.columns)) if at != id_column and not _is_counter(table, at)
    ]
    if not others:
        raise InputError(
            f"{table.name} holds only ids. Give a table with an id column and one more."
        )
    if len(others) == 1:
        return others[0]
    ours, levels = _result_columns(table, others), _level_columns(table, others)
    if not ours and not levels:
        return _among(table, others, ("cluster",) if are_labels else ())
    if not are_labels and "cluster" in ours:
        return ours["cluster"]
    written = {*ours.values(), *(at for level in levels for at in level)}
    written |= {at for at in others if at < min(written) and table.names[at] in BESIDE_IDS}
    if added := [at for at in others if at not in written]:
        return _among(table, added, NODE_COLUMNS)
    if not are_labels and levels:
        finest, _ = levels[-1]
        log.note(
            f"Took the finest level in {table.name}, {table.title(finest)}. For another, give a "
            "table with the ids and that column."
        )
        return finest
    if not {"status", "cluster"} <= set(ours):
        raise InputError(
            f"{table.name} holds only what nodesure predicted. Add a column for your answers."
        )
    if "given_label" in ours and len(_values(table, ours["given_label"])):
        return ours["given_label"]
    return ours["label" if "label" in ours else "cluster"]


def _result_columns(table: Table, others: list[int]) -> dict[str, int]:
    """By name, the columns that nodesure wrote. An added column may bear one of their names."""
    names = {at: "_".join(words(table.heads[at])) for at in others}
    counts = Counter(names.values())
    if not (counts["cluster"] and counts["confidence"]) and not counts["label_confidence"]:
        return {}
    is_whole = counts["status"] and counts["reason"]
    written = [name for name in (NODE_COLUMNS if is_whole else SUGGESTED_COLUMNS) if counts[name]]
    if not counts["label_confidence"]:
        written = [name for name in written if not name.startswith("label")]
    ours = {name: at for at, name in names.items() if name in written and counts[name] == 1}
    if "new" in ours and {*_values(table, ours["new"]).str.lower()} - {"true", "false"}:
        del ours["new"]

    def likeness(at: int) -> tuple[bool, bool, bool]:
        """Spelled as nodesure does, filled throughout, and in its usual place."""
        place = written.index(names[at])
        is_placed = all((ours[name] < at) == (written.index(name) < place) for name in ours)
        is_filled = len(_values(table, at)) == table.n_rows
        return table.heads[at] == names[at], is_filled, is_placed

    for name in (name for name in written if counts[name] > 1):
        *_, second, best = sorted((at for at in names if names[at] == name), key=likeness)
        if likeness(second) == likeness(best):
            raise InputError(f"{table.name} has two columns named {quoted(name)}. Rename yours.")
        ours[name] = best
    return ours


def _level_columns(table: Table, others: list[int]) -> list[tuple[int, int]]:
    """The cluster's and the confidence's column of each level, if the table holds levels.csv."""
    places = {"_".join(words(table.heads[at])): at for at in others}
    pairs = ((f"cluster_{level}", f"confidence_{level}") for level in count(1))
    found = takewhile(lambda pair: set(pair) <= places.keys(), pairs)
    return [(places[cluster], places[confidence]) for cluster, confidence in found]


def _among(table: Table, columns: list[int], doubtful: tuple[str, ...]) -> int:
    """A `doubtful` name may be that of a prediction, so it cannot win over other classes."""
    columns = [at for at in columns if len(_values(table, at))] or columns[-1:]
    if len(columns) == 1:
        return columns[0]
    # Gephi's Label is the node's name, so it differs on every row.
    repeating = [at for at in columns if _values(table, at).nunique() < table.n_rows]
    named = [at for at in repeating if is_named(table.names[at], CLASS)]
    if len(repeating) > 1:
        named = [at for at in named if table.names[at].casefold() not in doubtful]
    named = [at for at in columns if table.names[at].casefold() == "class"] or named
    if len(named) == 1:
        return named[0]
    raise InputError(
        f"{table.name}: any of {listed([table.names[at] for at in columns], 12)} could hold the "
        "classes. Give a table with an id column and one more, or name only one column 'class'."
    )


def _is_counter(table: Table, at: int) -> bool:
    """Row numbers or names, unlike answers that were given no heading."""
    if not table.header or not is_row_counter(table.heads[at]):
        return False
    n_values = _values(table, at).nunique()
    return at < table.n_index or not n_values or (table.is_counter(at) and n_values == table.n_rows)


def _values(table: Table, at: int) -> pd.Series:
    return pd.Series(read_text(table.columns[at], table.from_text), dtype=object).dropna()
