"""Gaussians with diagonal covariance. The last axis holds the dimensions."""

import math

import torch
from torch import Tensor

LOG_TWO_PI = math.log(2 * math.pi)


def sample(mean: Tensor, deviation: Tensor, generator: torch.Generator) -> Tensor:
    """One draw, differentiable in both parameters. The generator may live on any device."""
    noise = torch.randn(mean.shape, generator=generator, device=generator.device, dtype=mean.dtype)
    return torch.addcmul(mean, deviation, noise.to(mean.device))


def log_density(points: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
    """log N(points; mean, variance), summed over the last axis. Shapes broadcast."""
    return -0.5 * (LOG_TWO_PI + variance.log() + (points - mean).square() / variance).sum(dim=-1)


def kl_divergence(
    mean: Tensor, variance: Tensor, other_mean: Tensor | float, other_variance: Tensor | float
) -> Tensor:
    """KL(N(mean, variance) || N(other_mean, other_variance)), summed over the last axis."""
    ratio = variance / other_variance
    shift = (mean - other_mean).square() / other_variance
    return 0.5 * (ratio - ratio.log() + shift - 1).sum(dim=-1)


def pairwise_log_density(points: Tensor, means: Tensor, variances: Tensor) -> Tensor:
    """The log density of each of n points under each of k Gaussians, (n, k).

    Round Gaussians may have one column of `variances`, which halves the work.
    """
    # Expanding the square cancels large terms, so move the origin among the Gaussians first.
    origin = means.detach().mean(dim=0)
    points, means = points - origin, means - origin
    precisions = variances.reciprocal()
    at_origin = log_density(torch.zeros_like(origin), means, variances)
    linear = torch.addmm(at_origin, points, (means * precisions).T)
    squares = points.square().sum_to_size(len(points), variances.shape[1])
    return torch.addmm(linear, squares, precisions.T, alpha=-0.5)


def pairwise_kl(mean: Tensor, variance: Tensor, means: Tensor, variances: Tensor) -> Tensor:
    """The KL from each of n Gaussians to each of k others, (n, k)."""
    entropy = 0.5 * (1 + LOG_TWO_PI + variance.log()).sum(dim=1, keepdim=True)
    widening = 0.5 * variance @ variances.reciprocal().T
    return widening - pairwise_log_density(mean, means, variances) - entropy
