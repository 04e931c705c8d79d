"""Node inputs from Louvain's communities, for graphs whose eigenvectors see only small pockets."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from nodesure.arrays import Integers, membership
from nodesure.maths.rows import unit_rows

RUNS = 4
WIDTH = 96  # with fewer, unrelated communities get alike codes and are merged
ENCODED_WIDTH = 48  # any few columns of a random code stand for the rest
REACH = 0.6
# Modularity's usual resolution of 1 cannot see communities that are small beside the graph.
RESOLUTION = 3.0
SWEEPS = 16
MOVING_SHARE = 0.4  # were all nodes to move at once, they would swap places and overshoot


def community_codes(
    adjacency: sp.csr_array, resolution: float, generator: torch.Generator
) -> Tensor:
    """A random direction for each community, summed over runs: alike where the runs agree."""
    codes = torch.zeros(adjacency.shape[0], WIDTH)
    for _ in range(RUNS):
        groups = torch.from_numpy(agreed(adjacency, RESOLUTION * resolution, generator))
        codes += torch.randn(int(groups.max()) + 1, WIDTH, generator=generator)[groups]
    return unit_rows(codes)


def louvain(adjacency: sp.csr_array, resolution: float, generator: torch.Generator) -> Integers:
    """Nodes move, then whole groups, and so on; on the way back, each level moves again."""
    alone = np.arange(adjacency.shape[0])
    groups = _moved(adjacency, alone, SWEEPS, resolution, generator)
    if groups.max() == alone.max():
        return groups
    return _joined(adjacency, groups, resolution, generator)


def agreed(adjacency: sp.csr_array, resolution: float, generator: torch.Generator) -> Integers:
    """Communities made of the pieces that two runs agree on, which beat those of either run."""
    first, second = (louvain(adjacency, resolution, generator) for _ in range(2))
    pieces = np.unique(first * len(first) + second, return_inverse=True)[1]
    return _joined(adjacency, pieces, resolution, generator)


def _joined(
    adjacency: sp.csr_array, pieces: Integers, resolution: float, generator: torch.Generator
) -> Integers:
    members = membership(pieces, pieces.max() + 1)
    groups = louvain(sp.csr_array(members.T @ adjacency @ members), resolution, generator)
    return _moved(adjacency, groups[pieces], SWEEPS // 2, resolution, generator)


def _moved(
    adjacency: sp.csr_array,
    start: Integers,
    sweeps: int,
    resolution: float,
    generator: torch.Generator,
) -> Integers:
    """The groups, numbered from 0, after nodes have moved to where modularity gains most."""
    size, degrees = adjacency.shape[0], adjacency.sum(axis=1, dtype=np.float64)
    # A slight self-loop makes staying a choice for every node; the true ones move with it.
    loops = np.full(size, 1e-6 * degrees.mean(), dtype=np.float32)
    edges = sp.csr_array(adjacency - sp.diags_array(adjacency.diagonal()) + sp.diags_array(loops))
    groups, price = start.copy(), resolution / degrees.sum()
    for _ in range(sweeps):
        movers = np.flatnonzero(torch.rand(size, generator=generator).numpy() < MOVING_SHARE)
        votes = edges[movers] @ membership(groups, size)
        counts = np.diff(votes.indptr)
        nodes = np.repeat(movers, counts)
        volumes = np.bincount(groups, degrees, minlength=size)[votes.indices]
        volumes -= degrees[nodes] * (votes.indices == groups[nodes])
        gains = votes.data - price * degrees[nodes] * volumes
        is_best = gains == np.repeat(np.maximum.reduceat(gains, votes.indptr[:-1]), counts)
        groups[nodes[is_best]] = votes.indices[is_best]
    return np.unique(groups, return_inverse=True)[1]
