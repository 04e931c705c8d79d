"""The directions in feature space along which neighbours agree.

Noise in two nodes' features is independent, so whatever neighbours share is signal. This is a
regularised canonical correlation between a node's features and its neighbours'.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.maths.rows import as_array
from nodesure.maths.shard import Shard
from nodesure.maths.subspace import eigen

EXTRA_DEGREE = 0.05  # of the mean degree: keeps isolated pairs from outweighing the rest
MANY_COLUMNS = 16  # from here on, the median axis is taken for noise
SPIKE = 1.2


@dataclass(frozen=True, eq=False)
class Agreement:
    directions: Floats  # (features, width), by falling agreement
    strengths: Floats  # each direction's agreement, over the most that chance gives
    variances: Floats  # of the features' columns, which are their principal axes
    has_spike: bool  # some axis varies far more than it would in white noise

    @classmethod
    def fit(
        cls, shard: Shard, features: Tensor, ridge: float, width: int, generator: torch.Generator
    ) -> Self:
        total, step = shard.ranks.total, shard.scaled(EXTRA_DEGREE * shard.mean_degree)
        variances, axes = eigen(total(features.T @ features) / shard.n_nodes)
        variances = variances.clamp_min(0) + 1e-20
        damped = variances + ridge * variances.mean()
        whitening = axes * damped.rsqrt()

        def agreement_of(rows: Tensor) -> Tensor:
            return whitening.T @ total(rows.T @ (step @ rows)) @ whitening / shard.n_nodes

        agreements, rotation = eigen(agreement_of(features))
        # Chance is the same features dealt to other nodes, with room for that figure's own noise.
        dealt = torch.randperm(shard.n_nodes, generator=generator)
        dealt = dealt[dealt < shard.n_local].to(shard.device)
        shuffled = float(eigen(agreement_of(features[dealt]))[0].abs().max())
        noise = float(variances[0] / damped[0]) * math.sqrt(2 * step.squared_norm()) / shard.n_nodes
        chance = shuffled + 2 * noise + 1e-20
        strengths = (agreements[:width] / chance).clamp_min(0)
        noise_edge = variances.median() * (1 + math.sqrt(len(variances) / shard.n_nodes)) ** 2
        has_spike = len(variances) < MANY_COLUMNS or bool(variances[0] > SPIKE * noise_edge)
        directions = as_array(whitening @ rotation[:, :width])
        return cls(directions, as_array(strengths), as_array(variances), has_spike)

    @property
    def n_significant(self) -> int:
        return int((self.strengths > 1).sum())

    @property
    def reliabilities(self) -> Floats:
        """From 0 to 1 for each direction: a half where its agreement equals chance."""
        return self.strengths**2 / (1 + self.strengths**2)

    @property
    def excess(self) -> Floats:
        """A weight for each principal axis: the share of its variance above the noise's."""
        noise = np.median(self.variances) if len(self.variances) >= MANY_COLUMNS else 0
        return np.asarray((1 - noise / self.variances).clip(min=0.05), dtype=np.float32)
