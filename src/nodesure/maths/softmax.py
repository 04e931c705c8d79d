"""Regularised multinomial regression, in two shapes."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from nodesure.maths.precision import product_dtype
from nodesure.maths.subspace import eigen

STEPS = 60
BIAS_INPUT = 0.5
NEWTON_STEPS, NEWTON_TOLERANCE = 25, 1e-4


def fit_affine(inputs: Tensor, targets: Tensor, subsets: Tensor, ridge: float) -> Tensor:
    """`fit_softmax` with a bias, as the last row of each model's weights.

    Each model centres the inputs on its own rows. That keeps the ridge off the class shares, and
    the other rows out of its optimum.
    """
    centre = inputs.mean(dim=0)
    padded = pad(inputs - centre, (0, 1), value=BIAS_INPUT)
    shifts = subsets @ padded / subsets.sum(dim=1, keepdim=True).clamp_min(1)
    shifts[:, -1] = 0
    weights = fit_softmax(padded, targets, subsets, ridge, shifts)
    centres = (centre + shifts[:, :-1])[..., None]
    weights[:, -1] = BIAS_INPUT * weights[:, -1] - (centres * weights[:, :-1]).sum(dim=1)
    return weights


def fit_softmax(
    inputs: Tensor, targets: Tensor, subsets: Tensor, ridge: float, shifts: Tensor | None = None
) -> Tensor:
    """One model for each row of `subsets` (models, n), fitted together: (models, width, classes).

    Model k sees `inputs - shifts[k]`. Nesterov's method, preconditioned by the inputs' covariance,
    which bounds the curvature.
    """
    shifts = inputs.new_zeros(len(subsets), inputs.shape[1]) if shifts is None else shifts
    variances, axes = eigen(inputs.T @ inputs)
    rotated, rates = inputs @ axes, 1 / (0.4 * variances.clamp_min(0)[:, None] + ridge)
    shape = (len(subsets), targets.shape[1])
    offsets = (shifts @ axes).T.repeat_interleave(shape[1], dim=1)
    weights = previous = torch.zeros_like(offsets)
    rotated = rotated.to(product_dtype(rotated))
    # Rows come last, where softmax over a few classes is many times faster.
    targets, subsets = targets.T.contiguous(), subsets[:, None]
    for step in range(STEPS):
        ahead, previous = weights + step / (step + 4) * (weights - previous), weights
        scores = (ahead.T.to(rotated.dtype) @ rotated.T).to(ahead.dtype)
        scores = scores.sub_((offsets * ahead).sum(dim=0)[:, None]).unflatten(0, shape)
        errors = scores.softmax(dim=1).sub_(targets).mul_(subsets).flatten(0, 1)
        gradient = (errors.to(rotated.dtype) @ rotated).T - offsets * errors.sum(dim=1)
        weights = ahead - rates * (gradient + ridge * ahead)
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
        if step.norm() < NEWTON_TOLERANCE:
            break
    return weights.float()
