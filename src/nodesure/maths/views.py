"""Random views of a graph: some edges dropped, some feature columns masked."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import pad

from nodesure.maths.propagation import (
    CPU,
    SparseMatrix,
    normalised,
    to_torch_csr,
    with_self_loops,
)


class View(NamedTuple):
    propagation: SparseMatrix
    kept_columns: Tensor | None = None  # (features,) booleans; None keeps them all


def keep_mask(
    size: int, drop_rate: float, generator: torch.Generator, device: torch.device = CPU
) -> Tensor:
    """`size` booleans, each false with probability `drop_rate`."""
    return (torch.rand(size, generator=generator, device=generator.device) >= drop_rate).to(device)


class EdgeDropper:
    """Draws normalised adjacencies of a graph with random edges missing. Self-loops stay.

    Both directions of an edge go together, so that every draw is symmetric.
    """

    def __init__(
        self, adjacency: sp.csr_array, device: torch.device = CPU, self_loop: float = 1.0
    ) -> None:
        looped = with_self_loops(adjacency, self_loop)
        looped.sort_indices()
        self._looped = to_torch_csr(looped, device)
        entries = np.arange(looped.nnz, dtype=looped.indptr.dtype)
        numbered = sp.csr_array((entries, looped.indices, looped.indptr), shape=looped.shape)
        mirrors = numbered.T.tocsr().data
        self._deciding_entry = torch.tensor(np.minimum(entries, mirrors), device=device)
        self._is_loop = torch.tensor(entries == mirrors, device=device)

    def draw(self, drop_rate: float, generator: torch.Generator) -> SparseMatrix:
        looped, starts = self._looped, self._looped.crow_indices()
        coins = keep_mask(len(self._is_loop), drop_rate, generator, looped.device)
        kept = coins.index_select(0, self._deciding_entry) | self._is_loop
        kept_before = pad(kept.cumsum(dim=0, dtype=starts.dtype), (1, 0))
        entries = kept.nonzero()[:, 0]
        return normalised(
            kept_before.index_select(0, starts),
            looped.col_indices().index_select(0, entries),
            looped.values().index_select(0, entries),
        )
