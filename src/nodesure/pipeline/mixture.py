"""The mixture over the latent space: a search for its components, and their posterior."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.config import MOST_CLUSTERS
from nodesure.maths import kmeans
from nodesure.maths.kmeans import Centres
from nodesure.maths.members import Members
from nodesure.maths.merging import Agglomeration, Merge, Rule
from nodesure.maths.mixture import Mixture, log_responsibilities
from nodesure.maths.rows import as_array, as_tensor, is_filled, unit_rows, with_ones
from nodesure.maths.shard import Shard

SAMPLE_SIZE = 20_000
LEAST_MICRO = 256
MOST_MICRO = 2048
MOST_STARTS = 96
MOST_FINALISTS = 5
TREE_SIZE_POWERS = (1.0, 0.4, 0.2)  # Ward's, and two that leave large groups whole
GAP_WEIGHT = 1.2  # of the silhouette, beside 1 for the share of variance that is explained
BASE_PRECISION = 4.0
SIZE_POWER = 0.7  # the mixing weights are tempered too, or small clusters would never be sure


class Sample(NamedTuple):
    """The nodes that the mixture is fitted on, and a summary of them as micro-clusters."""

    nodes: Tensor
    points: Tensor
    micro: Centres

    @classmethod
    def of(
        cls, shard: Shard, latent: Tensor, n_clusters: int | None, generator: torch.Generator
    ) -> "Sample":
        size = max(SAMPLE_SIZE, 40 * (n_clusters or 0))
        nodes = shard.sample(size, generator, eligible=is_filled(latent))
        if len(nodes) < (n_clusters or 1):
            nodes = shard.sample(size, generator)
        points = shard.gather(latent, nodes)
        wanted = min(len(nodes) // 12, MOST_MICRO)
        if n_clusters:
            wanted = min(4 * n_clusters, 2 * MOST_CLUSTERS)
        micro = kmeans.micro_clusters(points, min(max(wanted, LEAST_MICRO), len(nodes)), generator)
        shared = shard.ranks.from_first([part.cpu() for part in micro])
        return cls(nodes, points, Centres(*(part.to(shard.device) for part in shared)))


@dataclass(frozen=True, eq=False)
class Components:
    means: Floats
    sizes: Floats
    prior: float  # how much a component's size counts in the hard assignment

    @classmethod
    def of(cls, centres: Centres, sample: Sample) -> Self:
        return cls(
            as_array(centres.means), as_array(centres.sizes), kmeans.size_prior(sample.points)
        )

    def centres(self, like: Tensor) -> Centres:
        return Centres(as_tensor(self.means, like), as_tensor(self.sizes, like))

    def nearest(self, latent: Tensor) -> Tensor:
        return kmeans.nearest(latent, self.centres(latent), self.prior)

    def moved(self, points: Tensor, members: Members) -> Self:
        """Refitted to these memberships. A component that lost most of its nodes stays put."""
        totals = as_array(members.sums(with_ones(points)))
        sums, sizes = totals[:, :-1], totals[:, -1]
        alive = sizes > self.sizes / 2
        means = np.where(alive[:, None], sums / sizes.clip(min=1e-6)[:, None], self.means)
        return replace(self, means=means, sizes=np.where(alive, sizes, self.sizes))

    def only(self, kept: np.ndarray) -> Self:
        return type(self)(self.means[kept], self.sizes[kept], self.prior)


class Posterior:
    """p(cluster | latent) on the sphere around the nodes' centre.

    Smoothing makes nodes' errors depend on one another, so the fitted variance would be far too
    sure. The variance is instead set so that a typical member of a distinct cluster gets about 0.9.
    """

    def __init__(self, components: Components, like: Tensor) -> None:
        means, sizes = components.centres(like)
        shares = (sizes + 1e-3) / (sizes + 1e-3).sum()
        self._origin = shares @ means
        self._directions = unit_rows(means - self._origin)
        log_weights = (SIZE_POWER * shares.log()).log_softmax(dim=0)
        variance = 1 / (BASE_PRECISION + math.log(len(means)))
        variances = means.new_full((len(means), 1), variance)
        self._mixture = Mixture(log_weights, self._directions, variances)

    def log_probabilities(self, latent: Tensor) -> Tensor:
        """A node of which nothing is known has a zero row, and gets the mixing weights."""
        return log_responsibilities(self._centred(latent), self._mixture)

    def closeness(self, latent: Tensor) -> Tensor:
        """The cosine with the nearest component."""
        return (self._centred(latent) @ self._directions.T).amax(dim=1)

    def _centred(self, latent: Tensor) -> Tensor:
        return unit_rows(latent - self._origin) * is_filled(latent)[:, None]


def search(
    sample: Sample, n_clusters: int, has_gaps: bool, generator: torch.Generator
) -> Components:
    """Many random starts, and some from trees, which k-means++ cannot match on many groups."""
    micro, prior = sample.micro, kmeans.size_prior(sample.points)
    n_clusters = min(n_clusters, len(micro.means))
    n_starts = max(1, min(MOST_STARTS, 2**21 // (n_clusters * len(micro.means))))
    seeds = kmeans.seeded(micro, n_clusters, n_starts, generator)
    solutions, fits = kmeans.refined(micro, seeds, 10, prior)
    gap_weight = GAP_WEIGHT * has_gaps
    merits = _merits(micro, solutions, fits, gap_weight)
    # The very best are mostly one solution, found several times.
    best = merits.argsort(descending=True)[::4][: min(MOST_FINALISTS, 128 // n_clusters)]
    starts = [Centres(solutions.means[start], solutions.sizes[start]) for start in best]
    for power in TREE_SIZE_POWERS[: None if has_gaps else 2]:  # the last wins only by its gaps
        tree = Agglomeration(as_array(micro.means), as_array(micro.sizes), size_power=power)
        starts.append(kmeans.merged(micro, tree.run(n_clusters)))
    return _polished(sample, starts, gap_weight)


def around(shard: Shard, latent: Tensor, given: Tensor, count: int, sample: Sample) -> Components:
    """The components of clusters made elsewhere. `given` covers all nodes; -1 is none."""
    own = given[shard.span]
    means, sizes = kmeans.centres_of(latent[own >= 0], own[own >= 0], count)
    sums, sizes = (shard.ranks.total(each) for each in (means * sizes[:, None], sizes))
    return Components.of(Centres(sums / sizes.clamp_min(1)[:, None], sizes), sample)


def choose(sample: Sample, rule: Rule) -> tuple[Components, list[Merge]]:
    """Merge micro-clusters for as long as two are alike; what is left sets the number.

    The merges end with the likest pair that was refused, if two clusters are left.
    """
    components = Components.of(sample.micro, sample)
    merges: list[Merge] = []
    while True:
        tree = Agglomeration(components.means, components.sizes, rule)
        groups = tree.run()
        if not tree.merges:
            return components, merges + tree.refused()
        merges += tree.merges
        components = _polished(sample, [kmeans.merged(components.centres(sample.points), groups)])


def _merits(data: Centres, solutions: Centres, fits: Tensor, gap_weight: float) -> Tensor:
    """The share of the variance that each solution explains, and a bonus for clear borders."""
    points, weights = data
    variation = weights @ (points - weights @ points / weights.sum()).square().sum(dim=1)
    merits = fits / (variation + 1e-12)
    return merits + gap_weight * kmeans.silhouette(data, solutions) if gap_weight else merits


def _polished(sample: Sample, starts: list[Centres], gap_weight: float = 0.0) -> Components:
    """Each start after EM on the sample, and of those the best by fit and by clear borders."""
    points, prior = sample.points, kmeans.size_prior(sample.points)
    data = Centres(points, points.new_ones(len(points)))
    ends = []
    for means, sizes in starts:
        end, fit = kmeans.refined(data, Centres(means[None], sizes[None]), 12, prior)
        centres = kmeans.occupied(Centres(end.means[0], end.sizes[0]))
        merit = float(_merits(data, end, fit, gap_weight))
        # A start that lost a component is no answer to the number that was asked for.
        ends.append(((len(centres.means), merit), centres))
    return Components.of(max(ends, key=lambda each: each[0])[1], sample)
