"""A linear layer whose weights are independent Gaussians, or plain numbers."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from nodesure.maths.gaussians import kl_divergence, sample
from nodesure.maths.propagation import SparseMatrix


class Affine(NamedTuple):
    """One draw of a layer's weights. Call it on as many inputs as should share the draw."""

    weight: Tensor  # (inputs, outputs)
    bias: Tensor | None

    def __call__(self, inputs: Tensor | SparseMatrix) -> Tensor:
        if self.bias is None:
            return inputs @ self.weight
        if isinstance(inputs, SparseMatrix):
            return inputs @ self.weight + self.bias
        return nn.functional.linear(inputs, self.weight.T, self.bias)


class GaussianLinear(nn.Module):
    """Each weight is N(mean, softplus(raw_deviation)^2); the bias is a plain number.

    `raw_deviation` is the starting value (-5 is a deviation of 0.0067). None makes the layer
    deterministic. Means start Glorot-uniform. The layer is made on the generator's device.
    """

    def __init__(
        self,
        n_inputs: int,
        n_outputs: int,
        generator: torch.Generator,
        raw_deviation: float | None = None,
        bias: bool = True,
    ) -> None:
        super().__init__()
        bound = math.sqrt(6 / (n_inputs + n_outputs))
        mean = torch.empty(n_inputs, n_outputs, device=generator.device)
        self.mean = nn.Parameter(mean.uniform_(-bound, bound, generator=generator))
        self.bias = nn.Parameter(mean.new_zeros(n_outputs)) if bias else None
        self.raw_deviation = (
            None if raw_deviation is None else nn.Parameter(torch.full_like(mean, raw_deviation))
        )

    @property
    def deviation(self) -> Tensor:
        if self.raw_deviation is None:
            return torch.zeros_like(self.mean)
        return softplus(self.raw_deviation)

    def draw(self, generator: torch.Generator | None) -> Affine:
        """A sample of the weights, or their means if there is no generator."""
        if generator is None or self.raw_deviation is None:
            return Affine(self.mean, self.bias)
        return Affine(sample(self.mean, self.deviation, generator), self.bias)

    def forward(
        self, inputs: Tensor | SparseMatrix, generator: torch.Generator | None = None
    ) -> Tensor:
        return self.draw(generator)(inputs)

    def kl(self, prior_variance: float) -> Tensor:
        """The KL from the weights to N(0, prior_variance), summed. Zero if deterministic."""
        if self.raw_deviation is None:
            return self.mean.new_zeros(())
        return kl_divergence(self.mean, self.deviation.square(), 0.0, prior_variance).sum()

    def hyperprior(
        self, mean_strength: float, deviation_strength: float, raw_deviation_centre: float
    ) -> Tensor:
        """Minus the log of Gaussian hyperpriors with these precisions, up to a constant."""
        penalty = mean_strength * self.mean.square().sum()
        if self.raw_deviation is not None:
            distance = (self.raw_deviation - raw_deviation_centre).square().sum()
            penalty = penalty + deviation_strength * distance
        return penalty / 2


def gaussian_layers(module: nn.Module) -> list[GaussianLinear]:
    return [layer for layer in module.modules() if isinstance(layer, GaussianLinear)]


def prior_penalty(
    module: nn.Module,
    prior_variance: float,
    mean_hyperprior_variance: float | None,
    deviation_hyperprior_variance: float | None,
    raw_deviation_centre: float = 0.0,
) -> Tensor:
    """The KL and the hyperpriors, over all layers. An absent hyperprior is infinitely wide."""
    variances = (mean_hyperprior_variance, deviation_hyperprior_variance)
    for_means, for_deviations = (1 / (variance or math.inf) for variance in variances)
    terms = [
        layer.kl(prior_variance) + layer.hyperprior(for_means, for_deviations, raw_deviation_centre)
        for layer in gaussian_layers(module)
    ]
    return torch.stack(terms).sum()
