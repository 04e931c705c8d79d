"""Inputs that belong to particular nodes, carried over to a changed graph."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor

from nodesure.arrays import Integers
from nodesure.maths.rows import is_filled, unit_rows
from nodesure.runtime.shard import Shard

MOST_HOPS = 8  # how far a new node may be from a known one


@dataclass(frozen=True, eq=False)
class KnownRows:
    """Known nodes keep their rows; a node without one takes the mean of its neighbours'."""

    rows: npt.NDArray[np.float16]  # of length 1, or 0 in components too small to count

    def transform(self, known: Integers, shard: Shard) -> Tensor:
        """`known` has, for each of the shard's nodes, its row here or -1."""
        rows = torch.from_numpy(self.rows[known]).to(shard.device).float()
        rows[torch.from_numpy(known < 0)] = 0
        empty = (~is_filled(rows) & (shard.degrees > 0)).nonzero()[:, 0]
        for _ in range(MOST_HOPS):
            rows[empty] = filled = unit_rows(shard.neighbour_sums(rows, empty))
            reached = is_filled(filled)
            if not shard.total(reached.sum()):
                break
            empty = empty[~reached]
        return rows
