"""How unlike every labelled node a node is."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from nodesure.arrays import Floats, Mask
from nodesure.embedding.smoothing import smoothed
from nodesure.graph import Graph
from nodesure.maths.propagation import CPU
from nodesure.maths.rows import as_array, by_chunks
from nodesure.runtime.shard import Shard

NEAREST = 5
REACH = 0.85
CLUSTER_SHARE = 0.2


def unlike_labelled(
    graph: Graph,
    embeddings: Floats,
    memberships: sp.csr_array,
    landmarks: Floats,
    is_labelled: Mask,
) -> Floats:
    """From 0 to 1: far from the labelled nodes, and in a cluster that has few labels."""
    rates = (is_labelled @ memberships) / memberships.sum(axis=0).clip(min=1e-6)
    scarcity = 1 - memberships @ (rates / (rates + is_labelled.mean() + 1e-12))
    blend = (1 - CLUSTER_SHARE) * _distances(
        graph, embeddings, landmarks
    ) + CLUSTER_SHARE * scarcity
    return np.asarray(blend.clip(0, 1), dtype=np.float32)


def _distances(graph: Graph, embeddings: Floats, landmarks: Floats) -> Floats:
    """To the nearest labelled nodes, averaged over the neighbourhood."""
    known = torch.tensor(landmarks)

    def distance(rows: slice) -> Tensor:
        cosines = torch.from_numpy(embeddings[rows]) @ known.T
        return 1 - cosines.topk(min(NEAREST, len(known)), dim=1).values.mean(dim=1)

    distances = by_chunks(distance, graph.n_nodes, len(known), CPU)
    # Smoothing the ones as well turns the symmetric operator's sums into means.
    columns = torch.stack([distances, torch.ones_like(distances)], dim=1)
    sums, weights = smoothed(Shard(graph.adjacency).convolution, columns, REACH, 1e-3).T
    return as_array(sums / weights)
