"""The tree as the page shows it: a band and a table for each level."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nodesure.arrays import Groups
from nodesure.record import LIST_SEPARATOR, SURE, Record

MOST_ROWS = 40
LEAST_DRAWN = 0.004  # of the nodes: anything thinner would not show


class Level(NamedTuple):
    number: int
    n_clusters: int
    sure: float  # the share of all nodes that is sure down to here
    band: list[dict[str, Any]]  # rows of `tree` with `start`, `width` and `place`
    rows: list[dict[str, Any]]  # the largest, with siblings together


def tree_levels(record: Record) -> list[Level]:
    """Each cluster lies beneath its parent, and has the `place` of the shown cluster it is in."""
    levels, above = [], pd.DataFrame({"cluster": [None], "start": 0.0, "place": -1})
    for number in range(1, len(record.summary["levels"]) + 1):
        table = record.tree[record.tree["level"] == number].reset_index(drop=True)
        parents = _parents(table, above) if number > 1 else np.zeros(len(table), np.intp)
        # The shown level has the rows of `clusters`, in their order.
        is_shown = number == record.summary["level"]
        table = table.assign(
            width=table["size"] / max(table["size"].sum(), 1),
            start=above["start"].to_numpy()[parents],
            place=table.index if is_shown else above["place"].to_numpy()[parents],
        ).sort_values(["start", "size"], ascending=[True, False], kind="stable")
        table["start"] = table["width"].cumsum() - table["width"]
        band = table[table["width"] >= LEAST_DRAWN]
        rows = table[table["size"].rank(method="first", ascending=False) <= MOST_ROWS]
        levels.append(Level(number, len(table), _sure(record, number), *map(_rows, (band, rows))))
        above = table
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
