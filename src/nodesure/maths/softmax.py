"""Regularised multinomial regression, in two shapes."""

import torch
from torch import Tensor

from nodesure.maths.precision import product_dtype

STEPS = 60
NEWTON_STEPS = 25


def fit_softmax(inputs: Tensor, targets: Tensor, subsets: Tensor, ridge: float) -> Tensor:
    """One model for each row of `subsets` (models, n), fitted together: (models, width, classes).

    Nesterov's method, preconditioned by the inputs' covariance, which bounds the curvature.
    """
    variances, axes = torch.linalg.eigh(inputs.T @ inputs)
    rotated, rates = inputs @ axes, 1 / (0.4 * variances.clamp_min(0)[:, None] + ridge)
    shape = (len(subsets), targets.shape[1])
    weights = previous = inputs.new_zeros(inputs.shape[1], shape[0] * shape[1])
    rotated = rotated.to(product_dtype(rotated))
    for step in range(STEPS):
        ahead, previous = weights + step / (step + 4) * (weights - previous), weights
        scores = (rotated @ ahead.to(rotated.dtype)).to(ahead.dtype)
        errors = scores.unflatten(1, shape).softmax(dim=2).sub_(targets[:, None])
        errors = errors.mul_(subsets.T[..., None]).flatten(1).to(rotated.dtype)
        gradient = rotated.T @ errors + ridge * ahead
        weights = ahead - rates * gradient
    unrotated: Tensor = (axes @ weights).unflatten(1, shape)
    return unrotated.transpose(0, 1).contiguous()


def fit_blend(scores: Tensor, classes: Tensor, prior: Tensor, strength: float) -> Tensor:
    """The weights of a few experts' (n, classes, experts) scores, drawn towards `prior`."""
    scores, weights = scores.double(), prior.double()
    observed = scores[torch.arange(len(scores)), classes].sum(dim=0)
    ridge = strength * torch.eye(len(prior), dtype=scores.dtype, device=scores.device)
    for _ in range(NEWTON_STEPS):
        probabilities = (scores @ weights).softmax(dim=1)[..., None]
        expected = (probabilities * scores).sum(dim=1, keepdim=True)
        spread = ((scores - expected) * probabilities.sqrt()).flatten(0, 1)
        gradient = observed - expected.sum(dim=(0, 1)) - strength * (weights - prior)
        step = torch.linalg.solve(spread.T @ spread + ridge, gradient)
        weights = weights + step / step.norm().clamp_min(0.3) * 0.3
    return weights.float()
