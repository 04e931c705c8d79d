"""The numbers that users see for clusters: by falling size, or those of an earlier run."""

from typing import Any

import numpy as np
import pandas as pd

from nodesure.arrays import Integers
from nodesure.errors import InputError
from nodesure.features.columns import ColumnEncoder, EncodedColumns
from nodesure.graph import Graph
from nodesure.pipeline.recognition import Fingerprints, KnownNodes, recognise
from nodesure.record import Record

NOTABLE_SHARE = 0.2  # of a cluster: a smaller piece of it is drift, not a split or a merge


def by_size(clusters: Integers, count: int) -> Integers:
    """Each component's number. Of two equally large, that with the earlier node is first."""
    first_node = np.full(count, len(clusters))
    np.minimum.at(first_node, clusters, np.arange(len(clusters)))
    return np.argsort(np.lexsort((first_node, -np.bincount(clusters, minlength=count))))


def earlier_clusters(
    earlier: Record,
    graph: Graph,
    encoder: ColumnEncoder | None,
    columns: EncodedColumns | None,
    same_nodes: bool | None,
) -> tuple[Integers, int]:
    """Each node's cluster in an earlier run, or -1; and the first number that it left unused."""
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
    return np.where(found.rows >= 0, numbers[found.rows], -1), int(numbers.max()) + 1


def matching(
    clusters: Integers, count: int, earlier: Integers, next_number: int
) -> tuple[Integers, dict[str, Any]]:
    """Numbers that keep most nodes where they were, and an account of what changed."""
    from scipy.optimize import linear_sum_assignment  # slow to load, and most fits do without

    shared = earlier >= 0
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
    return numbers, {
        "shared_nodes": int(shared.sum()),
        "kept": round(float((numbers[clusters[shared]] == earlier[shared]).mean()), 4),
        "splits": [
            {"old": int(old), "into": sorted(numbers[pieces[:, old]].tolist())}
            for old in np.flatnonzero(pieces.sum(axis=0) > 1)
        ],
        "merges": [
            {"old": np.flatnonzero(parts[new]).tolist(), "into": int(numbers[new])}
            for new in np.flatnonzero(parts.sum(axis=1) > 1)
        ],
        "new": numbers[fresh].tolist(),
        "gone": np.setdiff1d(np.flatnonzero(overlap.any(axis=0)), numbers).tolist(),
    }
