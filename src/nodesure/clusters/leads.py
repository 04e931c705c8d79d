"""Nodes whose features lie part of the way to another cluster, as a doublet of two cells does.

Likelihoods cannot show them: far from both clusters, the slightly nearer one wins outright.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.maths.rows import as_array, as_tensor, picked
from nodesure.recipe import Recipe

LEAST_MEMBERS = 20
DEVIATIONS_PER_MEDIAN = 1.4826  # of absolute values, for a Gaussian


@dataclass(frozen=True, eq=False)
class Leads:
    """How far a cluster's members score it (a row) above each other cluster (a column)."""

    usual: Floats
    deviations: Floats

    @classmethod
    def fit(cls, members_scores: Iterable[Tensor]) -> Self:
        """From each cluster in turn, by medians: the nodes in question are among its members."""
        usual, deviations = [], []
        for group, scores in enumerate(map(as_array, members_scores)):
            if len(scores) < LEAST_MEMBERS:
                usual.append(np.zeros(scores.shape[1]))
                deviations.append(np.full(scores.shape[1], np.inf))
                continue
            leads = scores[:, group, None] - scores
            usual.append(np.median(leads, axis=0))
            deviations.append(DEVIATIONS_PER_MEDIAN * np.median(abs(leads - usual[-1]), axis=0))
        return cls(np.array(usual, np.float32), np.array(deviations, np.float32) + 1e-6)

    def shifted(self, chances: Tensor, options: Tensor, scores: Tensor, recipe: Recipe) -> Tensor:
        """`chances` of the `options`, with a share moved to the one that the `scores` lean to."""
        usual, deviations = as_tensor(self.usual, scores), as_tensor(self.deviations, scores)
        own = picked(options, chances.argmax(dim=1))[:, None]
        shortfalls = usual[own, options] - scores.gather(1, own) + scores.gather(1, options)
        spans = (usual[own, options] + usual[options, own]).clamp_min(1e-6)
        from_both = torch.minimum(
            shortfalls / deviations[own, options], (spans - shortfalls) / deviations[options, own]
        )
        beyond_noise = (from_both - recipe.usual_deviations).clamp(0, 1)
        shares = (shortfalls / spans).clamp(0, recipe.most_lean) * beyond_noise
        share, rival = shares.max(dim=1, keepdim=True)
        return (chances * (1 - share)).scatter_add_(1, rival, share)
