"""Random walks for DeepWalk and node2vec."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Integers


def random_walks(
    adjacency: sp.csr_array,
    walks_per_node: int,
    length: int,
    rng: np.random.Generator,
    outward_bias: float = 1.0,
) -> Integers:
    """Walks from every node with a neighbour, one per row. Edge weights are ignored.

    A step to a node two hops from the previous one is `outward_bias` times as likely as any
    other: node2vec with p = 1 and q = 1 / outward_bias.
    """
    degrees = np.diff(adjacency.indptr)
    starts = rng.permutation(np.repeat(np.flatnonzero(degrees), walks_per_node))
    walks = np.empty((len(starts), length), dtype=np.int64)
    walks[:, 0] = starts
    for step in range(1, length):
        waiting = np.arange(len(walks))
        while len(waiting):  # rejection sampling
            here = walks[waiting, step - 1]
            proposed = adjacency.indices[adjacency.indptr[here] + rng.integers(degrees[here])]
            walks[waiting, step] = proposed
            if step == 1 or outward_bias == 1:
                break
            previous = walks[waiting, step - 2]
            is_outward = (proposed != previous) & (adjacency[previous, proposed] == 0)
            odds = np.where(is_outward, outward_bias, 1) / max(outward_bias, 1)
            waiting = waiting[rng.random(len(waiting)) >= odds]
    return walks
