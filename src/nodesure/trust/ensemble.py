"""Would another fit put a node with the same companions? Fresh mixtures on views of the latent."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats, Integers
from nodesure.maths import kmeans
from nodesure.maths.kmeans import Centres
from nodesure.maths.merging import Agglomeration, Rule
from nodesure.maths.rows import as_array, as_tensor, chunks, rows_by_group
from nodesure.maths.views import keep_mask

COLUMN_DROP = 0.2
MOST_STARTS = 4
LEAST_PIECES = 96
MOST_NEARBY = 8  # so that a node's cost does not grow with the number of clusters


@dataclass(frozen=True, eq=False)
class Ensemble:
    means: Floats  # (members, components, width); zero in the columns that a member does not see
    sizes: Floats
    prior: float
    nearby: Integers  # (clusters, members, few): the components that hold most of each cluster
    overlaps: Floats  # Jaccard's index with each of those

    @classmethod
    def fit(
        cls,
        points: Tensor,
        micro: Centres,
        groups: Tensor,
        n_groups: int,
        n_members: int,
        generator: torch.Generator,
        merge_similarity: float | None = None,
    ) -> Self:
        """Clusters that came from merging alike groups are set beside others made in that way."""
        prior, parts = kmeans.size_prior(points) * (1 - COLUMN_DROP), []
        count = min(n_groups, len(micro.means))
        for _ in range(n_members):
            kept = keep_mask(points.shape[1], COLUMN_DROP, generator, points.device)
            view = Centres(micro.means * kept, micro.sizes)
            starts = _starts(view, count, merge_similarity, generator)
            found, fits = kmeans.refined(view, starts, 10, prior)
            member = Centres(*(part[fits.argmax()] for part in found))
            cells = groups * count + kmeans.nearest(points, member, prior)
            both = torch.bincount(cells, minlength=n_groups * count).view(n_groups, count)
            shared, nearby = both.topk(min(MOST_NEARBY, count), dim=1)
            either = both.sum(dim=1, keepdim=True) + both.sum(dim=0)[nearby] - shared
            parts.append((*member, nearby, shared / either.clamp_min(1)))
        means, sizes, nearby, overlaps = map(torch.stack, zip(*parts, strict=True))
        by_cluster = (as_array(each.transpose(0, 1)) for each in (nearby, overlaps))
        return cls(as_array(means), as_array(sizes), prior, *by_cluster)

    def only(self, kept: np.ndarray) -> Self:
        return replace(self, nearby=self.nearby[kept], overlaps=self.overlaps[kept])

    def agreement(self, latent: Tensor, groups: Tensor) -> Tensor:
        """From 0 to 1: the overlap of a node's cluster with its component, over the members."""
        agreement, members = latent.new_empty(len(latent)), np.arange(len(self.means))[:, None]
        by_cluster = rows_by_group(groups, len(self.nearby))
        for nodes, nearby, overlaps in zip(by_cluster, self.nearby, self.overlaps, strict=True):
            parts = (as_tensor(each[members, nearby], latent) for each in (self.means, self.sizes))
            centres = Centres(*parts)
            for rows in chunks(len(nodes), nearby.size, latent.device):
                chosen = kmeans.scores(latent[nodes[rows]], centres, self.prior).argmax(dim=2)
                agreement[nodes[rows]] = as_tensor(overlaps, latent).gather(1, chosen).mean(dim=0)
        return agreement


def _starts(
    view: Centres, count: int, merge_similarity: float | None, generator: torch.Generator
) -> Centres:
    if merge_similarity is None:
        return kmeans.seeded(view, count, max(1, min(MOST_STARTS, 256 // count)), generator)
    seeds = kmeans.seeded(view, min(max(LEAST_PIECES, 2 * count), len(view.means)), 1, generator)
    (means,), (sizes,) = kmeans.refined(view, seeds, 3, 0.0)[0]
    pieces = Centres(means, sizes.clamp_min(1e-3))
    # Any two may merge, so that the count is reached, but alike ones go first.
    tree = Agglomeration(as_array(means), as_array(pieces.sizes), Rule(merge_similarity, np.inf))
    return Centres(*(part[None] for part in kmeans.merged(pieces, tree.run(count))))
