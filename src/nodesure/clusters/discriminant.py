"""What a node's own features say about its cluster, apart from anything its neighbours say."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from nodesure.arrays import Floats, Groups, Texts
from nodesure.maths.members import Members
from nodesure.maths.rows import as_array, as_tensor, is_filled, with_ones

FOLDS = 5
ALL = slice(None)


def folds_of(ids: Texts, device: torch.device) -> Tensor:
    """A node's fold follows from its id alone, so it is the same in every later graph."""
    hashes = pd.util.hash_array(ids, categorize=False)
    return torch.from_numpy((hashes % FOLDS).astype(np.int64)).to(device)


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Gaussians with one shared covariance, fitted once per fold on the other folds' nodes.

    With hundreds of columns, a model that had seen a node would only repeat the node's cluster.
    """

    weights: Floats  # (folds, features, clusters)
    offsets: Floats  # (folds, clusters)

    def log_likelihoods(
        self, features: Tensor, folds: Tensor, clusters: Groups | slice = ALL
    ) -> Tensor:
        """Up to a constant per node. A zero row is a node without features, and says nothing."""
        weights, offsets = (
            as_tensor(x[..., clusters], features) for x in (self.weights, self.offsets)
        )
        result = features.new_empty(len(features), offsets.shape[1])
        for fold in range(FOLDS):
            rows = (folds == fold).nonzero()[:, 0]
            result[rows] = torch.addmm(offsets[fold], features.index_select(0, rows), weights[fold])
        return result.mul_(is_filled(features)[:, None])


class DiscriminantFitter:
    """Fits `Discriminant` to one sample of nodes, for as many memberships as come."""

    def __init__(self, features: Tensor, folds: Tensor, ridge: float) -> None:
        """`ridge` is in units of the mean variance."""
        self._most_scale = 1.5 * (1 + ridge)  # a little more than undoes the ridge
        self._folds = folds
        self._points = with_ones(features) * is_filled(features)[:, None]
        parts = (self._points[folds == fold] for fold in range(FOLDS))
        self._grams = torch.stack([part.T @ part for part in parts])
        self._ridge = ridge * float(features.square().mean()) + 1e-12

    def fit(self, members: Members) -> Discriminant:
        options, chances, count = members
        by_fold = Members(options + count * self._folds[:, None], chances, FOLDS * count)
        own_sums = by_fold.sums(self._points).unflatten(0, (FOLDS, count))
        sums, grams = (each.sum(dim=0) - each for each in (own_sums, self._grams))
        sizes, sums, grams = sums[..., -1], sums[..., :-1], grams[:, :-1, :-1]

        means = sums / (sizes[..., None] + 1)
        within = (grams - means.mT @ sums) / sizes.sum(dim=1).clamp_min(1)[:, None, None]
        variances = within.diagonal(dim1=1, dim2=2).clone()
        within.diagonal(dim1=1, dim2=2).add_(self._ridge)
        weights = torch.cholesky_solve(means.mT, torch.linalg.cholesky(within))
        # A mean of few nodes is long by chance, for which small clusters would otherwise pay.
        columns = (variances / (variances + self._ridge)).sum(dim=1, keepdim=True)
        offsets = (columns * sizes / (sizes + 1) ** 2 - (means.mT * weights).sum(dim=1)) / 2

        affine = torch.cat([weights, offsets[:, None]], dim=1)
        scale = min(_calibrating_scale(affine, own_sums, self._grams), self._most_scale)
        return Discriminant(as_array(weights * scale), as_array(offsets * scale))


def _calibrating_scale(affine: Tensor, sums: Tensor, grams: Tensor) -> float:
    """Under the right Gaussians, members lead on their own score by its variance within clusters.

    Measured on held-out nodes, this undoes the ridge and allows for noise in the means. Scores are
    linear, so each fold's `sums` by cluster and `grams` give their moments.
    """
    sizes = sums[..., -1].sum(dim=0) + 1e-6
    shares = sizes / sizes.sum()
    affine = affine - affine @ shares[:, None]
    means = torch.einsum("fkd,fdj->kj", sums, affine) / sizes[:, None]
    within = (affine * (grams @ affine)).sum(dim=(0, 1)) / sizes.sum() - shares @ means.square()
    leads = means.diagonal() - shares @ means
    return max(float(shares @ leads / (shares @ within).clamp_min(1e-9)), 0)
