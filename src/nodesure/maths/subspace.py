"""Leading eigenvectors of symmetric matrices, small or too large to form."""

import torch
from torch import Tensor

from nodesure.maths.ranks import Ranks
from nodesure.maths.shard import Propagator

FILTER_DEGREES = (3, 6, 8, 8)


def eigen(symmetric: Tensor) -> tuple[Tensor, Tensor]:
    """Eigenvalues, falling, and their vectors. Each vector's largest entry is positive."""
    # On the processor: at these sizes a card's solver is slower, and may fail to converge.
    values, vectors = torch.linalg.eigh(symmetric.cpu())
    values, vectors = values.flip(0), vectors.flip(1)
    vectors = vectors * vectors.gather(0, vectors.abs().argmax(dim=0, keepdim=True)).sign()
    return values.to(symmetric.device), vectors.to(symmetric.device)


def orthonormaliser(gram: Tensor) -> Tensor:
    """What makes a block with this Gram matrix orthonormal. Dependent columns are lost."""
    scales = gram.diagonal().clamp_min(1e-30).rsqrt()
    values, vectors = eigen(gram * scales * scales[:, None])
    kept = values > 1e-6 * values[0]
    return scales[:, None] * vectors[:, kept] * values[kept].rsqrt()


def leading_eigenvectors(matrix: Propagator, start: Tensor, ranks: Ranks) -> tuple[Tensor, Tensor]:
    """Chebyshev-filtered subspace iteration from the local rows of a random block.

    The matrix has no negative entry. Rows that are zero throughout a component stay zero.
    """
    radius, floor = spectral_radius(matrix, start[:, :1].abs(), ranks), 0.0
    block, values = start, start.new_empty(0)
    for degree in FILTER_DEGREES:
        block = _filtered(matrix, block, -radius, max(floor, -radius / 2), degree)
        gram, action = (ranks.total(block.T @ other) for other in (block, matrix @ block))
        basis = orthonormaliser(gram)
        values, rotation = eigen(basis.T @ action @ basis)
        values, mixing = ranks.from_first((values.cpu(), (basis @ rotation).cpu()))
        block, floor = block @ mixing.to(block.device), min(float(values[-1]), 0.95 * radius)
    return values.to(block.device), block


def spectral_radius(matrix: Propagator, positive: Tensor, ranks: Ranks) -> float:
    length = 0.0
    for _ in range(12):
        positive = matrix @ (positive / max(length, 1e-20) if length else positive)
        length = float(ranks.total(positive.square().sum()).sqrt())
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
