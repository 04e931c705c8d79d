"""A wide feature matrix as a few hundred dense, centred columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from nodesure.arrays import Floats, Matrix
from nodesure.maths.propagation import SparseMatrix, as_inputs
from nodesure.maths.rows import as_array, by_chunks
from nodesure.maths.subspace import eigen, orthonormaliser

SAMPLE_SIZE = 30_000
POWER_STEPS = 5  # fewer leave enough of the random start to move nodes between seeds


@dataclass(frozen=True, eq=False)
class Reduction:
    """A truncated SVD, after which rows are brought to about one length and centred."""

    directions: Floats  # (columns, width), by falling singular value
    slack: float  # added to squared lengths: among few columns, a row's length is information
    centre: Floats

    @classmethod
    def fit(
        cls,
        matrix: Matrix,
        present: np.ndarray,
        width: int,
        generator: torch.Generator,
        device: torch.device,
    ) -> Self:
        rows = np.flatnonzero(present)
        chosen = torch.randperm(len(rows), generator=generator)[:SAMPLE_SIZE].sort().values
        sample = as_inputs(matrix[rows[chosen.numpy()]], device)
        directions = _right_singular_vectors(sample, width, generator, device)
        reduced = sample @ directions
        slack = 4 * float(reduced.square().mean()) + 1e-20
        return cls(as_array(directions), slack, as_array(_levelled(reduced, slack).mean(dim=0)))

    def transform(self, matrix: Matrix, present: np.ndarray, device: torch.device) -> Tensor:
        """A node without features gets a row of zeros."""
        directions = torch.tensor(self.directions, device=device)
        centre, has_row = (torch.tensor(each, device=device) for each in (self.centre, present))

        def reduce(rows: slice) -> Tensor:
            reduced = as_inputs(matrix[rows], device) @ directions
            return (_levelled(reduced, self.slack) - centre) * has_row[rows, None]

        width = directions.shape[1] if sp.issparse(matrix) else matrix.shape[1]
        return by_chunks(reduce, matrix.shape[0], width, device)


def _levelled(rows: Tensor, slack: float) -> Tensor:
    return rows * (rows.square().sum(dim=1, keepdim=True) + slack).rsqrt()


def _right_singular_vectors(
    sample: Tensor | SparseMatrix, width: int, generator: torch.Generator, device: torch.device
) -> Tensor:
    n_columns = sample.shape[1]
    if n_columns <= 2 * width:
        basis = torch.eye(n_columns, device=device)
    else:
        transposed = sample.T if isinstance(sample, Tensor) else SparseMatrix(sample.transposed)
        basis = torch.randn(n_columns, width + width // 8, generator=generator).to(device)
        for _ in range(POWER_STEPS):
            basis = transposed @ (sample @ basis)
            basis = basis @ orthonormaliser(basis.T @ basis)
    reduced = sample @ basis
    values, vectors = eigen(reduced.T @ reduced)
    return (basis @ vectors[:, values > 1e-6 * values[0]][:, :width]).contiguous()
