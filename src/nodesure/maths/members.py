"""Soft memberships that name only each node's few possible groups."""

from typing import NamedTuple

import torch
from torch import Tensor

from nodesure.maths.propagation import SparseMatrix, csr_tensor


class Members(NamedTuple):
    options: Tensor  # (n, few) groups
    chances: Tensor  # (n, few); each row sums to 1
    n_groups: int

    @classmethod
    def certain(cls, groups: Tensor, n_groups: int) -> "Members":
        return cls(groups[:, None], torch.ones(len(groups), 1, device=groups.device), n_groups)

    def sums(self, points: Tensor) -> Tensor:
        """For each group, the points weighted by their chances of being in it."""
        options, chances, n_groups = self
        starts = torch.arange(0, options.numel() + 1, options.shape[1], device=points.device)
        table = csr_tensor(starts, options.flatten(), chances.flatten(), (len(points), n_groups))
        return SparseMatrix(SparseMatrix(table).transposed) @ points
