"""Graphs with a chosen signal-to-noise ratio: edges inside classes over edges between them."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Integers
from nodesure.errors import InputError
from nodesure.graph import Graph


def with_signal_to_noise(graph: Graph, labels: Integers, ratio: float, seed: int) -> Graph:
    """Add random edges of the one kind that brings the graph to `ratio`."""
    n_nodes, rng = graph.n_nodes, np.random.default_rng(seed)
    sources, targets = sp.triu(graph.adjacency).nonzero()
    inner = int((labels[sources] == labels[targets]).sum())
    cross = len(sources) - inner
    add_inner = inner < ratio * cross
    wanted = round(ratio * cross - inner if add_inner else inner / ratio - cross)

    sizes = np.unique(labels, return_counts=True)[1]
    inner_pairs = int((sizes * (sizes - 1) // 2).sum())
    free = inner_pairs - inner if add_inner else n_nodes * (n_nodes - 1) // 2 - inner_pairs - cross
    if wanted > free:
        raise InputError(f"The graph is too dense to reach a signal-to-noise ratio of {ratio:g}.")

    pairs = sources.astype(np.int64) * n_nodes + targets
    total = len(pairs) + wanted
    while len(pairs) < total:
        low, high = np.sort(rng.integers(n_nodes, size=(2, 4 * total)), axis=0)
        fits = (low < high) & ((labels[low] == labels[high]) == add_inner)
        fresh = rng.permutation(np.setdiff1d((low * n_nodes + high)[fits], pairs))
        pairs = np.concatenate([pairs, fresh[: total - len(pairs)]])

    ends = np.array(np.divmod(pairs[len(sources) :], n_nodes), dtype=np.int32)
    added = sp.csr_array((np.ones(wanted, dtype=np.float32), tuple(ends)), graph.adjacency.shape)
    return Graph(graph.ids, sp.csr_array(graph.adjacency + added + added.T).sorted_indices())
