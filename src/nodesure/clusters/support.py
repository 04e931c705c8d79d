"""How well short cycles support each edge."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats, Groups
from nodesure.maths.compiled import compiled, in_threads
from nodesure.recipe import Recipe

MOST_FOLLOWED = 24  # of a neighbour's edges; evenly spread ones stand for the rest
N_BATCHES = 8


class Support(NamedTuple):
    """For the edges of all nodes or, in a large graph, of a sample.

    With P the walk's transition matrix, an edge's support is P^2 + square_weight * P^3 between its
    ends, without the walks that use the edge itself, and scaled to be symmetric.
    """

    sources: Groups
    targets: Groups
    sums: Floats  # (3, edges): the weight; that times the support; and times its value by chance

    @classmethod
    def of(cls, edges: sp.csr_array, recipe: Recipe, random: np.random.Generator) -> Self:
        degrees = edges.sum(axis=1).clip(min=1e-20).astype(np.float32)
        share = min(recipe.most_ties / max(edges.nnz, 1), 1)
        nodes = np.flatnonzero(random.random(len(degrees)) < share)
        graph = edges.indptr, edges.indices, edges.data, degrees, recipe.square_weight
        parts = in_threads(lambda batch: _walks(batch, *graph), np.array_split(nodes, N_BATCHES))
        rows = edges[nodes]
        sources, targets, weights = nodes.repeat(np.diff(rows.indptr)), rows.indices, rows.data
        first, second = degrees[sources], degrees[targets]
        chance = (first - weights) * (second - weights) / degrees.sum() * (1 + recipe.square_weight)
        scales = weights / np.sqrt(first * second)
        sums = np.stack([weights, np.concatenate(parts) * scales, chance * scales])
        return cls(sources, targets, sums.astype(np.float32))


@compiled
def _walks(
    nodes: Groups,
    starts: np.ndarray,
    ends: np.ndarray,
    weights: Floats,
    degrees: Floats,
    square_weight: float,
) -> Floats:
    found, filled = np.zeros((starts[nodes + 1] - starts[nodes]).sum(), np.float32), 0
    reached = np.zeros(len(degrees), np.float32)  # in two steps, from the node in turn
    for node in nodes:
        # One pass lays the walks down, one reads them, and one wipes them.
        for stage in range(3):
            for edge in range(starts[node], starts[node + 1]):
                near = ends[edge]
                stride = 1 + (starts[near + 1] - starts[near] - 1) // MOST_FOLLOWED
                step, squares = stride * weights[edge] / degrees[near], 0.0
                for onward in range(starts[near] + node % stride, starts[near + 1], stride):
                    far, weight = ends[onward], weights[onward]
                    if stage == 0:
                        reached[far] += step * weight
                    elif stage == 2:
                        reached[far] = 0
                    elif far != node:
                        squares += (reached[far] - step * weight) * weight / degrees[far]
                if stage == 1:
                    found[filled] = reached[near] + square_weight * stride * squares
                    filled += 1
    return found
