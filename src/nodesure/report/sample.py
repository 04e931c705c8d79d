"""The nodes that a page or a plot shows when there are too many for all."""

import numpy as np

from nodesure.arrays import Groups, Integers
from nodesure.record import REVIEW, Record
from nodesure.report.attention import has_moved

MOST_NODES = 20_000
SHARE_PER_KIND = 0.05


def shown_rows(record: Record, most: int, named: list[str], better: Groups) -> Integers:
    """The `named` nodes, the first of each list that a reader acts on, and others at random.

    `better` are the nodes' `better_places`.
    """
    nodes = record.nodes
    if len(nodes) <= most:
        return np.arange(len(nodes))
    shuffled = np.random.default_rng(0).permutation(len(nodes))
    doubted = np.flatnonzero(nodes["status"] == REVIEW)
    kinds = [doubted[nodes["confidence"].to_numpy()[doubted].argsort(kind="stable")]]
    kinds += [shuffled[is_listed[shuffled]] for is_listed in (better >= 0, has_moved(record))]
    if "new" in nodes:
        kinds.append(shuffled[nodes["new"].to_numpy()[shuffled]])
    if "given_label" in nodes:
        kinds.append(shuffled[nodes["given_label"].notna().to_numpy()[shuffled]])
        kinds.append(_likeliest_of_each_class(record))
    first = [np.flatnonzero(nodes["id"].isin(named))]
    first += [rows[: int(most * SHARE_PER_KIND)] for rows in kinds]
    chosen = np.unique(np.concatenate(first))[:most]
    others = shuffled[~np.isin(shuffled, chosen)][: most - len(chosen)]
    return np.sort(np.concatenate([chosen, others]))


def _likeliest_of_each_class(record: Record) -> Integers:
    """Classes take turns, so that a rare one such as fraud is not lost."""
    unlabelled = record.nodes[record.nodes["given_label"].isna()]
    if "label" not in unlabelled:
        turns = unlabelled["novelty"]
    else:
        turns = unlabelled.groupby("label")["label_confidence"].rank("first", ascending=False)
    return np.asarray(turns.sort_values(kind="stable").index, dtype=np.intp)
