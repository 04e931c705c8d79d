"""Eigenvectors of small symmetric matrices."""

import torch
from torch import Tensor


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
