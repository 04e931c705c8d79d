"""How unlike every labelled node a node is."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from nodesure.arrays import Floats, Mask
from nodesure.embedding.smoothing import smoothed
from nodesure.graph import Graph
from nodesure.maths.propagation import CPU
from nodesure.maths.rows import as_array, chunks
from nodesure.runtime.shard import Shard

NEAREST = 5
REACH = 0.85
CLUSTER_SHARE = 0.2


class Nearest(NamedTuple):
    """Each node's nearest landmarks, the nearest first."""

    distances: Tensor  # 1 - cosine
    places: Tensor
    n_landmarks: int

    @classmethod
    def of(cls, embeddings: Floats, landmarks: Floats, count: int = NEAREST) -> Self:
        known, count = torch.tensor(landmarks), min(count, len(landmarks))
        cosines = torch.empty(len(embeddings), count)
        places = torch.empty(len(embeddings), count, dtype=torch.int16)
        for rows in chunks(len(embeddings), len(known), CPU):
            cosines[rows], places[rows] = (torch.from_numpy(embeddings[rows]) @ known.T).topk(count)
        return cls(cosines.neg_().add_(1).clamp_min_(0), places, len(known))


def unlike_labelled(
    graph: Graph, nearest: Nearest, memberships: sp.csr_array, is_labelled: Mask
) -> Floats:
    """From 0 to 1: far from the labelled nodes, and in a cluster that has few labels."""
    rates = (is_labelled @ memberships) / memberships.sum(axis=0).clip(min=1e-6)
    scarcity = 1 - memberships @ (rates / (rates + is_labelled.mean() + 1e-12))
    distances = nearest.distances.mean(dim=1)
    # Smoothing the ones as well turns the symmetric operator's sums into means.
    columns = torch.stack([distances, torch.ones_like(distances)], dim=1)
    sums, weights = smoothed(Shard(graph.adjacency).convolution, columns, REACH, 1e-3).T
    blend = (1 - CLUSTER_SHARE) * as_array(sums / weights) + CLUSTER_SHARE * scarcity
    return np.asarray(blend.clip(0, 1), dtype=np.float32)
