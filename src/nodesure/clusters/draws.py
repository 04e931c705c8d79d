"""Many cheap partitions of the atoms, over a range of scales, each on another view of the data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp
import torch

from nodesure.arrays import Floats, Groups, compact, membership, rows_of_entries
from nodesure.clusters.louvain import by_modularity
from nodesure.clusters.ties import Ties, signed
from nodesure.maths import kmeans
from nodesure.maths.compiled import compiled, in_threads
from nodesure.maths.kmeans import Centres
from nodesure.maths.rows import unit_rows
from nodesure.recipe import Recipe

N_VIEWS = 4  # mixtures of like size share micro-clusters, which cost more than a draw
Points = Callable[[int], Floats]  # the atoms as points, for a draw of about this many clusters


@dataclass(frozen=True, eq=False)
class Draws:
    """Louvain's draws come first, from broad to fine."""

    atoms: Groups  # each node's
    partitions: npt.NDArray[np.int32]  # (draws, atoms)
    votes: Floats  # a weight for each draw
    n_louvain: int

    @classmethod
    def by_louvain(cls, ties: Ties, recipe: Recipe, random: np.random.Generator) -> Self:
        """Modularity's optimum on resampled ties, over a ladder of resolutions."""
        low, count = recipe.least_resolution, recipe.edge_draws
        high = max(len(ties.loops) / (2 * recipe.least_size), 1 / low)
        ladder = low * (high / low) ** np.linspace(0, 1, count) ** recipe.ladder_bend

        def draw(rung: int, own: np.random.Generator) -> Groups:
            weights = ties.resampled(rung % recipe.bare_period == 1, recipe.dropped_share, own)
            degrees = weights.sum(axis=1) + ties.loops
            return by_modularity(signed(weights, ties.against), degrees, ladder[rung], own)

        partitions = np.stack(in_threads(draw, range(count), random.spawn(count)))
        return cls(ties.atoms, partitions, np.full(count, 1 / count, np.float32), count)

    def with_mixtures(
        self,
        view: Points,
        vote: float,
        recipe: Recipe,
        random: np.random.Generator,
    ) -> Self:
        """Also mixtures of round Gaussians. Together they weigh `vote`."""
        count = recipe.mixture_draws
        most = np.clip(self.partitions.shape[1] // recipe.least_size, 3, recipe.most_components)
        sizes = np.geomspace(2, most, count).round().astype(int)
        bands = np.array_split(sizes, N_VIEWS)
        generator = kmeans.generator_of(random)
        found = [
            partition
            for band in bands
            for partition in mixtures(view(int(np.median(band))), band, recipe, generator)
        ]
        votes = np.r_[self.votes, np.full(count, vote / count, np.float32)]
        return type(self)(self.atoms, np.vstack([self.partitions, found]), votes, self.n_louvain)

    @cached_property
    def draw_of(self) -> Groups:
        """The draw that each column of `members` belongs to."""
        return np.arange(len(self.votes)).repeat(self.partitions.max(axis=1) + 1)

    @cached_property
    def members(self) -> sp.csr_array:
        """A row per atom, and a column for each cluster of each draw."""
        count, n_atoms = self.partitions.shape
        columns = (self.partitions.T + np.searchsorted(self.draw_of, np.arange(count))).ravel()
        parts = np.ones(len(columns), np.float32), columns, count * np.arange(n_atoms + 1)
        return compact(sp.csr_array(parts, shape=(n_atoms, len(self.draw_of))))

    def counts(self, atoms: Groups, groups: Groups, n_groups: int) -> sp.csr_array:
        """How many nodes each group shares with each cluster of each draw. -1 is left out."""
        by_atom = membership(groups, n_groups).T @ membership(atoms, self.partitions.shape[1])
        return sp.csr_array(sp.csr_array(by_atom) @ self.members)

    def together(self, ties: sp.csr_array) -> Floats:
        """For each tie, the share of the vote that has its ends in one cluster."""
        by_atom = np.ascontiguousarray(self.partitions.T)
        return _together(
            rows_of_entries(ties), ties.indices, by_atom, self.votes / self.votes.sum()
        )

    def codes(self, width: int, random: np.random.Generator) -> Floats:
        """A row per atom, whose products estimate how often two atoms share a cluster."""
        directions = random.standard_normal((len(self.draw_of), width), dtype=np.float32)
        codes = self.members @ directions
        return unit_rows(torch.from_numpy(codes - codes.mean(axis=0))).numpy()


def mixtures(
    points: Floats,
    sizes: np.ndarray,
    recipe: Recipe,
    generator: torch.Generator,
    finalists: int = 1,
) -> list[Groups]:
    """The best of several starts, for each number of components in `sizes`.

    Several `finalists` are taken from as many times more starts, and fitted to all the points.
    """
    everything = torch.from_numpy(points)
    micro = kmeans.micro_clusters(everything, recipe.micro_clusters, generator)
    prior, found = recipe.size_prior * float(everything.var(dim=0, correction=0).sum()), []
    for size in sizes.clip(max=len(micro.sizes)):
        starts = kmeans.seeded(micro, size, finalists * recipe.mixture_starts, generator)
        ends, fits = kmeans.refined(micro, starts, prior)
        if finalists > 1:
            starts = Centres(*(part[fits.topk(finalists).indices] for part in ends))
            ends, fits = kmeans.refined(Centres(everything, torch.ones(len(points))), starts, prior)
        best = Centres(*(part[fits.argmax()] for part in ends))
        found.append(kmeans.nearest(everything, best, prior).int().numpy())
    return found


@compiled
def _together(first: Groups, second: Groups, by_atom: np.ndarray, votes: Floats) -> Floats:
    shares = np.zeros(len(first), np.float32)
    for tie in range(len(first)):
        total, one, other = np.float32(0), by_atom[first[tie]], by_atom[second[tie]]
        for draw in range(len(votes)):
            total += votes[draw] * np.float32(one[draw] == other[draw])
        shares[tie] = total
    return shares
