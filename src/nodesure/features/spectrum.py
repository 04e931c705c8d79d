"""Node inputs from the edges alone: leading eigenvectors of the regularised adjacency."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from nodesure.arrays import Floats, Integers, Mask
from nodesure.features.known_rows import KnownRows
from nodesure.graph import Graph
from nodesure.maths.rows import as_array, unit_rows
from nodesure.maths.shard import Shard
from nodesure.maths.subspace import leading_eigenvectors

LEAST_WIDTH = 64
MOST_WIDTH = 256
LEAST_COVERAGE = 0.05
SMALL_COMPONENT = 30
REWIRED_NODES = 4000  # in all: a small graph is rewired several times
MOST_REWIRINGS = 12
USUAL_CLUSTERS = 8
FALL = 6
REACH_BY_STAYING = ((0.75, 0.88, 0.96), (0.0, 0.88, 0.96))
BULK_SAMPLE = 6
NEAR_CHANCE = 0.75
CLEAR_GAP = 4.0  # in spacings of the eigenvalues below it
LEAST_GAP = 0.04  # as a share of chance


@dataclass(frozen=True, eq=False)
class Spectrum:
    vectors: KnownRows
    values: Floats
    persistence: Floats  # how much of each vector survives a step along the edges
    chance: float  # what the second eigenvalue reaches once the edges are rewired at random
    coverage: float  # the share of the nodes on which the leading vectors lie
    counted: Mask  # the nodes in components that are large enough to count

    @classmethod
    def fit(
        cls, graph: Graph, shard: Shard, n_clusters: int | None, generator: torch.Generator
    ) -> Self:
        """Only the first rank has the graph, and gets the vectors."""
        sizes = shard.ranks.by_first(lambda: _component_sizes(graph.adjacency))
        counted = _in_large_component(sizes, n_clusters)
        wanted = max(LEAST_WIDTH, min(2 * (n_clusters or 0), MOST_WIDTH))
        values, vectors = _decomposed(shard, counted, wanted, generator)
        chance = _by_chance(graph.adjacency, shard, _in_large_component(sizes, None), generator)
        is_cut_short = len(values) == wanted and values[-1 - BULK_SAMPLE] > max(
            chance, 0.8 * float(values[1])
        )
        supports = 1 / shard.ranks.total(vectors.square().square_().sum(dim=0))
        coverage = min(float(supports.median()) * len(values) / counted.sum(), 1.0)
        if n_clusters is None and is_cut_short and coverage >= LEAST_COVERAGE:
            values, vectors = _decomposed(shard, counted, MOST_WIDTH, generator)
        persistence = shard.ranks.total((vectors * (shard.scaled(0) @ vectors)).sum(dim=0))
        rows = KnownRows(as_array(shard.collected(unit_rows(vectors).half())))
        return cls(rows, as_array(values), as_array(persistence), chance, coverage, counted)

    @property
    def is_significant(self) -> bool:
        return len(self.values) > 1 and bool(self.values[1] > self.chance)

    @property
    def n_blocks(self) -> int | None:
        """How many eigenvalues beat chance, if a clear gap parts them from all the others."""
        count = int((self.values > self.chance).sum())
        # In a sparse graph, chance itself is high, and true ones may lie just below it.
        near = int((self.values > NEAR_CHANCE * self.chance).sum())
        if 2 <= count < near < len(self.values) and self.values[near] < self.values[near - 1] / 2:
            count = near
        bulk = self.values[count : count + BULK_SAMPLE + 1]
        if count < 2 or len(bulk) <= BULK_SAMPLE or self.coverage < LEAST_COVERAGE:
            return None
        gap, spacing = self.values[count - 1] - bulk[0], (bulk[0] - bulk[-1]) / BULK_SAMPLE
        return count if gap > max(CLEAR_GAP * spacing, LEAST_GAP * self.chance) else None

    @property
    def evidence(self) -> dict[str, Any]:
        return {
            "eigenvalues": [round(float(value), 4) for value in self.values],
            "eigenvalue_by_chance": round(self.chance, 4),
            "eigenvalues_above_gap": self.n_blocks,
            "eigenvector_coverage": round(self.coverage, 4),
        }

    def focus(self, n_clusters: int | None) -> Floats:
        """A weight for each vector: 1 for as many as there are clusters, then falling.

        It falls slowly where walks stay within communities, which then have many finer parts,
        and where the number of clusters is still open; but then one below chance counts less.
        """
        count = min(n_clusters or USUAL_CLUSTERS, len(self.values))
        ratios = (self.values.clip(min=0) / max(self.values[count - 1], 1e-3)).clip(max=1)
        weights: Floats = ratios ** (FALL / self._staying(n_clusters) ** 4 if n_clusters else FALL)
        weights[:count] = 1
        if n_clusters is None:
            weights *= (self.values / max(self.chance, 1e-3)).clip(0, 1) ** 2
        return weights

    def reach(self, n_clusters: int | None) -> float:
        """Smoothing joins a community's finer parts, but blurs those that walks soon leave."""
        return float(np.interp(self._staying(n_clusters), *REACH_BY_STAYING))

    def _staying(self, n_clusters: int | None) -> float:
        """The share of a step that stays within a community."""
        within = self.persistence[1 : max(n_clusters or USUAL_CLUSTERS, 2)]
        return float(max(within.mean() if len(within) else 0, 0.05))


def _decomposed(
    shard: Shard, counted: Mask, width: int, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    columns = min(width + 8, int(counted.sum()))
    start = torch.randn(shard.n_local, columns, generator=shard.own_generator(generator))
    start = start.mul_(torch.from_numpy(counted[shard.span, None])).to(shard.device)
    values, vectors = leading_eigenvectors(shard.scaled(shard.mean_degree), start, shard.ranks)
    return values[:width], vectors[:, :width].contiguous()


def _component_sizes(adjacency: sp.csr_array) -> Integers:
    """For each node, the size of its component."""
    components = connected_components(adjacency, connection="strong")[1]
    return np.asarray(np.bincount(components)[components])


def _in_large_component(sizes: Integers, n_clusters: int | None) -> Mask:
    """Each tiny component has a large eigenvalue of its own, and hundreds would use them all."""
    largest = sizes.max()
    least = largest / (4 * n_clusters) if n_clusters else min(largest / 10, SMALL_COMPONENT)
    return np.asarray(sizes >= min(max(least, 2), largest))


def _by_chance(
    adjacency: sp.csr_array, shard: Shard, counted: Mask, generator: torch.Generator
) -> float:
    """The second eigenvalue of rewired graphs, with room for how it varies among small ones."""
    own_generator, seconds = shard.own_generator(generator), []
    for _ in range(min(1 + REWIRED_NODES // shard.n_nodes, MOST_REWIRINGS)):
        rewired = Shard(_rewired(adjacency, own_generator), shard.device, shard.ranks)
        seconds.append(float(_decomposed(rewired, counted, 4, generator)[0][:2].min()))
    return float(np.mean(seconds) * (1.025 + 0.85 * shard.n_nodes ** (-2 / 3)))


def _rewired(adjacency: sp.csr_array, generator: torch.Generator) -> sp.csr_array:
    """A graph with about the same degrees and weights, and no other structure."""
    upper = sp.triu(adjacency, format="coo")
    ends = np.concatenate(upper.coords)[torch.randperm(2 * upper.nnz, generator=generator).numpy()]
    half = sp.csr_array((upper.data, tuple(ends.reshape(2, -1))), shape=adjacency.shape)
    half.setdiag(0)
    return half.maximum(half.T)
