"""Would another fit put a node with the same companions? Fresh mixtures on views of the latent."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.maths import kmeans
from nodesure.maths.kmeans import Centres
from nodesure.maths.rows import as_array, as_tensor
from nodesure.maths.views import keep_mask

COLUMN_DROP = 0.2
MOST_STARTS = 4


@dataclass(frozen=True, eq=False)
class Ensemble:
    means: Floats  # (members, components, width); zero in the columns that a member does not see
    sizes: Floats
    prior: float
    overlaps: npt.NDArray[np.float16]  # (members, components, clusters): Jaccard's index

    @classmethod
    def fit(
        cls,
        points: Tensor,
        micro: Centres,
        groups: Tensor,
        n_groups: int,
        n_members: int,
        generator: torch.Generator,
    ) -> Self:
        prior, members, overlaps = kmeans.size_prior(points) * (1 - COLUMN_DROP), [], []
        count = min(n_groups, len(micro.means))
        for _ in range(n_members):
            kept = keep_mask(points.shape[1], COLUMN_DROP, generator, points.device)
            view = Centres(micro.means * kept, micro.sizes)
            starts = kmeans.seeded(view, count, max(1, min(MOST_STARTS, 256 // count)), generator)
            found, fits = kmeans.refined(view, starts, 10, prior)
            members.append(Centres(*(part[fits.argmax()] for part in found)))
            cells = kmeans.nearest(points, members[-1], prior) * n_groups + groups
            both = torch.bincount(cells, minlength=count * n_groups).view(count, n_groups)
            either = both.sum(dim=1, keepdim=True) + both.sum(dim=0) - both
            overlaps.append(both / either.clamp_min(1))
        means, sizes = (as_array(torch.stack(part)) for part in zip(*members, strict=True))
        return cls(means, sizes, prior, as_array(torch.stack(overlaps).half()))

    def only(self, kept: np.ndarray) -> Self:
        return type(self)(self.means, self.sizes, self.prior, self.overlaps[:, :, kept])

    def agreement(self, latent: Tensor, groups: Tensor) -> Tensor:
        """From 0 to 1: the overlap of a node's cluster with its component, over the members."""
        total = latent.new_zeros(len(latent))
        for means, sizes, overlap in zip(self.means, self.sizes, self.overlaps, strict=True):
            member = Centres(as_tensor(means, latent), as_tensor(sizes, latent))
            total += as_tensor(overlap, latent)[kmeans.nearest(latent, member, self.prior), groups]
        return total / len(self.means)
