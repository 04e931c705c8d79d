"""Compiled loops over the rows of a sparse matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats
from nodesure.maths.compiled import by_spans, compiled

Parts = tuple[np.ndarray, np.ndarray, Floats]  # the rows' starts, the columns and the values
THREAD_ENTRIES = 2**18  # fewer are not worth a thread


def parts_of(matrix: sp.csr_array) -> Parts:
    return matrix.indptr, matrix.indices, matrix.data


def by_rows(kernel: Callable[..., np.ndarray], matrix: sp.csr_array, *more: Any) -> np.ndarray:
    """Joins what `kernel(first, last, parts, *more)` gives for spans of rows, on every core."""

    def batch(span: slice) -> np.ndarray:
        return kernel(span.start, span.stop, parts_of(matrix), *more)

    n_rows = matrix.shape[0]
    return by_spans(batch, n_rows, n_rows * THREAD_ENTRIES // max(matrix.nnz, 1))


@compiled
def pair_coins(starts: np.ndarray, ends: np.ndarray, keys: np.ndarray, share: float) -> np.ndarray:
    """The late digits of the product of its ends' keys are a coin that both ends see alike."""
    is_hit = np.empty(len(ends), np.bool_)
    for node in range(len(keys)):
        for edge in range(starts[node], starts[node + 1]):
            is_hit[edge] = int(keys[node] * keys[ends[edge]] * 2.0**40) & 0xFFFF < share * 0x10000
    return is_hit
