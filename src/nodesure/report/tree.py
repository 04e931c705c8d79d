"""The tree as the page shows it: its branches, and a band and a table for each level."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nodesure.arrays import Groups, Integers, looked_up
from nodesure.record import LIST_SEPARATOR, SURE, Record
from nodesure.report.palette import distinct_colours

MOST_ROWS = 40
LEAST_DRAWN = 0.004  # of the nodes: anything thinner would not show


class Level(NamedTuple):
    number: int
    n_clusters: int
    sure: float  # the share of all nodes that is sure down to here
    band: list[dict[str, Any]]  # rows of `branches`
    rows: list[dict[str, Any]]  # the largest, with siblings together


def branches(record: Record) -> pd.DataFrame:
    """`tree` with each cluster's row `at`, its parent's row `up`, a `colour`, and a span.

    The span, from `start` over `width`, lies within the parent's. `place` is that of the shown
    cluster that it is in, or -1.
    """
    tables: list[pd.DataFrame] = []
    above = pd.DataFrame({"cluster": [None], "start": 0.0, "place": -1, "at": -1})
    for number, table in record.tree.reset_index(drop=True).groupby("level"):
        parents = _parents(table, above) if tables else np.zeros(len(table), np.intp)
        # The shown level has the rows of `clusters`, in their order.
        is_shown = number == record.summary["level"]
        table = table.assign(
            at=table.index,
            up=above["at"].to_numpy()[parents],
            width=table["size"] / max(table["size"].sum(), 1),
            start=above["start"].to_numpy()[parents],
            place=np.arange(len(table)) if is_shown else above["place"].to_numpy()[parents],
        ).sort_values(["start", "size"], ascending=[True, False], kind="stable")
        table["start"] = table["width"].cumsum() - table["width"]
        # Off the shown level, siblings take successive colours, which differ most.
        colours = np.array(distinct_colours(len(table)))
        above = table.assign(colour=colours[table["place"]] if is_shown else colours)
        tables.append(above)
    return pd.concat(tables).sort_index()


def first_shown(record: Record) -> int:
    """The row of `tree` at which the shown level begins."""
    return int((record.tree["level"] < record.summary["level"]).sum())


def branches_of(record: Record, rows: Integers) -> list[Groups]:
    """By level, the row in `tree` of each of these nodes' clusters; -1 if it cannot be placed."""
    found, names = [], record.tree["cluster"].astype(str).to_numpy()
    for number in range(1, len(record.summary["levels"]) + 1):
        own = record.levels[f"cluster_{number}"].iloc[rows].astype(str)
        level = np.flatnonzero(record.tree["level"] == number)
        at = looked_up(level, pd.Index(names[level]).get_indexer(pd.Index(own)))
        found.append(np.where(record.unplaced[rows], -1, at))
    return found


def tree_levels(record: Record, tree: pd.DataFrame) -> list[Level]:
    """`tree` is that of `branches`."""
    levels = []
    for number in range(1, len(record.summary["levels"]) + 1):
        table = tree[tree["level"] == number].sort_values("start", kind="stable")
        band = table[table["width"] >= LEAST_DRAWN]
        rows = table[table["size"].rank(method="first", ascending=False) <= MOST_ROWS]
        levels.append(Level(number, len(table), _sure(record, number), *map(_rows, (band, rows))))
    return levels


def _parents(table: pd.DataFrame, above: pd.DataFrame) -> Groups:
    return np.asarray(pd.Index(above["cluster"]).get_indexer(pd.Index(table["parent"])))


def _sure(record: Record, number: int) -> float:
    nodes = record.nodes
    is_sure = nodes["sure_level"] >= number if "sure_level" in nodes else nodes["status"] == SURE
    return float(is_sure.mean())


def _rows(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return list(table.to_dict(orient="records"))


def hiding_clusters(record: Record) -> list[tuple[int, int]]:
    """The place of each cluster that holds several real groups, and how many. Most first."""
    if "parts" not in record.clusters:
        return []
    parts = record.clusters["parts"].to_numpy()
    return [(at, parts[at]) for at in np.argsort(-parts, kind="stable") if parts[at] > 1]


def alike_clusters(record: Record) -> list[tuple[int, str]]:
    """For each set of clusters that no real border parts, the first's place and the others."""
    found, seen = [], set[str]()
    for place, row in enumerate(_rows(record.clusters.filter(["cluster", "same_as"]))):
        if row.get("same_as") and str(row["cluster"]) not in seen:
            found.append((place, row["same_as"]))
            seen.update(row["same_as"].split(LIST_SEPARATOR))
    return found
