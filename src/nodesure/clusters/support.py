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

    With P the walk's transition matrix, P^2 between an edge's ends counts its triangles, and P^3
    its squares, if walks along the edge itself are left out. Squares tell where there are no
    triangles, as in a lattice.
    """

    starts: Groups  # of each node's edges
    targets: Groups
    # Three rows: the weight; that times the support; and the weight again, if the edge
    # is in several times as many short cycles as chance would give it.
    sums: Floats

    @classmethod
    def of(cls, edges: sp.csr_array, recipe: Recipe, random: np.random.Generator) -> Self:
        degrees = edges.sum(axis=1).clip(min=1e-20).astype(np.float32)
        share = min(recipe.most_ties / max(edges.nnz, 1), 1)
        nodes = np.flatnonzero(random.random(len(degrees)) < share)
        graph = edges.indptr, edges.indices, edges.data, degrees
        parts = in_threads(lambda batch: _walks(batch, *graph), np.array_split(nodes, N_BATCHES))
        rows = edges[nodes]
        sources, targets, weights = nodes.repeat(np.diff(rows.indptr)), rows.indices, rows.data
        first, second = degrees[sources], degrees[targets]
        chance = (first - weights) * (second - weights) / degrees.sum()
        (triangles, squares), scales = np.hstack(parts), weights / np.sqrt(first * second)
        is_embedded = np.maximum(triangles, squares) > recipe.geometric_factor * chance
        sums = np.stack(
            [weights, (triangles + recipe.square_weight * squares) * scales, weights * is_embedded]
        )
        lengths = np.bincount(sources, minlength=len(degrees))
        return cls(
            np.r_[0, lengths.cumsum()].astype(targets.dtype), targets, sums.astype(np.float32)
        )


@compiled
def _walks(
    nodes: Groups,
    starts: np.ndarray,
    ends: np.ndarray,
    weights: Floats,
    degrees: Floats,
) -> Floats:
    found, filled = np.zeros((2, (starts[nodes + 1] - starts[nodes]).sum()), np.float32), 0
    reached = np.zeros(len(degrees), np.float32)  # in two steps, from the node in turn
    for node in nodes:
        # One pass lays the walks down, one reads them, and one wipes them.
        for stage in range(3):
            for edge in range(starts[node], starts[node + 1]):
                near = ends[edge]
                stride = 1 + (starts[near + 1] - starts[near] - 1) // MOST_FOLLOWED
                step, squares = stride * weights[edge] / degrees[near], 0.0
                for onward in range(
                    starts[near] + (node + near) % stride, starts[near + 1], stride
                ):
                    far, weight = ends[onward], weights[onward]
                    if stage == 0:
                        reached[far] += step * weight
                    elif stage == 2:
                        reached[far] = 0
                    elif far != node:
                        squares += (reached[far] - step * weight) * weight / degrees[far]
                if stage == 1:
                    found[0, filled], found[1, filled] = reached[near], stride * squares
                    filled += 1
    return found
