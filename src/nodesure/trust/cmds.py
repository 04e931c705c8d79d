"""How far a node's embedding can be relied on, without labels: its spread and its CMDS.

A view of node i is z_i plus Gaussian noise, as large as its neighbours' distance from it. A draw
of the weights is a linear classifier that was fitted to one of the tree's draws. The likelihood of
a view is InfoNCE's, with the node's cluster under those weights as the positive and the runner-up
as the negative. CMDS is VGCL's equation 6 over all pairs of weights and view.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import ndtri
from torch import Tensor
from torch.nn.functional import one_hot

from nodesure.arrays import Floats, Groups
from nodesure.clusters.draws import Draws
from nodesure.clusters.level import likeness
from nodesure.maths.measures import cmds
from nodesure.maths.ridge import ridge_regression
from nodesure.maths.rows import as_array, as_tensor, by_chunks
from nodesure.recipe import Recipe
from nodesure.runtime.shard import BLOCK, Shard

N_CLASSIFIERS, MOST_CLASSES, N_VIEWS = 8, 32, 6


def variances(shard: Shard, embeddings: Tensor) -> Tensor:
    """Half the mean squared distance to a neighbour, for rows of length 1.

    One more neighbour is a stranger at right angles, so a node with few cannot look steady.
    """
    cosines = torch.zeros_like(shard.degrees)
    for columns in embeddings.split(BLOCK, dim=1):
        block = columns.contiguous()
        cosines += shard.neighbour_sums(block).mul_(block).sum(dim=1)
    degrees = shard.degrees + 1
    return ((degrees - cosines) / degrees).clamp_min(1e-6)


@dataclass(frozen=True, eq=False)
class Classifiers:
    weights: Floats  # (columns, classifiers, classes)
    offsets: Floats  # -inf for a class that a classifier lacks

    @classmethod
    def fit(cls, rows: Tensor, draws: Draws, atoms: Groups, groups: Groups, recipe: Recipe) -> Self:
        """`rows` are some nodes' embeddings, and `groups` their clusters.

        The draws are spread over those that are most like the clusters.
        """
        counts = draws.counts(atoms, groups, groups.max() + 1)
        classes = np.stack([_largest_first(each) for each in draws.partitions[:, atoms]])
        # The lesser clusters share the last class, which must stay a small one.
        is_apt = classes.any(axis=1) & ((classes == MOST_CLASSES - 1).mean(axis=1) < 0.25)
        order = np.lexsort((-likeness(draws, counts), ~is_apt))
        likest = order[: np.clip(is_apt.sum(), 1, 4 * N_CLASSIFIERS)]
        chosen = classes[likest[:: math.ceil(len(likest) / N_CLASSIFIERS)]].T
        targets = one_hot(as_tensor(chosen, rows), chosen.max() + 1).to(rows.dtype)
        weights, offsets = ridge_regression(rows, targets.flatten(1), recipe.classifier_ridge)
        offsets = torch.where(targets.any(dim=0), offsets.view(targets.shape[1:]), -torch.inf)
        return cls(as_array(weights.unflatten(1, targets.shape[1:])), as_array(offsets))

    def cmds(self, embeddings: Tensor, variances: Tensor, recipe: Recipe) -> Tensor:
        """Only a view's step across the border matters, so even quantiles stand for all views."""
        weights, offsets = (as_tensor(each, embeddings) for each in (self.weights, self.offsets))
        by_class = weights.permute(1, 2, 0)
        gaps = torch.cdist(by_class, by_class).clamp_min(1e-6)
        each = torch.arange(len(gaps), device=embeddings.device)
        steps = ndtri((np.arange(N_VIEWS, dtype=np.float32) + 0.5) / N_VIEWS)
        views = as_tensor(steps, embeddings)[:, None, None]

        def scored(rows: slice) -> Tensor:
            scores = (embeddings[rows] @ weights.flatten(1)).unflatten(1, offsets.shape) + offsets
            best, own = scores.max(dim=2)
            second, rival = scores.scatter_(2, own[..., None], -torch.inf).max(dim=2)
            deviations = variances[rows, None].sqrt()
            distances = (best - second) / gaps[each, own, rival] / deviations
            likelihoods = torch.sigmoid((distances + views) / recipe.temperature)
            return cmds(*(power.mean(dim=(0, 2)) for power in (likelihoods, likelihoods**2)))

        return by_chunks(scored, len(embeddings), offsets.numel(), embeddings.device)


def _largest_first(clusters: Groups) -> Groups:
    ranks = np.argsort(np.argsort(-np.bincount(clusters), kind="stable"))
    return np.asarray(ranks.clip(max=MOST_CLASSES - 1)[clusters])
