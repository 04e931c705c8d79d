"""The networks of graph contrastive learning. A generator draws their weights; None takes means."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import elu

from nodesure.maths.propagation import SparseMatrix
from nodesure.maths.views import View
from nodesure.training.layers import GaussianLinear


class ProjectionHead(nn.Module):
    """Two layers with an ELU between: maps embeddings to where the loss compares them."""

    def __init__(
        self,
        n_inputs: int,
        width: int,
        generator: torch.Generator,
        raw_deviation: float | None = None,
    ) -> None:
        super().__init__()
        self.hidden = GaussianLinear(n_inputs, width, generator, raw_deviation)
        self.output = GaussianLinear(width, width, generator, raw_deviation)

    def forward(self, embeddings: Tensor, generator: torch.Generator | None = None) -> Tensor:
        projections: Tensor = self.output(elu(self.hidden(embeddings, generator)), generator)
        return projections


class GCNEncoder(nn.Module):
    """Two graph convolutions, relu(A X W), without biases."""

    def __init__(
        self,
        n_features: int,
        width: int,
        generator: torch.Generator,
        raw_deviation: float | None = None,
    ) -> None:
        super().__init__()
        self.first = GaussianLinear(n_features, width, generator, raw_deviation, bias=False)
        self.second = GaussianLinear(width, width, generator, raw_deviation, bias=False)

    def forward(
        self,
        features: Tensor | SparseMatrix,
        views: Sequence[View],
        generator: torch.Generator | None = None,
        nodes: Tensor | None = None,
    ) -> list[Tensor]:
        """Each view's embeddings of `nodes` (or of all), under one draw of the weights."""
        first, second = self.first.draw(generator), self.second.draw(generator)
        embeddings = []
        for propagation, kept_columns in views:
            # Masking the weights' rows equals masking the features' columns, without a copy.
            weight = first.weight
            if kept_columns is not None:
                weight = weight * kept_columns.to(weight.dtype)[:, None]
            hidden = propagation @ (propagation @ (features @ weight)).relu_()
            hidden = hidden if nodes is None else hidden.index_select(0, nodes)
            embeddings.append(second(hidden).relu_())
        return embeddings
