"""Per-node uncertainty of a contrastive model, gathered one random draw at a time."""

import torch
from torch import Tensor

from nodesure.maths.precision import widened

# +1 where a higher value means a surer node, -1 where it means a less sure one.
SURENESS_SIGN = {"astd": -1, "astd_norm": -1, "psfv": -1} | {
    name + reading: 1 for reading in ("", "_loss") for name in ("likelihood", "waic", "cmds")
}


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

    @property
    def mean_square(self) -> Tensor:
        return self.variance + self.mean.square()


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
    return torch.where(mean_square == 0, 1, mean.square() / mean_square).clamp_max(1)


class Likelihoods:
    """The measures that rest on each node's contrastive loss L over the draws added so far.

    The paper's section 4 defines them by a likelihood P, which is exp(-L). Its appendix A puts L
    itself in the place of P and turns the order round; those names end in `_loss`.
    """

    def __init__(self) -> None:
        self._likelihoods, self._losses, self._log_losses = Moments(), Moments(), Moments()

    def add(self, losses: Tensor) -> None:
        losses = losses.detach().cpu().double()  # a likelihood's square can underflow float32
        self._likelihoods.add(losses.neg().exp())
        self._losses.add(losses)
        self._log_losses.add(losses.clamp_min(1e-12).log())

    def measures(self) -> dict[str, Tensor]:
        """E[P], WAIC = E[P] - Var[log P], and CMDS."""
        likelihoods, losses = self._likelihoods, self._losses
        found = {
            "likelihood": likelihoods.mean,
            "waic": likelihoods.mean - losses.variance,
            "cmds": cmds(likelihoods.mean, likelihoods.mean_square),
            "likelihood_loss": -losses.mean,
            "waic_loss": -losses.mean - self._log_losses.variance,
            "cmds_loss": cmds(losses.mean, losses.mean_square),
        }
        return {name: values.float() for name, values in found.items()}
