"""Which nodes to label next: those that stand for many doubtful ones that no label is near."""

import numpy as np
import torch

from nodesure.arrays import Floats, Integers
from nodesure.maths.propagation import CPU
from nodesure.maths.rows import by_chunks, unit_rows

MOST_CANDIDATES = 4000
PRECISION = 4.0
LEAST_DOUBT = 0.2  # even a sure node gains from a label nearby


def worth_labelling(
    embeddings: Floats, doubts: Floats, labelled: np.ndarray, count: int, generator: torch.Generator
) -> Integers:
    """Rows, best first, by greedy facility location on a bounded sample."""

    def sampled(mask: np.ndarray, size: int) -> Integers:
        rows = np.flatnonzero(mask)
        return rows.take(torch.randperm(len(rows), generator=generator)[:size].numpy())

    candidates, known = (
        sampled(~labelled, max(MOST_CANDIDATES, count)),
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
