"""Louvain's method (Blondel et al. 2008), with a queue of nodes and a refinement of each level.

It raises  sum over groups g of  (weight within g) - price * volume(g)^2 / 2.
With degrees as volumes and price = resolution / (sum of degrees), that is modularity.
Weights may be negative.
"""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Groups, compact
from nodesure.maths.compiled import compiled

MOST_VISITS = 6  # per node and level: in a graph without groups, nodes would wander for long
N_RUNS = 4096  # of consecutive nodes, which are visited together since they lie together in memory


def communities(
    ties: sp.csr_array, volumes: np.ndarray, price: float, random: np.random.Generator
) -> Groups:
    """Each node's group, numbered from 0."""
    groups = moved(ties, volumes, price, random)
    if groups.max(initial=-1) + 1 == len(groups):
        return groups
    coarse = communities(contracted(ties, groups), np.bincount(groups, volumes), price, random)
    return moved(ties, volumes, price, random, coarse[groups])


def moved(
    ties: sp.csr_array,
    volumes: np.ndarray,
    price: float,
    random: np.random.Generator,
    start: Groups | None = None,
    visits: int = MOST_VISITS,
) -> Groups:
    """One level: single nodes move, from their `start` or from groups of their own."""
    size = len(volumes)
    groups, run = np.arange(size, dtype=np.int32) if start is None else start, 1 + size // N_RUNS
    order = (run * random.permutation(1 + size // run)[:, None] + np.arange(run)).ravel()
    graph = ties.indptr, ties.indices, ties.data, volumes.astype(np.float64, copy=False)
    _move(groups, *graph, price, order[order < size].astype(np.int32), visits)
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
    visits: int,
) -> None:
    """Move nodes to their best groups, and number those from 0."""
    size = len(groups)
    totals, heard = np.zeros(size), np.zeros(size, np.float32)
    met = np.empty(len(ends), np.int32)  # only as much is touched as one node has edges
    for node in range(size):
        totals[groups[node]] += volumes[node]
    queue, is_waiting, head, n_waiting = order.copy(), np.ones(size, np.bool_), 0, size
    for _ in range(visits * size):
        if not n_waiting:
            break
        node, n_met = queue[head], 0
        head, n_waiting, is_waiting[node] = (head + 1) % size, n_waiting - 1, False
        for edge in range(starts[node], starts[node + 1]):
            group = groups[ends[edge]]
            met[n_met] = group
            n_met += heard[group] == 0
            heard[group] += weights[edge]
        own = best = groups[node]
        totals[own] -= volumes[node]
        most = heard[own] - price * volumes[node] * totals[own]
        for group in met[:n_met]:
            gain = heard[group] - price * volumes[node] * totals[group]
            if gain > most and heard[group] > 0:
                best, most = group, gain
            heard[group] = 0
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
