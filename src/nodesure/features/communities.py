"""Node inputs from Louvain's communities, for graphs whose eigenvectors see only small pockets."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from nodesure.arrays import Integers
from nodesure.maths.rows import unit_rows

RUNS = 3
WIDTH = 96
REACH = 0.6
# Modularity's usual resolution of 1 cannot see communities that are small beside the graph.
RESOLUTION = 3.0
MOST_LEVELS = 8
SWEEPS = 16
MOVING_SHARE = 0.4  # were all nodes to move at once, they would swap places and overshoot


def community_codes(
    adjacency: sp.csr_array, resolution: float, generator: torch.Generator
) -> Tensor:
    """A random direction for each community, summed over runs: alike where the runs agree."""
    codes = torch.zeros(adjacency.shape[0], WIDTH)
    for _ in range(RUNS):
        groups = torch.from_numpy(louvain(adjacency, RESOLUTION * resolution, generator))
        codes += torch.randn(int(groups.max()) + 1, WIDTH, generator=generator)[groups]
    return unit_rows(codes)


def louvain(adjacency: sp.csr_array, resolution: float, generator: torch.Generator) -> Integers:
    membership = np.arange(adjacency.shape[0])
    for _ in range(MOST_LEVELS):
        kept, groups = np.unique(_moved(adjacency, resolution, generator), return_inverse=True)
        if len(kept) == len(groups):
            break
        members = _members(groups, len(kept))
        membership, adjacency = groups[membership], sp.csr_array(members.T @ adjacency @ members)
    return membership


def _members(groups: Integers, n_groups: int) -> sp.csr_array:
    size = len(groups)
    return sp.csr_array((np.ones(size, np.float32), groups, np.arange(size + 1)), (size, n_groups))


def _moved(adjacency: sp.csr_array, resolution: float, generator: torch.Generator) -> Integers:
    size, degrees = adjacency.shape[0], adjacency.sum(axis=1, dtype=np.float64)
    # A slight self-loop makes staying a choice for every node; the true ones move with it.
    loops = np.full(size, 1e-6 * degrees.mean(), dtype=np.float32)
    edges = sp.csr_array(adjacency - sp.diags_array(adjacency.diagonal()) + sp.diags_array(loops))
    groups, price = np.arange(size), resolution / degrees.sum()
    for _ in range(SWEEPS):
        movers = np.flatnonzero(torch.rand(size, generator=generator).numpy() < MOVING_SHARE)
        votes = edges[movers] @ _members(groups, size)
        counts = np.diff(votes.indptr)
        nodes = np.repeat(movers, counts)
        volumes = np.bincount(groups, degrees, minlength=size)[votes.indices]
        volumes -= degrees[nodes] * (votes.indices == groups[nodes])
        gains = votes.data - price * degrees[nodes] * volumes
        is_best = gains == np.repeat(np.maximum.reduceat(gains, votes.indptr[:-1]), counts)
        groups[nodes[is_best]] = votes.indices[is_best]
    return groups
