"""Compiled loops over the rows of a sparse matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats
from nodesure.maths.compiled import in_threads

Parts = tuple[np.ndarray, np.ndarray, Floats]  # the rows' starts, the columns and the values
BATCH_ENTRIES = 2**19


def parts_of(matrix: sp.csr_array) -> Parts:
    return matrix.indptr, matrix.indices, matrix.data


def by_rows(kernel: Callable[..., np.ndarray], matrix: sp.csr_array, *more: Any) -> np.ndarray:
    """Joins what `kernel(first, last, parts, *more)` gives for spans of rows, on every core."""
    bounds = np.linspace(0, matrix.shape[0], 2 + matrix.nnz // BATCH_ENTRIES).astype(int)

    def batch(first: int, last: int) -> np.ndarray:
        return kernel(first, last, parts_of(matrix), *more)

    return np.concatenate(in_threads(batch, bounds[:-1], bounds[1:]))
