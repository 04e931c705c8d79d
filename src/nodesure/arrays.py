"""The kinds of array that pass between the parts, and a few ways to make and read them."""

from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp

Floats = npt.NDArray[np.float32]
Integers = npt.NDArray[np.int64]
Groups = npt.NDArray[np.signedinteger[Any]]  # numbers from 0; -1 is none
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


def rows_of_entries(matrix: sp.csr_array) -> Groups:
    rows = np.arange(matrix.shape[0], dtype=matrix.indices.dtype)
    return rows.repeat(np.diff(matrix.indptr))


def only_entries(matrix: sp.csr_array, is_kept: Mask) -> sp.csr_array:
    kept = np.flatnonzero(is_kept)
    starts = np.searchsorted(kept, matrix.indptr).astype(matrix.indptr.dtype)
    return sp.csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)


def positive_part(matrix: sp.csr_array) -> sp.csr_array:
    """`maximum(0)` leaves stored zeros in SciPy 1.13."""
    return matrix if matrix.data.min(initial=1) > 0 else only_entries(matrix, matrix.data > 0)


def largest_entries(matrix: sp.csr_array, count: int) -> sp.csr_array:
    """At most `count` entries of each row, stored in falling order."""
    lengths, rows = np.diff(matrix.indptr), rows_of_entries(matrix)
    order = np.lexsort((-matrix.data, rows))
    kept = order[np.arange(len(order)) - matrix.indptr[rows] < count]
    starts = np.concatenate([[0], lengths.clip(max=count).cumsum()])
    return sp.csr_array((matrix.data[kept], matrix.indices[kept], starts), matrix.shape)


def largest_in_rows(matrix: sp.csr_array) -> tuple[Groups, np.ndarray]:
    """The column and the value of each row's largest entry; -1 and 0 where none is positive."""
    rows, size = rows_of_entries(matrix), matrix.shape[0]
    columns, values = np.full(size, -1), np.zeros(size, matrix.dtype)
    np.maximum.at(values, rows, matrix.data)
    best = np.flatnonzero((matrix.data == values[rows]) & (matrix.data > 0))
    columns[rows[best]] = matrix.indices[best]
    return columns, values


def entries_at(matrix: sp.csr_array, columns: Groups) -> np.ndarray:
    """One entry of each row; 0 where the column is -1."""
    rows = rows_of_entries(matrix)
    return np.bincount(rows, matrix.data * (matrix.indices == columns[rows]), len(columns))


def membership(groups: Groups, n_groups: int, dtype: npt.DTypeLike = np.float32) -> sp.csr_array:
    """A row for each of `groups`, with a 1 in its column, unless that is -1."""
    has_one = groups >= 0
    parts = np.ones(has_one.sum(), dtype), groups[has_one], np.r_[0, has_one.cumsum()]
    # With wide indices, a product would widen the other side's too.
    return compact(sp.csr_array(parts, (len(groups), n_groups)))


def looked_up(table: Groups, places: Groups) -> Groups:
    """`table[places]`, but -1 stays -1."""
    return np.append(table, -1)[places]


def of_groups(values: Groups, groups: Groups) -> Groups:
    """For each group, the value of its last member."""
    found = np.full(groups.max() + 2, -1, values.dtype)
    found[groups] = values
    return found[:-1]


def renumbered(groups: Groups) -> Groups:
    """Without gaps, in the same order. -1 stays -1."""
    return np.unique(np.append(groups, -1), return_inverse=True)[1][:-1] - 1
