"""A mixture of equally wide, round Gaussians fitted by hard EM: k-means with mixing weights.

The search runs on a few hundred weighted micro-clusters, where a restart costs almost nothing.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nodesure.maths.rows import by_chunks, chunks, sums_by_group, with_ones

SEEDING_ROUNDS = 8
POINTS_PER_CENTRE = 32  # a larger sample would place micro-clusters no better


class Centres(NamedTuple):
    """A leading axis, where present, holds independent solutions."""

    means: Tensor  # (..., k, width)
    sizes: Tensor  # (..., k)


def scores(points: Tensor, centres: Centres, prior: float = 0.0) -> Tensor:
    """The log joint density times twice the variance, up to a constant per point: (..., n, k)."""
    means, sizes = centres
    shares = sizes / sizes.sum(dim=-1, keepdim=True)
    offsets = prior * (shares + 1e-4).log() - means.square().sum(dim=-1)
    return (points @ (2 * means).mT).add_(offsets[..., None, :])


def nearest(points: Tensor, centres: Centres, prior: float = 0.0) -> Tensor:
    def best(rows: slice) -> Tensor:
        return scores(points[rows], centres, prior).argmax(dim=1)

    return by_chunks(best, len(points), len(centres.means), points.device)


def centres_of(points: Tensor, groups: Tensor, n_groups: int) -> Centres:
    sizes = torch.bincount(groups, minlength=n_groups).to(points.dtype)
    return Centres(sums_by_group(points, groups, n_groups) / sizes.clamp_min(1)[:, None], sizes)


def clearness(points: Tensor, groups: Tensor, n_groups: int, gap_weight: float) -> float:
    """After a few steps of EM from these groups: the silhouette, plus the variance explained."""
    data, start = (
        Centres(points, points.new_ones(len(points))),
        centres_of(points, groups, n_groups),
    )
    (means,), _ = refined(data, Centres(start.means[None], start.sizes[None]), 0.0, steps=2)[0]

    def distances(rows: slice) -> Tensor:
        return torch.cdist(points[rows], means).topk(2, dim=1, largest=False).values

    own, other = by_chunks(distances, len(points), n_groups, points.device).T
    silhouette = (1 - own / other.clamp_min(1e-9)).mean()
    unexplained = own.square().mean() / points.var(dim=0, correction=0).sum().clamp_min(1e-9)
    return float(gap_weight * silhouette + 1 - unexplained)


def occupied(centres: Centres) -> Centres:
    return Centres(centres.means[centres.sizes > 0], centres.sizes[centres.sizes > 0])


def generator_of(random: np.random.Generator) -> torch.Generator:
    return torch.Generator().manual_seed(int(random.integers(2**62)))


def micro_clusters(points: Tensor, count: int, generator: torch.Generator) -> Centres:
    """At most `count` small clusters of a sample. Seeds favour distant points and small groups."""
    points = points[torch.randperm(len(points), generator=generator)[: POINTS_PER_CENTRE * count]]
    count = min(count, len(points))
    distances, seeds = torch.ones(len(points), device=points.device), points[:0]
    lengths = points.square().sum(dim=1)
    for batch in torch.arange(count).tensor_split(min(SEEDING_ROUNDS, count)):
        chosen = torch.multinomial(distances.cpu() + 1e-12, len(batch), generator=generator)
        fresh = Centres(points[chosen], torch.ones(len(batch), device=points.device))
        gaps = (lengths - scores(points, fresh).amax(dim=1)).clamp_min(0)
        distances = torch.minimum(distances, gaps) if len(seeds) else gaps
        seeds = torch.cat([seeds, fresh.means])
    centres = Centres(seeds, torch.ones(len(seeds), device=points.device))
    for _ in range(3):
        centres = occupied(centres_of(points, nearest(points, centres), len(centres.means)))
    return centres


def seeded(data: Centres, n_clusters: int, n_starts: int, generator: torch.Generator) -> Centres:
    """Greedy k-means++ on a few weighted points, for all starts at once."""
    points, weights = data
    starts, pairs = torch.arange(n_starts), torch.cdist(points, points).square_()
    distances = torch.full((n_starts, len(points)), 1e6, device=points.device)
    chosen = []
    for index in range(n_clusters):
        odds = (distances * weights).cpu() + 1e-12
        tries = torch.multinomial(odds, 3 if index else 1, replacement=True, generator=generator)
        gaps = torch.minimum(distances[:, None], pairs[tries])
        best = (gaps @ weights).argmin(dim=1).cpu()
        distances = gaps[starts, best]
        chosen.append(points[tries[starts, best]])
    return Centres(torch.stack(chosen, dim=1), weights.new_ones(n_starts, n_clusters))


def refined(
    data: Centres, starts: Centres, prior: float, steps: int = 10
) -> tuple[Centres, Tensor]:
    """Hard EM from each start on weighted points: the solutions, and how well each fits."""
    (points, weights), (n_starts, count) = data, starts.sizes.shape
    weighted = with_ones(points) * weights[:, None]
    centres, before = starts, None
    for _ in range(steps):
        parts = chunks(len(points), n_starts * count, points.device)
        maxima = [scores(points[rows], centres, prior).max(dim=2) for rows in parts]
        best, groups = (torch.cat(each, dim=1) for each in zip(*maxima, strict=True))
        if before is not None and groups.equal(before):
            break
        before, sums = groups, weighted.new_zeros(n_starts, count, weighted.shape[1])
        sums.scatter_add_(1, *torch.broadcast_tensors(groups[..., None], weighted))
        sizes = sums[..., -1:]
        means = torch.where(sizes > 0, sums[..., :-1] / sizes.clamp_min(1e-6), centres.means)
        centres = Centres(means, sizes[..., 0])
    return centres, best @ weights
