"""Shuffled batches of a sparse matrix's rows, epoch after epoch."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import scipy.sparse as sp
import torch
from torch import Tensor, nn

from nodesure.maths.propagation import SparseMatrix
from nodesure.maths.reconstruction import Entries
from nodesure.progress import Progress
from nodesure.training.loop import Schedule, train

MIN_BATCHES = 6  # or a small graph would get too few steps to learn anything


class RowBatch(NamedTuple):
    nodes: Tensor
    matrix: SparseMatrix
    entries: Entries


class RowBatches:
    """Batches of nearly equal size, on the generator's device."""

    def __init__(self, matrix: sp.csr_array, batch_size: int, generator: torch.Generator) -> None:
        self._matrix, self._generator = matrix, generator
        n_rows = matrix.shape[0]
        self.per_epoch = max(math.ceil(n_rows / batch_size), min(MIN_BATCHES, n_rows))

    def __iter__(self) -> Iterator[RowBatch]:
        device = self._generator.device
        while True:
            order = torch.randperm(self._matrix.shape[0], generator=self._generator, device=device)
            for nodes in order.tensor_split(self.per_epoch):
                matrix = SparseMatrix.from_scipy(self._matrix[nodes.cpu().numpy()], device)
                rows = torch.repeat_interleave(matrix.csr.crow_indices().diff().long())
                columns, values = matrix.csr.col_indices().long(), matrix.csr.values()
                yield RowBatch(nodes, matrix, Entries(len(nodes), rows, columns, values))

    def train(
        self,
        model: nn.Module,
        losses: Callable[[RowBatch], Tensor],
        epochs: Schedule,
        progress: Progress,
        stage: str,
    ) -> list[float]:
        """Minimise the mean of a loss per row, on a schedule that counts epochs, not steps."""
        steps = replace(
            epochs,
            steps=epochs.steps * self.per_epoch,
            decay_every=epochs.decay_every * self.per_epoch,
            warm_up=epochs.warm_up * self.per_epoch,
        )
        batches = iter(self)
        return train(
            model, lambda _: losses(next(batches)).mean(), steps, progress=progress, stage=stage
        )
