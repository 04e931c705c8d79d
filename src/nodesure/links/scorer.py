"""A small network that turns a pair's clues into the probability that it is a missing edge.

The graph is taken to lack a share h of its true edges, at random. A pair that is a missing edge
with probability p then has odds of (1 - h) p of being one of a further share h that is hidden
on purpose. The network is fitted to those hidden edges through this relation.
Where non-edges were sampled at a rate r, the odds are divided by r
(case-control sampling; Prentice and Pyke 1979).
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid, silu

from nodesure.arrays import Floats, Mask
from nodesure.maths.propagation import CPU
from nodesure.maths.rows import as_array, by_chunks, shared
from nodesure.progress import Progress
from nodesure.training.loop import Schedule, train

HIDDEN_SHARE = 0.1
WIDTHS = (32, 16, 1)
STEPS, BATCH, RATE = 1500, 1024, 0.02
PRIOR_PRECISION = 50.0
JITTER = 0.04  # in standard deviations of a clue; it keeps the network from knowing pairs by heart


class Examples(NamedTuple):
    clues: Floats  # a row per pair
    is_hidden: Mask
    rates: Floats  # at which non-edges like it were sampled


@dataclass(frozen=True, eq=False)
class Scorer:
    centre: Floats
    scale: Floats
    lowest: Floats  # of each clue among the examples; nothing is extrapolated
    highest: Floats
    parameters: tuple[Floats, ...]  # a linear term's weights, then each layer's weights and bias

    @classmethod
    def fit(cls, examples: Examples, generator: torch.Generator, progress: Progress) -> Self:
        clues, is_hidden, rates = examples
        centre, scale = (each(clues, axis=0, dtype=float) for each in (np.mean, np.std))
        centre, scale = centre.astype(np.float32), scale.astype(np.float32) + 1e-3
        inputs = torch.from_numpy((clues - centre) / scale)
        targets, offsets = torch.from_numpy(is_hidden).float(), -torch.from_numpy(rates).log()
        offsets += math.log(1 - HIDDEN_SHARE)
        parameters = [torch.zeros(inputs.shape[1], 1)]
        for fan_in, fan_out in zip((inputs.shape[1], *WIDTHS), WIDTHS, strict=False):
            weights = torch.randn(fan_in, fan_out, generator=generator) / (2 * fan_in) ** 0.5
            parameters += [weights, torch.zeros(fan_out)]
        parameters[-1] += math.log((is_hidden.sum() + 1) / ((~is_hidden / rates).sum() + 10))
        network = nn.ParameterList(parameters)
        live = list(network)
        noise = JITTER * torch.randn(2 * BATCH, inputs.shape[1], generator=generator)

        def loss_at(step: int) -> Tensor:
            rows = torch.randint(len(inputs), (BATCH,), generator=generator)
            logits = _logits(inputs[rows] + noise[step % BATCH :][:BATCH], live)
            odds = logsigmoid(logits) + offsets[rows]
            return binary_cross_entropy_with_logits(odds, targets[rows])

        decay = 0.02 ** (1 / STEPS)
        schedule = Schedule(STEPS, RATE, PRIOR_PRECISION / len(inputs), decay, warm_up=30)
        train(network, loss_at, schedule, progress=progress, stage="Learning links")
        bounds = clues.min(axis=0), clues.max(axis=0)
        return cls(centre, scale, *bounds, tuple(map(as_array, network)))

    def with_total(self, probabilities: Floats, total: float) -> Self:
        """With all odds scaled so that these probabilities of its own would have this sum."""
        odds, factor = probabilities / (1 + 1e-6 - probabilities.astype(float)), 1.0
        for _ in range(8):
            factor *= (total + 1) / ((factor * odds / (1 + factor * odds)).sum() + 1)
        *others, bias = self.parameters
        return replace(self, parameters=(*others, bias + np.float32(math.log(factor))))

    def __call__(self, clues: Iterable[Floats]) -> Floats:
        """From a row of values for each clue."""
        table = torch.from_numpy(np.stack(list(clues))).T
        centre, scale, lowest, highest, *parameters = (
            shared(each, CPU)
            for each in (self.centre, self.scale, self.lowest, self.highest, *self.parameters)
        )
        table.clamp_(lowest, highest).sub_(centre).div_(scale)
        logits = by_chunks(lambda rows: _logits(table[rows], parameters), len(table), 256, CPU)
        return as_array(logits.sigmoid_())


def hidden_chances(probabilities: Floats) -> Floats:
    """Of being hidden on purpose, for pairs of a graph from which a share was so hidden."""
    odds = np.float32(1 - HIDDEN_SHARE) * probabilities
    return np.asarray(odds / (1 + odds))


def _logits(inputs: Tensor, parameters: list[Tensor]) -> Tensor:
    values = inputs
    for layer, (weights, bias) in enumerate(zip(parameters[1::2], parameters[2::2], strict=True)):
        values = torch.addmm(bias, silu(values) if layer else values, weights)
    return torch.addmm(values, inputs, parameters[0])[:, 0]
