"""Leading eigenvectors of the degree-regularised adjacency, which see even faint groups."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats, Groups
from nodesure.maths.rows import as_array, unit_rows
from nodesure.maths.subspace import eigen, orthonormaliser
from nodesure.runtime.shard import Propagator, Shard

FILTER_DEGREES: tuple[int, ...] = (3, 6, 8, 8)
GUESS_WEIGHT = 30.0  # for rows of length 1, beside unit noise in each column
SPARE_COLUMNS = 8  # the last few converge slowly


class Spectrum(NamedTuple):
    values: Floats
    vectors: Floats  # rows of length 1 or 0, for all nodes on the first rank

    @classmethod
    def fit(
        cls,
        shard: Shard,
        islands: Groups,
        width: int,
        generator: torch.Generator,
        guess: Floats | None = None,
    ) -> Self:
        """`islands` has each node's component, or -1. A small one would only use up a vector.

        From a `guess`, which has the shard's rows, half of the rounds are enough.
        """
        sizes = np.bincount(islands + 1)[islands + 1] * (islands >= 0)
        counted = sizes * width >= sizes.max()
        columns = min(width + SPARE_COLUMNS, int(counted.sum()))
        start = torch.randn(shard.n_local, columns, generator=shard.own_generator(generator))
        degrees = FILTER_DEGREES
        if guess is not None:
            start[:, : guess.shape[1]].add_(torch.from_numpy(guess), alpha=GUESS_WEIGHT)
            degrees = degrees[:2]
        start = start.mul_(torch.from_numpy(counted[shard.span, None])).to(shard.device)
        values, vectors = leading_eigenvectors(
            shard, shard.scaled(shard.mean_degree), start, degrees
        )
        return cls(
            as_array(values[:width]), as_array(shard.collected(unit_rows(vectors[:, :width])))
        )

    def weights(self, n_clusters: int, fall: int) -> Floats:
        """1 for as many vectors as there are clusters, and then falling for as many more."""
        values = self.values[: 2 * n_clusters].clip(min=1e-3)
        ratios = values / values[min(n_clusters, len(values)) - 1]
        return np.asarray(ratios.clip(max=1) ** fall)


def leading_eigenvectors(
    shard: Shard, matrix: Propagator, start: Tensor, degrees: tuple[int, ...] = FILTER_DEGREES
) -> tuple[Tensor, Tensor]:
    """Chebyshev-filtered subspace iteration from the local rows of a random block.

    The matrix has no negative entry. Rows that are zero throughout a component stay zero.
    """
    radius, floor = _spectral_radius(shard, matrix, start[:, :1].abs()), 0.0
    block, values = start, start.new_empty(0)
    for degree in degrees:
        block = _filtered(matrix, block, -radius, max(floor, -radius / 2), degree)
        gram, action = (shard.total(block.T @ other) for other in (block, matrix @ block))
        basis = orthonormaliser(gram)
        values, rotation = eigen(basis.T @ action @ basis)
        values, mixing = shard.from_first((values.cpu(), (basis @ rotation).cpu()))
        block, floor = block @ mixing.to(block.device), min(float(values[-1]), 0.95 * radius)
    return values.to(block.device), block


def _spectral_radius(shard: Shard, matrix: Propagator, positive: Tensor) -> float:
    length = 0.0
    for _ in range(12):
        positive = matrix @ (positive / max(length, 1e-20) if length else positive)
        length = float(shard.total(positive.square().sum()).sqrt())
    return max(length, 1e-6)


def _filtered(matrix: Propagator, block: Tensor, low: float, high: float, degree: int) -> Tensor:
    """Damp the eigenvalues in low..high and raise those above. Overwrites `block`."""
    centre, half = (high + low) / 2, (high - low) / 2
    previous = block
    current = matrix.accumulate(block.clone(), block, keep=-centre / half, scale=1 / half)
    for _ in range(degree - 1):
        matrix.accumulate(previous, current, keep=-1, scale=2 / half)
        previous, current = current, previous.add_(current, alpha=-2 * centre / half)
    return current
