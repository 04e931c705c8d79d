"""How unlike every labelled node a node is."""

import numpy as np
import torch
from torch import Tensor

from nodesure.graph import Graph
from nodesure.maths.propagation import CPU
from nodesure.maths.rows import Floats, by_chunks
from nodesure.maths.shard import Shard
from nodesure.maths.smoothing import smoothed

NEAREST = 5
REACH = 0.8


def unlike_labelled(graph: Graph, embeddings: Floats, landmarks: Floats) -> Floats:
    """From 0 to 1: the distance to the nearest labelled nodes, averaged over the neighbourhood."""
    known = torch.tensor(landmarks)

    def distance(rows: slice) -> Tensor:
        cosines = torch.from_numpy(embeddings[rows]) @ known.T
        return 1 - cosines.topk(min(NEAREST, len(known)), dim=1).values.mean(dim=1)

    distances = by_chunks(distance, graph.n_nodes, len(known), CPU)
    step = Shard(graph.adjacency).scaled(0, self_loop=1)
    # Smoothing the ones as well turns the symmetric operator's sums into means.
    sums, weights = smoothed(
        step, torch.stack([distances, torch.ones_like(distances)], 1), REACH, 1e-3
    ).T
    return np.asarray((sums / weights).clamp(0, 1).numpy(), dtype=np.float32)
