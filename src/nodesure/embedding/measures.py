"""Per-node uncertainty of a contrastive model, gathered one random draw at a time.

A node's log likelihood in a draw is minus its contrastive loss.
"""

import torch
from torch import Tensor

from nodesure.maths.precision import widened

# +1 where a higher value means a surer node, -1 where it means a less sure one.
SURENESS_SIGN = {"astd": -1, "astd_norm": -1, "psfv": -1, "likelihood": 1, "waic": 1, "cmds": 1}


class Moments:
    """The mean and population variance of the tensors added so far (Welford's method)."""

    def __init__(self) -> None:
        self.count = 0
        self.mean = self._squares = torch.zeros(())

    def add(self, draw: Tensor) -> None:
        draw = widened(draw.detach())
        if self.count == 0:
            self.mean, self._squares = torch.zeros_like(draw), torch.zeros_like(draw)
        self.count += 1
        surprise = draw - self.mean
        self.mean.add_(surprise, alpha=1 / self.count)
        self._squares.addcmul_(surprise, surprise, value=1 - 1 / self.count)

    @property
    def variance(self) -> Tensor:
        return self._squares / self.count


def astd(embeddings: Moments) -> Tensor:
    """Average standard deviation of the embedding's columns, over draws of the weights."""
    return embeddings.variance.sqrt().mean(dim=1)


def min_max_scaled(embeddings: Tensor) -> Tensor:
    """Each column scaled to 0..1 over the nodes. The ASTD of these is the normalised ASTD."""
    low, high = embeddings.amin(dim=0), embeddings.amax(dim=0)
    return (embeddings - low) / (high - low).clamp_min(1e-12)


def psfv(embeddings: Moments) -> Tensor:
    """Per-sample feature variation: the columns' average variance, over augmented views."""
    return embeddings.variance.mean(dim=1)


def cmds(mean: Tensor, mean_square: Tensor) -> Tensor:
    """VGCL's equation 6, from the moments of a node's M likelihoods l.

    1 / (M sum_j (l_j / sum l)^2) = E[l]^2 / E[l^2]: 1 if they are alike, 1/M if one has it all.
    """
    return (mean.square() / mean_square).clamp_max(1)


class Likelihoods:
    """The measures that rest on each node's contrastive loss over the draws added so far."""

    def __init__(self) -> None:
        self._logs = Moments()
        self._log_sums: Tensor | None = None  # of the likelihoods and of their squares, (2, n)

    def add(self, losses: Tensor) -> None:
        logs = -widened(losses.detach())
        self._logs.add(logs)
        # CMDS is a small difference of these large sums, which float32 would round away.
        powers = torch.stack([logs, 2 * logs]).cpu().double()
        self._log_sums = powers if self._log_sums is None else self._log_sums.logaddexp(powers)

    @property
    def likelihood(self) -> Tensor:
        """The expected log likelihood."""
        return self._logs.mean

    @property
    def waic(self) -> Tensor:
        """The expected log likelihood, less its variance."""
        return self._logs.mean - self._logs.variance

    @property
    def cmds(self) -> Tensor:
        """1 / (M sum_j l_j^2) over M likelihoods l scaled to sum to 1: from 1/M to 1 (agreed)."""
        if self._log_sums is None:
            raise ValueError("CMDS needs at least one draw")
        log_sum, log_sum_of_squares = self._log_sums
        effective_draws = torch.exp(2 * log_sum - log_sum_of_squares).clamp(1, self._logs.count)
        return (effective_draws / self._logs.count).to(self._logs.mean)
