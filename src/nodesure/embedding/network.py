"""The default pipeline's network. Propagation is done beforehand, so a step's cost is fixed."""

import torch
from torch import Tensor, nn

from nodesure.embedding.contrastive import ProjectionHead
from nodesure.training.layers import GaussianLinear, gaussian_layers

LEAST_HIDDEN = 64
MOST_HIDDEN = 512


class NeighbourhoodEncoder(nn.Module):
    """One wide layer over a node's own signal and, kept apart from it, its neighbourhood's."""

    def __init__(self, width: int, generator: torch.Generator, raw_deviation: float | None) -> None:
        super().__init__()
        self.n_hidden = max(LEAST_HIDDEN, min(4 * width, MOST_HIDDEN))
        self.n_projected = self.n_hidden // 4
        self.layer = GaussianLinear(2 * width, self.n_hidden, generator, raw_deviation)
        self.head = ProjectionHead(self.n_hidden, self.n_projected, generator, raw_deviation)

    def forward(
        self, inputs: Tensor, generator: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        """Hidden units and their projections, under one draw of the weights or their means."""
        hidden = self.layer(inputs, generator).relu_()
        return hidden, self.head(hidden, generator)

    @torch.no_grad()
    def load_draw(self, source: "NeighbourhoodEncoder", generator: torch.Generator) -> None:
        """Take one draw of `source`'s weights as the means, so that many chunks can share it."""
        for own, other in zip(gaussian_layers(self), gaussian_layers(source), strict=True):
            own.mean.copy_(other.draw(generator).weight)
