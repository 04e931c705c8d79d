"""Each cluster as a round Gaussian in the latent space."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.maths.members import Members
from nodesure.maths.rows import as_array, as_tensor, is_filled, unit_rows, with_ones
from nodesure.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Components:
    means: Floats
    sizes: Floats

    @classmethod
    def of(cls, totals: Tensor) -> Self:
        """From each cluster's sum of rows, with its size as the last column."""
        sums, sizes = as_array(totals[:, :-1]), as_array(totals[:, -1])
        return cls(sums / sizes.clip(min=1e-6)[:, None], sizes)

    def moved(self, points: Tensor, members: Members, scale: float) -> Self:
        """Refitted to a sample, 1 in `scale`. One that lost most of its nodes stays put."""
        new = self.of(members.sums(with_ones(points)) * scale)
        alive = new.sizes > self.sizes / 2
        means = np.where(alive[:, None], new.means, self.means)
        return type(self)(means, np.where(alive, new.sizes, self.sizes))

    def only(self, kept: np.ndarray) -> Self:
        return type(self)(self.means[kept], self.sizes[kept])


class Posterior:
    """p(k | z) is proportional to  size_k^a exp(c cos(z - centre, mean_k - centre)).

    Smoothing makes nodes' errors depend on one another, so a fitted variance would be far too
    sure. The precision c is instead fixed, and grows with the log of the number of clusters.
    """

    def __init__(self, components: Components, recipe: Recipe, like: Tensor) -> None:
        means, sizes = as_tensor(components.means, like), as_tensor(components.sizes, like) + 1e-3
        self._centre = sizes @ means / sizes.sum()
        self._directions = unit_rows(means - self._centre)
        self._log_weights = recipe.weight_power * sizes.log()
        self._precision = recipe.base_precision + math.log(len(means))

    def cosines(self, latent: Tensor) -> Tensor:
        """With each component. A node of which nothing is known has a zero row, and gets zeros."""
        centred = unit_rows(latent - self._centre) * is_filled(latent)[:, None]
        return centred @ self._directions.T

    def log_probabilities(self, cosines: Tensor) -> Tensor:
        return self._log_weights.add(cosines, alpha=self._precision).log_softmax(dim=1)
