"""The kinds of array that pass between the parts, and a few ways to make a sparse one."""

from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp

Floats = npt.NDArray[np.float32]
Integers = npt.NDArray[np.int64]
Mask = npt.NDArray[np.bool_]
Texts = npt.NDArray[np.object_]
Matrix: TypeAlias = sp.csr_array | Floats


def compact(matrix: Matrix) -> sp.csr_array:
    """CSR with the narrowest index type that fits."""
    csr = sp.csr_array(matrix)
    index = np.int32 if max(csr.nnz, *csr.shape) < 2**31 else np.int64
    parts = (csr.data, csr.indices.astype(index, copy=False), csr.indptr.astype(index, copy=False))
    return sp.csr_array(parts, shape=csr.shape)


def with_values(matrix: sp.csr_array, values: np.ndarray) -> sp.csr_array:
    return sp.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def membership(groups: Integers, n_groups: int, dtype: npt.DTypeLike = np.float32) -> sp.csr_array:
    """A row for each of `groups`, with a 1 in its column."""
    parts = np.ones(len(groups), dtype), groups, np.arange(len(groups) + 1)
    # With wide indices, a product would widen the other side's too.
    return compact(sp.csr_array(parts, (len(groups), n_groups)))
