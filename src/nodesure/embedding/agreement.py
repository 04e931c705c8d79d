"""The directions in feature space along which neighbours agree.

Noise in two nodes' features is independent, so whatever neighbours share is signal. This is a
regularised canonical correlation between a node's features and its neighbours'. A node without
features, such as an author among papers, makes neighbours of the nodes that it joins.
"""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.maths.rows import as_array, is_filled, with_ones
from nodesure.maths.subspace import eigen
from nodesure.recipe import Recipe
from nodesure.runtime.shard import Shard


@dataclass(frozen=True, eq=False)
class Agreement:
    directions: Floats  # (features, width), by falling agreement
    strengths: Floats  # each direction's agreement, over the most that chance gives
    share: float  # of the signal that the features make up, beside the structure
    clarity: float  # of the first direction's mean over a usual node's neighbours, from 0 to 1

    @classmethod
    def fit(
        cls,
        shard: Shard,
        features: Tensor,
        recipe: Recipe,
        generator: torch.Generator,
        values_per_row: float = math.inf,
    ) -> Self:
        """Each direction that beats chance halves what is left for the structure to say."""
        ridge, width = recipe.whitening_ridge, recipe.signal_width
        total, step = shard.total, shard.scaled(recipe.extra_degree * shard.mean_degree)
        variances, axes = eigen(total(features.T @ features) / shard.n_nodes)
        variances = variances.clamp_min(0) + 1e-20
        damped = variances + ridge * variances.mean()
        whitening = axes * damped.rsqrt()

        is_bare = ~is_filled(features)
        # The weights of a node's walks back to itself: through bare nodes, and through any.
        echoes, returns = (step.squared() @ with_ones(is_bare[:, None].float())).split(1, dim=1)
        squared_norm = float(total(returns.sum()))
        is_echoed = echoes[:, 0] > 0

        def agreement_of(rows: Tensor) -> Tensor:
            heard = step @ rows
            passed, own = heard[is_bare], rows[is_echoed]
            product = rows.T @ heard + passed.T @ passed - own.T @ (own * echoes[is_echoed])
            return whitening.T @ total(product) @ whitening / shard.n_nodes

        agreements, rotation = eigen(agreement_of(features))
        # Chance is the same features dealt to other nodes, with room for that figure's own noise.
        order = torch.randperm(shard.n_nodes, generator=generator)
        order, dealt = (
            order[order < shard.n_local].to(shard.device),
            torch.arange(shard.n_local, device=shard.device),
        )
        dealt[~is_bare] = order[~is_bare[order]]
        shuffled = float(eigen(agreement_of(features[dealt]))[0].abs().max())
        noise = float(variances[0] / damped[0]) * math.sqrt(2 * squared_norm) / shard.n_nodes
        chance = shuffled + 2 * noise + 1e-20
        strengths = (agreements[:width] / chance).clamp_min(0)
        breadth = min(min(features.shape[1], values_per_row) / recipe.enough_columns, 1)
        share = breadth * (1 - 0.5 ** int((strengths > 1).sum()))
        # Spearman and Brown's reliability of a mean, from the correlation across one edge.
        correlation = float(agreements[0] / (rotation[:, 0].square() @ (variances / damped)))
        heard = shard.mean_degree * max(correlation, 0)
        directions = as_array(whitening @ rotation[:, :width])
        return cls(directions, as_array(strengths), share, heard / (1 + heard))

    @property
    def n_significant(self) -> int:
        return int((self.strengths > 1).sum())

    @property
    def reliabilities(self) -> Floats:
        """From 0 to 1 for each direction: a half where its agreement equals chance."""
        return self.strengths**2 / (1 + self.strengths**2)
