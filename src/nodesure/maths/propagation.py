"""Sparse matrices in torch, and the normalised adjacency that spreads values over edges."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp
import torch
from torch import Tensor

from nodesure.arrays import compact, with_values
from nodesure.maths.precision import fast_products
from nodesure.maths.rows import shared

CPU = torch.device("cpu")


def csr_tensor(starts: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Sparse (CSR tensor|invariant)")
        return torch.sparse_csr_tensor(starts, columns, values, shape, check_invariants=False)


def to_torch_csr(matrix: sp.sparray, device: torch.device = CPU) -> Tensor:
    """In float32, with 32-bit indices where they fit, which the kernels use unconverted.

    It shares the matrix's memory where it can, so it must not be written to.
    """
    matrix = compact(matrix)
    parts = matrix.indptr, matrix.indices, matrix.data.astype(np.float32, copy=False)
    starts, columns, values = (shared(part, device) for part in parts)
    return csr_tensor(starts, columns, values, matrix.shape)


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A constant matrix. `self @ dense` is differentiable in `dense`, as cheaply as it is made."""

    csr: Tensor
    symmetric: bool = False

    @classmethod
    def from_scipy(
        cls, matrix: sp.sparray, device: torch.device = CPU, symmetric: bool = False
    ) -> "SparseMatrix":
        return cls(to_torch_csr(matrix, device), symmetric)

    @property
    def shape(self) -> torch.Size:
        return self.csr.shape

    @cached_property
    def transposed(self) -> Tensor:
        if self.symmetric:
            return self.csr
        # SciPy transposes in linear time; torch sorts.
        parts = (self.csr.values(), self.csr.col_indices(), self.csr.crow_indices())
        matrix = sp.csr_array(tuple(part.cpu().numpy() for part in parts), shape=self.shape)
        return to_torch_csr(matrix.T, self.csr.device).to(self.csr.dtype)

    def with_unit_rows(self) -> "SparseMatrix":
        starts, columns, values = self.csr.crow_indices(), self.csr.col_indices(), self.csr.values()
        shape = self.shape[0], self.shape[1]
        scales = _inverse_root_sums(csr_tensor(starts, columns, values.square(), shape))
        scaled = values * scales.repeat_interleave(starts.diff())
        return SparseMatrix(csr_tensor(starts, columns, scaled, shape))

    def __matmul__(self, dense: Tensor) -> Tensor:
        dense = dense.to(self.csr.dtype)
        product: Tensor = _SparseProduct.apply(self, dense)  # type: ignore[no-untyped-call]
        return product


def _product(csr: Tensor, dense: Tensor) -> Tensor:
    # `csr @ dense` would copy the result. It starts as zeros because, without MKL, older
    # releases multiply it by beta, which keeps any NaN that the memory held.
    result = dense.new_zeros(csr.shape[0], dense.shape[1])
    with fast_products(dense.device, enabled=False):
        return torch.addmm(result, csr, dense.contiguous(), beta=0, out=result)


def _inverse_root_sums(csr: Tensor) -> Tensor:
    """1 / sqrt(sum) for each row, and 0 for an empty one."""
    sums = _product(csr, csr.values().new_ones(csr.shape[1], 1))[:, 0]
    return sums.rsqrt_().nan_to_num_(posinf=0)


class _SparseProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        return _product(matrix.csr, dense)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[None, Tensor]:
        return None, _product(ctx.matrix.transposed, upstream)


def as_inputs(
    matrix: sp.sparray | npt.NDArray[np.floating], device: torch.device = CPU
) -> SparseMatrix | Tensor:
    """A float32 matrix for the left side of a layer's product; a sparse one stays sparse."""
    if isinstance(matrix, np.ndarray):
        return torch.tensor(np.ascontiguousarray(matrix), dtype=torch.float32, device=device)
    return SparseMatrix.from_scipy(matrix, device)


def typical_value(matrix: sp.csr_array | npt.NDArray[np.floating]) -> float:
    """The mean size of the entries that are not zero: 1 for a binary or an empty matrix."""
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    count = np.count_nonzero(values)
    return float(np.abs(values).sum(dtype=np.float64) / count) if count else 1.0


def neighbour_means(
    adjacency: sp.csr_array, values: npt.NDArray[np.float32], with_self: bool = False
) -> npt.NDArray[np.float32]:
    """For each node, the plain mean of its neighbours' rows; zeros if there are none."""
    edges = to_torch_csr(with_values(adjacency, np.ones(adjacency.nnz, np.float32)))
    sums = _product(edges, shared(values, CPU)).numpy()
    if with_self:
        sums += values
    sums /= (np.diff(adjacency.indptr)[:, None] + with_self).clip(min=1).astype(np.float32)
    return sums


def with_self_loops(adjacency: sp.csr_array, weight: float = 1.0) -> sp.csr_array:
    return adjacency + weight * sp.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")


def normalised(starts: Tensor, columns: Tensor, weights: Tensor) -> SparseMatrix:
    """D^-1/2 A D^-1/2 for the symmetric A with these CSR parts. An empty row stays empty."""
    size = len(starts) - 1
    scales = _inverse_root_sums(csr_tensor(starts, columns, weights, (size, size)))
    values = weights * scales.index_select(0, columns) * scales.repeat_interleave(starts.diff())
    return SparseMatrix(csr_tensor(starts, columns, values, (size, size)), symmetric=True)


def normalised_adjacency(
    adjacency: sp.csr_array, device: torch.device = CPU, self_loop: float = 1.0
) -> SparseMatrix:
    """A graph convolution's operator: the weighted adjacency with self-loops, normalised."""
    looped = to_torch_csr(with_self_loops(adjacency, self_loop), device)
    return normalised(looped.crow_indices(), looped.col_indices(), looped.values())
