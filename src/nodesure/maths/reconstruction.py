"""How badly a decoder's (batch, n) outputs explain sparse adjacency rows: a loss per row.

Each loss is a sum over the outputs plus a correction at the rows' entries, so that the rows
are never made dense.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn.functional import softplus

from nodesure.maths.gaussians import LOG_TWO_PI
from nodesure.maths.precision import widened


class Entries(NamedTuple):
    """The entries of a sparse matrix that are not zero."""

    n_rows: int
    rows: Tensor
    columns: Tensor
    values: Tensor

    def pick(self, matrix: Tensor) -> Tensor:
        """A dense matrix's values at these entries."""
        return matrix.flatten().index_select(0, self.rows * matrix.shape[1] + self.columns)

    def row_sums(self, per_entry: Tensor) -> Tensor:
        return per_entry.new_zeros(self.n_rows).index_add(0, self.rows, per_entry)


def squared_error(outputs: Tensor, targets: Entries, entry_weight: float = 1.0) -> Tensor:
    """Errors at the targets' entries count `entry_weight` times as much as those at zeros."""
    outputs = widened(outputs)
    picked = targets.pick(outputs)
    correction = entry_weight * (picked - targets.values).square() - picked.square()
    return outputs.square().sum(dim=1) + targets.row_sums(correction)


def gaussian_loss(means: Tensor, targets: Entries, log_variance: Tensor) -> Tensor:
    normaliser = means.shape[1] * (LOG_TWO_PI + log_variance)
    return 0.5 * (squared_error(means, targets) / log_variance.exp() + normaliser)


def bernoulli_loss(logits: Tensor, targets: Entries) -> Tensor:
    """Models whether each edge is present, whatever its weight."""
    logits = widened(logits)
    return softplus(logits).sum(dim=1) - targets.row_sums(targets.pick(logits))


def multinomial_loss(logits: Tensor, targets: Entries) -> Tensor:
    """Models a row as draws of neighbours, with the weights as counts. Omits the constant."""
    losses: Tensor = _Multinomial.apply(logits, targets)  # type: ignore[no-untyped-call]
    return losses


class _Multinomial(torch.autograd.Function):
    """The gradient, row total * softmax - row, takes one pass where autograd takes four."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, targets: Entries) -> Tensor:
        shares = logits.softmax(dim=1)
        ctx.save_for_backward(shares)
        ctx.targets = targets
        picked = widened(targets.pick(shares)).clamp_min(1e-30)
        return -targets.row_sums(targets.values * picked.log())

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        (shares,), targets = ctx.saved_tensors, ctx.targets
        counts = targets.values * upstream[targets.rows]
        gradient = shares * targets.row_sums(counts).to(shares.dtype)[:, None]
        gradient[targets.rows, targets.columns] -= counts.to(shares.dtype)
        return gradient, None
