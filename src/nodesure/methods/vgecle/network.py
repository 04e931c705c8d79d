"""VGECLE's networks: adjacency rows to Gaussians and back, and the mixture prior between."""

import torch
from torch import Tensor, nn

from nodesure.maths.gaussians import pairwise_kl
from nodesure.maths.mixture import Mixture, log_responsibilities
from nodesure.maths.precision import fast_products
from nodesure.maths.propagation import SparseMatrix
from nodesure.maths.reconstruction import Entries, bernoulli_loss, gaussian_loss, multinomial_loss
from nodesure.presets import VGECLESettings
from nodesure.training.layers import GaussianLinear


def _variance(raw: Tensor) -> Tensor:
    """An exponential near zero and a power beyond, so that it cannot overflow."""
    return (2 * raw.asinh()).exp()


def _raw(variance: Tensor) -> Tensor:
    return (variance.log() / 2).sinh()


class RowEncoder(nn.Module):
    """Sparse adjacency rows to the mean and variance of each node's Gaussian."""

    def __init__(self, n_nodes: int, settings: VGECLESettings, generator: torch.Generator) -> None:
        super().__init__()
        self.first = GaussianLinear(n_nodes, settings.first_hidden, generator)
        self.second = GaussianLinear(settings.first_hidden, settings.second_hidden, generator)
        self.mean = GaussianLinear(settings.second_hidden, settings.width, generator)
        self.raw_variance = GaussianLinear(settings.second_hidden, settings.width, generator)

    def forward(self, rows: SparseMatrix) -> tuple[Tensor, Tensor]:
        # On raw rows, the codes and so the clusters mostly follow the degree.
        hidden = self.second(self.first(rows.with_unit_rows()).relu_()).relu_()
        return self.mean(hidden), _variance(self.raw_variance(hidden))

    @torch.no_grad()
    def set_variance(self, variance: Tensor) -> None:
        """Give every node this (width,) variance, to start from."""
        self.raw_variance.mean.zero_()
        self.raw_variance.get_parameter("bias").copy_(_raw(variance))


class RowDecoder(nn.Module):
    """Embeddings to one output per node of the graph."""

    def __init__(self, n_nodes: int, settings: VGECLESettings, generator: torch.Generator) -> None:
        super().__init__()
        self.first = GaussianLinear(settings.width, settings.second_hidden, generator)
        self.second = GaussianLinear(settings.second_hidden, settings.first_hidden, generator)
        self.output = GaussianLinear(settings.first_hidden, n_nodes, generator)
        self.log_variance = nn.Parameter(torch.zeros((), device=generator.device))
        self._likelihood = settings.decoder

    def forward(self, embeddings: Tensor) -> Tensor:
        with fast_products(embeddings.device):
            outputs: Tensor = self.output(self.second(self.first(embeddings).relu_()).relu_())
        return outputs

    def loss(self, embeddings: Tensor, rows: Entries) -> Tensor:
        """-log p(row | embedding) for each node."""
        outputs = self(embeddings)
        if self._likelihood == "gaussian":
            return gaussian_loss(outputs, rows, self.log_variance)
        losses = {"bernoulli": bernoulli_loss, "multinomial": multinomial_loss}
        return losses[self._likelihood](outputs, rows)

    @torch.no_grad()
    def start_from(self, column_means: Tensor) -> None:
        """Predict the average row, so that training need not spend its first epochs on it."""
        bias = self.output.get_parameter("bias")
        if self._likelihood == "gaussian":
            bias.copy_(column_means)
            self.log_variance.copy_(column_means.mean().log())
        else:  # for rare edges, the log is also the logit
            bias.copy_((column_means + 1 / len(bias)).log())


class MixturePrior(nn.Module):
    """A mixture of diagonal Gaussians whose means and variances are learned by gradient.

    The components weigh the same. Learned weights let one component swallow the others.
    """

    def __init__(self, start: Mixture) -> None:
        super().__init__()
        self.means = nn.Parameter(start.means.clone())
        self.log_variances = nn.Parameter(start.variances.log())

    @property
    def mixture(self) -> Mixture:
        log_weights = self.means.new_zeros(len(self.means)).log_softmax(dim=0)
        return Mixture(log_weights, self.means, self.log_variances.exp())

    def kl(self, mean: Tensor, variance: Tensor, draw: Tensor) -> Tensor:
        """KL(q(z) q(c) || p(z, c)) for each node, where q(c) = p(c | draw)."""
        mixture = self.mixture
        log_shares = log_responsibilities(draw, mixture)
        to_components = pairwise_kl(mean, variance, mixture.means, mixture.variances)
        return (log_shares.exp() * (to_components + log_shares - mixture.log_weights)).sum(dim=1)
