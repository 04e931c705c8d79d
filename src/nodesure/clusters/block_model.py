"""A degree-corrected block model: how much more often edges stay within a cluster.

The expected weight between nodes i and j of one family is  d_i d_j r / V,  where V is the family's
sum of degrees, and r is `within` if they share a cluster and `between` if not. A family is the
set of clusters with one parent; edges between families are not modelled. An affinity adds the
negative edges and, where groups link in a pattern, takes the place of those two rates.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats, Groups, looked_up
from nodesure.clusters.affinity import Affinity
from nodesure.maths.compiled import compiled
from nodesure.maths.sparse_kernels import Parts, by_rows
from nodesure.recipe import Recipe

WEDGES = 20_000
LEAST_NOISE = 5e-3  # of the weights, which in a clique have none


@dataclass(frozen=True, eq=False)
class BlockModel:
    """Arrays have an entry per cluster."""

    node_shares: Floats  # of its family
    edge_shares: Floats
    within: Floats
    between: Floats
    noise: float  # the variance of a pair's weight over its mean: 1 in a sparse, unweighted graph
    dispersion: float  # how much a node's edges repeat one another: 0 if they are independent
    excess_triangles: float = 0.0
    affinity: Affinity | None = None

    @classmethod
    def fit(
        cls,
        edges: sp.csr_array,
        groups: Groups,
        parents: Groups,
        recipe: Recipe,
        random: np.random.Generator,
    ) -> Self:
        """`groups` has each node's cluster or -1, and `parents` each cluster's family."""
        degrees, inside = edges.sum(axis=1), by_rows(_inside, edges, groups.astype(np.int16))
        squares = float(np.square(edges.data).sum(dtype=float))
        model = cls.of(groups, parents, degrees, inside, squares)
        excess = model._excess_triangles(edges, groups, parents, degrees, recipe, random)
        return replace(model, excess_triangles=excess)

    @classmethod
    def of(
        cls, groups: Groups, parents: Groups, degrees: Floats, inside: np.ndarray, squares: float
    ) -> Self:
        """The M step, from the weight of each node's edges `inside` its cluster."""

        def of_family(values: np.ndarray) -> np.ndarray:
            return np.bincount(parents, values)[parents]

        sizes, volumes, insides = (
            np.bincount(groups + 1, each, len(parents) + 1)[1:] + 0.5
            for each in (None, degrees, inside)
        )
        whole, outside = of_family(volumes), of_family(volumes - insides)
        between = (outside + 1) * whole / (whole**2 - of_family(volumes**2) + whole)
        within = np.maximum(insides * whole / volumes**2, between)
        counts = sizes - 0.5
        pairs, apart = (
            counts * (counts - 1) + 0.5,
            of_family(counts) ** 2 - of_family(counts**2) + 1,
        )
        explained = insides**2 / pairs + (volumes - insides) * outside / apart
        noise = max((squares - explained.sum()) / volumes.sum(), LEAST_NOISE)

        several = (degrees > 1) & (groups >= 0)
        share, degrees = (insides / volumes).clip(0.01, 0.99)[groups[several]], degrees[several]
        binomial = share * (1 - share)
        observed = (inside[several] - degrees * share) ** 2 / degrees
        excess = (observed - noise * binomial) / (degrees - 1).clip(min=1)
        arrays = sizes / of_family(sizes), volumes / whole, within, between
        dispersion = float(np.clip(excess.sum() / (binomial.sum() + 1), 0, 1))
        shares, edge_shares, within, between = (each.astype(np.float32) for each in arrays)
        return cls(shares, edge_shares, within, between, float(noise), dispersion)

    def misfit(self, recipe: Recipe) -> float:
        """0 if the model could have made this graph, up to 1 if it plainly could not."""
        low, high = recipe.dispersion_noise, recipe.dispersion_misfit
        signs = (
            (self.dispersion - low) / (high - low),
            self.excess_triangles / recipe.triangle_misfit,
        )
        return min(max(*signs, 0.0), 1.0)

    def towards(self, other: Self, rate: float) -> Self:
        names = ("node_shares", "edge_shares", "within", "between", "noise", "dispersion")
        pairs = {name: (getattr(self, name), getattr(other, name)) for name in names}
        return replace(
            self, **{name: old + rate * (new - old) for name, (old, new) in pairs.items()}
        )

    def terms(self) -> tuple[Floats, Floats]:
        """log likelihood = trust * (gain * weight into a cluster - cost * degree * its share)."""
        within = self.between if self.pattern else self.within
        return np.log(within / self.between), within - self.between

    @property
    def pattern(self) -> str | None:
        return self.affinity.pattern if self.affinity else None

    def trust(self, degrees: Floats, recipe: Recipe) -> Floats:
        """Edges that repeat one another count for fewer."""
        repeats = (degrees - 1).clip(min=0) * (self.dispersion * self.misfit(recipe))
        return np.asarray(1 / (self.noise + repeats), np.float32)

    def _excess_triangles(
        self,
        edges: sp.csr_array,
        groups: Groups,
        parents: Groups,
        degrees: Floats,
        recipe: Recipe,
        random: np.random.Generator,
    ) -> float:
        lengths = np.diff(edges.indptr)
        if lengths.max() < 2:
            return 0.0
        centres = random.choice(np.flatnonzero(lengths > 1), WEDGES)
        ends = edges.indices[
            edges.indptr[centres] + random.integers(lengths[centres], size=(2, WEDGES))
        ]
        ends = ends[:, ends[0] != ends[1]]
        # The edge is looked for in the shorter row, as a hub's may hold a million entries.
        first, second = np.take_along_axis(ends, lengths[ends].argsort(axis=0), axis=0)
        own = groups[first]
        rates = np.where(own == groups[second], self.within[own], self.between[own])
        volumes = np.bincount(looked_up(parents, groups) + 1, degrees)[parents[own] + 1]
        expected = (rates * degrees[first] * degrees[second] / volumes).clip(max=1)
        return float(np.mean((edges[first, second] > 0) - recipe.triangle_factor * expected))


@compiled
def _inside(first: int, last: int, edges: Parts, groups: Groups) -> Floats:
    """The weight of each node's edges within its group."""
    (starts, ends, weights), inside = edges, np.zeros(last - first, np.float32)
    for node in range(first, last):
        for edge in range(starts[node], starts[node + 1]):
            inside[node - first] += weights[edge] * (groups[ends[edge]] == groups[node])
    return inside
