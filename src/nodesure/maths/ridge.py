"""Least squares with a penalty on the weights."""

import torch
from torch import Tensor


def ridge_regression(rows: Tensor, targets: Tensor, ridge: float) -> tuple[Tensor, Tensor]:
    """The W and b that minimise mean |x W + b - y|^2 + ridge |W|^2. Rows are about 1 long."""
    centre = rows.mean(dim=0)
    centred = rows - centre
    covariance = centred.T @ centred / len(rows)
    covariance.diagonal().add_(ridge)
    weights = torch.linalg.solve(covariance, centred.T @ targets / len(rows))
    return weights, targets.mean(dim=0) - centre @ weights
