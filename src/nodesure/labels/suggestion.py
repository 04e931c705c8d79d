"""Which nodes to label next: those that stand for many doubtful ones that no label is near."""

import numpy as np
import pandas as pd
import torch

from nodesure.arrays import Integers, Mask
from nodesure.graph import Graph
from nodesure.maths.propagation import CPU
from nodesure.maths.rows import by_chunks, unit_rows
from nodesure.record import Record

MOST_CANDIDATES = 4000
PRECISION = 4.0
LEAST_DOUBT = 0.2  # even a sure node gains from a label nearby


def worth_labelling(
    record: Record, count: int, any_type: bool, generator: torch.Generator
) -> Integers:
    """Rows, best first, by greedy facility location on a bounded sample."""
    nodes, embeddings = record.nodes, record.embeddings
    doubts = 1 - nodes.get("label_confidence", nodes["confidence"]).fillna(0).to_numpy()
    labelled = nodes.reindex(columns=["given_label"])["given_label"].notna().to_numpy()
    # A label for a node that cannot be placed would reach no other.
    is_open = ~labelled & ~record.unplaced & (any_type or _has_wanted_type(record.graph, labelled))

    def sampled(mask: np.ndarray, size: int) -> Integers:
        rows = np.flatnonzero(mask)
        return rows.take(torch.randperm(len(rows), generator=generator)[:size].numpy())

    candidates, known = (
        sampled(is_open, max(MOST_CANDIDATES, count)),
        sampled(labelled, MOST_CANDIDATES),
    )
    points, anchors = (
        unit_rows(torch.from_numpy(embeddings[rows])) for rows in (candidates, known)
    )
    served = torch.zeros(min(len(points), MOST_CANDIDATES))
    likeness = (points @ points[: len(served)].T).sub_(1).mul_(PRECISION).exp_()
    if len(anchors) and len(points):
        served = (points[: len(served)] @ anchors.T).amax(dim=1).sub_(1).mul_(PRECISION).exp_()
    weights = torch.from_numpy(doubts[candidates[: len(served)]] + LEAST_DOUBT).float()

    chosen: list[int] = []
    gains = by_chunks(
        lambda rows: (likeness[rows] - served).relu_() @ weights, len(points), len(served), CPU
    )
    while len(chosen) < min(count, len(points)):
        # A gain only ever falls, so a best candidate that is still best when measured anew wins.
        best = int(gains.argmax())
        gains[best] = (likeness[best] - served).relu_() @ weights
        if gains[best] >= gains.max():
            chosen.append(best)
            served, gains[best] = torch.maximum(served, likeness[best]), -1
    return candidates[chosen]


def _has_wanted_type(graph: Graph, labelled: Mask) -> Mask:
    """A type that has labels. Before there are any, one with features, or else the commonest."""
    if graph.types is None:
        return np.ones(graph.n_nodes, bool)
    types = pd.Series(graph.types)
    if labelled.any():
        return np.asarray(types.isin(types[labelled]))
    is_described = np.zeros(graph.n_nodes, bool)
    if graph.table is not None:
        is_described |= graph.table.notna().to_numpy().any(axis=1)
    if graph.features is not None:
        is_described |= (abs(graph.features) > 0).sum(axis=1) > 0
    return np.asarray(types == types[is_described | ~is_described.any()].mode()[0])
