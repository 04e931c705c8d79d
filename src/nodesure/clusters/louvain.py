"""Louvain's method (Blondel et al. 2008), with a queue of nodes and a refinement of each level.

It raises  sum over groups g of  (weight within g) - price * volume(g)^2 / 2.
With degrees as volumes and price = resolution / (sum of degrees), that is modularity.
"""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Groups, compact
from nodesure.maths.compiled import compiled

MOST_VISITS = 8  # per node and level: in a graph without groups, nodes would wander for long


def communities(
    ties: sp.csr_array, volumes: np.ndarray, price: float, random: np.random.Generator
) -> Groups:
    """Each node's group, numbered from 0."""
    groups = np.arange(len(volumes), dtype=np.int32)
    order, volumes = random.permutation(groups), volumes.astype(np.float64, copy=False)
    arguments = ties.indptr, ties.indices, ties.data, volumes, price, order
    if _move(groups, *arguments) == len(groups):
        return groups
    coarse = contracted(ties, groups)
    groups = communities(coarse, np.bincount(groups, volumes), price, random)[groups]
    _move(groups, *arguments)
    return groups


def by_modularity(
    ties: sp.csr_array, degrees: np.ndarray, resolution: float, random: np.random.Generator
) -> Groups:
    return communities(ties, degrees, resolution / max(float(degrees.sum()), 1e-9), random)


def contracted(ties: sp.csr_array, groups: Groups) -> sp.csr_array:
    """The ties between groups, without those within one. Indices are not sorted."""
    count = int(groups.max(initial=-1)) + 1
    parts = _contract(ties.indptr, ties.indices, ties.data, groups, count)
    return compact(sp.csr_array(parts, shape=(count, count)))


@compiled
def _move(
    groups: Groups,
    starts: np.ndarray,
    ends: np.ndarray,
    weights: np.ndarray,
    volumes: np.ndarray,
    price: float,
    order: Groups,
) -> int:
    """Move nodes to their best groups, number those from 0, and return their count."""
    size = len(groups)
    totals, heard, met = np.zeros(size), np.zeros(size, np.float32), np.empty(size, np.int32)
    for node in range(size):
        totals[groups[node]] += volumes[node]
    queue, is_waiting, head, n_waiting = order.copy(), np.ones(size, np.bool_), 0, size
    for _ in range(MOST_VISITS * size):
        if not n_waiting:
            break
        node, n_met = queue[head], 0
        head, n_waiting, is_waiting[node] = (head + 1) % size, n_waiting - 1, False
        for edge in range(starts[node], starts[node + 1]):
            group = groups[ends[edge]]
            met[n_met] = group
            n_met += heard[group] == 0 and weights[edge] > 0
            heard[group] += weights[edge]
        own = best = groups[node]
        totals[own] -= volumes[node]
        most = heard[own] - price * volumes[node] * totals[own]
        for group in met[:n_met]:
            gain, heard[group] = heard[group] - price * volumes[node] * totals[group], 0
            if gain > most:
                best, most = group, gain
        totals[best] += volumes[node]
        if best != own:
            groups[node] = best
            for other in ends[starts[node] : starts[node + 1]]:
                if not is_waiting[other] and groups[other] != best:
                    queue[(head + n_waiting) % size], is_waiting[other] = other, True
                    n_waiting += 1
    numbers, count = np.full(size, -1, np.int32), 0
    for node in range(size):
        if numbers[groups[node]] < 0:
            numbers[groups[node]], count = count, count + 1
        groups[node] = numbers[groups[node]]
    return count


@compiled
def _contract(
    starts: np.ndarray, ends: np.ndarray, weights: np.ndarray, groups: Groups, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    first, following = np.full(count, -1, np.int32), np.empty(len(groups), np.int32)
    for node in range(len(groups)):
        following[node], first[groups[node]] = first[groups[node]], node
    new_starts, places = np.zeros(count + 1, starts.dtype), np.full(count, -1, np.int64)
    new_ends, new_weights, filled = np.empty_like(ends), np.empty_like(weights), 0
    for group in range(count):
        node = first[group]
        while node >= 0:
            for edge in range(starts[node], starts[node + 1]):
                other = groups[ends[edge]]
                if other == group or weights[edge] == 0:
                    continue
                if places[other] < new_starts[group]:
                    places[other], new_ends[filled], new_weights[filled] = filled, other, 0
                    filled += 1
                new_weights[places[other]] += weights[edge]
            node = following[node]
        new_starts[group + 1] = filled
    return new_weights[:filled], new_ends[:filled], new_starts
