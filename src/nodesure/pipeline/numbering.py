"""The numbers that users see for clusters: by falling size, or those of an earlier run."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nodesure.arrays import Groups, Integers, looked_up
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.pipeline.recognition import Fingerprints, KnownNodes, recognise
from nodesure.preprocessing.encoding import ColumnEncoder, EncodedColumns
from nodesure.record import Record
from nodesure.tabulation.levels import UNPLACED, Levels, by_size

NOTABLE_SHARE = 0.2  # of a cluster: a smaller piece of it is drift, not a split or a merge


def named(groups: list[Groups], shown: int, pieces: Groups, known: dict[int, np.ndarray]) -> Levels:
    """Levels numbered by size, but for those whose names are `known`, by their place."""
    names = (
        known[at] if at in known else by_size(looked_up(each, pieces), each.max() + 1)
        for at, each in enumerate(groups)
    )
    return Levels(tuple(groups), tuple(names), shown)


def matched(
    levels: Levels, pieces: Groups, earlier: Record, rows: Groups
) -> tuple[Levels, dict[str, Any]]:
    """With the numbers of an earlier run, in which the nodes have these `rows`.

    The shown level takes those that it showed; any other, those of the level nearest in number.
    """
    table = earlier.levels.filter(like="cluster_").select_dtypes("integer")
    old_counts, names, accounts = np.log(table.nunique().to_numpy()), [], []
    for at, groups in enumerate(levels.groups):
        count, old = len(levels.names[at]), earlier.nodes["cluster"]
        if at != levels.shown:
            old = table.iloc[:, np.abs(old_counts - np.log(count)).argmin()]
        before = looked_up(old.to_numpy(dtype=np.int64), rows)
        numbers, account = matching(looked_up(groups, pieces), count, before, np.unique(old))
        names.append(numbers)
        accounts.append(account)
    return replace(levels, names=tuple(names)), accounts[levels.shown]


def earlier_rows(
    earlier: Record,
    graph: Graph,
    encoder: ColumnEncoder | None,
    columns: EncodedColumns | None,
    same_nodes: bool | None,
) -> Groups:
    """Each node's row in an earlier run, or -1."""
    if not pd.api.types.is_integer_dtype(earlier.nodes["cluster"]):
        raise InputError("--match needs numbered clusters, and this result's have names.")
    numbers, old = earlier.nodes["cluster"].to_numpy(dtype=np.int64), earlier.graph
    before = encoder.transform(old) if encoder and encoder.finds_columns_in(old) else None
    known = KnownNodes(old.ids, pd.factorize(numbers)[0], Fingerprints.of(old, before))
    found = recognise(known, graph, columns, same_nodes)
    if not found.n_shared_ids:
        raise InputError("--match: the earlier run shares no node id with this graph.")
    if not found.n_recognised:
        raise InputError(
            f"--match: {found.doubt} Leave out --match or, if they are the same nodes, give "
            "--same-nodes."
        )
    return found.rows


def matching(
    clusters: Groups, count: int, earlier: Groups, old_numbers: Groups
) -> tuple[Integers, dict[str, Any]]:
    """Numbers that keep most nodes where they were, and an account of what changed."""
    from scipy.optimize import linear_sum_assignment  # slow to load, and most fits do without

    shared, next_number = (earlier >= 0) & (clusters >= 0), old_numbers.max() + 1
    overlap = np.zeros((count, next_number), dtype=np.int64)
    np.add.at(overlap, (clusters[shared], earlier[shared]), 1)
    numbers = np.full(count, -1)
    for component, number in zip(*linear_sum_assignment(overlap, maximize=True), strict=True):
        numbers[component] = number if overlap[component, number] else -1
    fresh = np.flatnonzero(numbers < 0)
    fresh = fresh[np.argsort(by_size(clusters, count)[fresh])]
    numbers[fresh] = next_number + np.arange(len(fresh))

    # A new cluster may be a small piece of an old one, and the other way round.
    of_old, of_new = (
        overlap / overlap.sum(axis=axis, keepdims=True).clip(min=1) for axis in (0, 1)
    )
    pieces, parts = (
        (of_old >= NOTABLE_SHARE) | (of_new > 0.5),
        (of_new >= NOTABLE_SHARE) | (of_old > 0.5),
    )
    split, merged = np.flatnonzero(pieces.sum(axis=0) > 1), np.flatnonzero(parts.sum(axis=1) > 1)
    accounted_for = np.r_[UNPLACED, numbers, split, np.flatnonzero(parts[merged].any(axis=0))]
    return numbers, {
        "shared_nodes": int(shared.sum()),
        "kept": round(
            float((numbers[clusters[shared]] == earlier[shared]).sum() / max(shared.sum(), 1)), 4
        ),
        "splits": [
            {"old": int(old), "into": sorted(numbers[pieces[:, old]].tolist())} for old in split
        ],
        "merges": [
            {"old": np.flatnonzero(parts[new]).tolist(), "into": int(numbers[new])}
            for new in merged
        ],
        "new": numbers[fresh].tolist(),
        "gone": np.setdiff1d(old_numbers, accounted_for).tolist(),
    }
