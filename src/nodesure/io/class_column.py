"""Which column of a table holds the classes."""

from collections import Counter

import pandas as pd

from nodesure.errors import InputError
from nodesure.io.tables.cells import read_text
from nodesure.io.tables.table import Table
from nodesure.io.tables.vocabulary import is_class_name, is_row_counter
from nodesure.io.wording import listed, quoted

# What `suggest` prints and what nodes.csv holds, after the id and in order.
SUGGESTED_COLUMNS = ("cluster", "confidence", "label", "label_confidence")
NODE_COLUMNS = (
    *("cluster", "confidence", "runner_up", "cmds", "novelty", "status", "reason"),
    *("label", "label_confidence", "label_set", "given_label", "new"),
)


def class_column(table: Table, id_column: int | None, are_labels: bool) -> int:
    others = [at for at in range(len(table.columns)) if at != id_column]
    others = [at for at in others if not _is_counter(table, at)]
    if len(others) == 1:
        return others[0]
    if not (ours := _result_columns(table, others)):
        return _among(table, others, are_labels)
    if not are_labels:
        return ours["cluster"]
    if added := [at for at in others if at not in ours.values()]:
        return _among(table, added, are_labels)
    if "status" not in ours:
        raise InputError(
            f"{table.name} holds only what nodesure predicted. Add a column for your answers."
        )
    if "given_label" in ours and len(_values(table, ours["given_label"])):
        return ours["given_label"]
    return ours.get("label", ours["cluster"])


def _result_columns(table: Table, others: list[int]) -> dict[str, int]:
    """By name, the columns that nodesure wrote. An added column may bear one of their names."""
    names = {at: table.header[at].casefold() for at in others} if table.header else {}
    counts = Counter(names.values())
    if not (counts["cluster"] and counts["confidence"]):
        return {}
    is_whole = counts["status"] and counts["reason"]
    written = [name for name in (NODE_COLUMNS if is_whole else SUGGESTED_COLUMNS) if counts[name]]
    if not counts["label_confidence"] or not counts["label"]:
        written = [name for name in written if not name.startswith("label")]
    ours = {name: at for at, name in names.items() if name in written and counts[name] == 1}
    if "new" in ours and {*_values(table, ours["new"]).str.lower()} - {"true", "false"}:
        del ours["new"]

    def likeness(at: int) -> tuple[bool, bool, bool]:
        """Spelled as nodesure does, filled throughout, and in its usual place."""
        place = written.index(names[at])
        is_placed = all((ours[name] < at) == (written.index(name) < place) for name in ours)
        is_filled = len(_values(table, at)) == table.n_rows
        return (table.header or ())[at] == names[at], is_filled, is_placed

    for name in (name for name in written if counts[name] > 1):
        *_, second, best = sorted((at for at in names if names[at] == name), key=likeness)
        if likeness(second) == likeness(best):
            raise InputError(f"{table.name} has two columns named {quoted(name)}. Rename yours.")
        ours[name] = best
    return ours


def _among(table: Table, columns: list[int], are_labels: bool) -> int:
    columns = [at for at in columns if len(_values(table, at))] or columns[-1:]
    if len(columns) == 1:
        return columns[0]
    # Gephi's Label is the node's name, so it differs on every row.
    repeating = [at for at in columns if _values(table, at).nunique() < table.n_rows]
    named = [at for at in repeating if is_class_name(table.names[at])]
    if are_labels and len(repeating) > 1:  # the clusters may only be there to help with answering
        named = [at for at in named if table.names[at].casefold() != "cluster"]
    if len(named) == 1:
        return named[0]
    raise InputError(
        f"{table.name} has the columns {listed(table.names, 12)}. "
        "Give a table with an id column and one more."
    )


def _is_counter(table: Table, at: int) -> bool:
    """Row numbers or names, unlike answers that were given no heading."""
    if not table.header or not is_row_counter(table.header[at]):
        return False
    values = _values(table, at)
    return bool(at < max(table.n_index, 2) and values.nunique() == table.n_rows) or (
        at < table.n_index or values.empty
    )


def _values(table: Table, at: int) -> pd.Series:
    return pd.Series(read_text(table.columns[at], table.from_text), dtype=object).dropna()
