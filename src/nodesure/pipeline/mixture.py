"""The mixture over the latent space: a search for its components, and their posterior."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nodesure.maths import kmeans
from nodesure.maths.kmeans import Centres
from nodesure.maths.merging import Agglomeration, Merge, Rule
from nodesure.maths.mixture import Mixture, log_responsibilities
from nodesure.maths.rows import Floats, as_array, as_tensor, is_filled, unit_rows
from nodesure.maths.shard import Shard

SAMPLE_SIZE = 20_000
LEAST_MICRO = 256
MOST_MICRO = 2048
MOST_STARTS = 96
MOST_FINALISTS = 6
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
        wanted = 4 * n_clusters if n_clusters else min(len(nodes) // 12, MOST_MICRO)
        micro = kmeans.micro_clusters(points, min(max(wanted, LEAST_MICRO), len(nodes)), generator)
        return cls(nodes, points, shard.ranks.from_first(micro))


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

    def moved(self, points: Tensor, members: Tensor) -> Self:
        """Refitted to these memberships. A component that lost most of its nodes stays put."""
        sizes, sums = as_array(members.sum(dim=0)), as_array(members.T @ points)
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
        self._mixture = Mixture(log_weights, self._directions, torch.full_like(means, variance))

    def log_probabilities(self, latent: Tensor) -> Tensor:
        """A node of which nothing is known has a zero row, and gets the mixing weights."""
        return log_responsibilities(self._centred(latent), self._mixture)

    def closeness(self, latent: Tensor) -> Tensor:
        """The cosine with the nearest component."""
        return (self._centred(latent) @ self._directions.T).amax(dim=1)

    def _centred(self, latent: Tensor) -> Tensor:
        return unit_rows(latent - self._origin) * is_filled(latent)[:, None]


def search(sample: Sample, n_clusters: int, generator: torch.Generator) -> Components:
    """The likeliest of many starts. One is Ward's, which k-means++ cannot match on many groups."""
    micro, prior = sample.micro, kmeans.size_prior(sample.points)
    n_clusters = min(n_clusters, len(micro.means))
    n_starts = max(1, min(MOST_STARTS, 2**21 // (n_clusters * len(micro.means))))
    random = kmeans.seeded(micro, n_clusters, n_starts, generator)
    ward = _merged(
        micro, Agglomeration(as_array(micro.means), as_array(micro.sizes)).run(n_clusters)
    )
    starts = Centres(
        *(torch.cat([many, one[None]]) for many, one in zip(random, ward, strict=True))
    )
    solutions, fits = kmeans.refined(micro, starts, 10, prior)
    finalists = fits.topk(min(len(fits), max(1, min(MOST_FINALISTS, 128 // n_clusters)))).indices
    return _polished(sample, Centres(*(part[finalists] for part in solutions)))


def around(shard: Shard, latent: Tensor, given: Tensor, count: int, sample: Sample) -> Components:
    """The components of clusters made elsewhere. `given` covers all nodes; -1 is none."""
    own = given[shard.span]
    means, sizes = kmeans.centres_of(latent[own >= 0], own[own >= 0], count)
    sums, sizes = (shard.ranks.total(each) for each in (means * sizes[:, None], sizes))
    return Components.of(Centres(sums / sizes.clamp_min(1)[:, None], sizes), sample)


def choose(
    shard: Shard, latent: Tensor, sample: Sample, similarity: float, min_size: int
) -> tuple[Components, list[Merge]]:
    """Merge micro-clusters for as long as two are alike; what is left sets the number.

    The merges end with the likest pair that was refused, if two clusters are left.
    """
    components = replace(Components.of(sample.micro, sample), prior=0.0)
    merges: list[Merge] = []
    while True:
        groups = shard.ranks.joined(components.nearest(latent), shard.n_nodes)
        merged, done = _merge_alike(shard, latent, groups, components, similarity, min_size)
        if not done.merges:
            return components, merges + done.refused()
        merges += done.merges
        components = shard.ranks.from_first(_polished(sample, Centres(*(p[None] for p in merged))))


def _merge_alike(
    shard: Shard,
    latent: Tensor,
    groups: Tensor,
    components: Components,
    similarity: float,
    min_size: int,
) -> tuple[Centres, Agglomeration]:
    count = len(components.means)
    known = shard.ranks.joined(is_filled(latent).long(), shard.n_nodes).bool()
    sizes = torch.bincount(groups[known], minlength=count) + 1e-3
    centres = Centres(as_tensor(components.means, latent), sizes)
    rule = Rule(similarity, as_array(shard.links(groups, count)).astype(np.float64), min_size)
    agglomeration = Agglomeration(components.means, as_array(sizes), rule)
    return _merged(centres, agglomeration.run()), agglomeration


def _merged(centres: Centres, groups: np.ndarray) -> Centres:
    members = torch.zeros(groups.max() + 1, len(groups), device=centres.means.device)
    members[torch.from_numpy(groups), torch.arange(len(groups))] = centres.sizes
    sizes = members.sum(dim=1)
    return Centres(members @ centres.means / sizes[:, None], sizes)


def _polished(sample: Sample, starts: Centres) -> Components:
    points = Centres(sample.points, sample.points.new_ones(len(sample.points)))
    solutions, fits = kmeans.refined(points, starts, 12, kmeans.size_prior(sample.points))
    # A start that lost a component is no answer to the number that was asked for.
    best = int((fits.double() + len(points.means) * (solutions.sizes > 0).sum(dim=1)).argmax())
    return Components.of(kmeans.occupied(Centres(*(part[best] for part in solutions))), sample)
