"""Compiled loops over the rows of a sparse matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats
from nodesure.maths.compiled import compiled, in_threads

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


@compiled
def pair_coins(starts: np.ndarray, ends: np.ndarray, keys: np.ndarray, share: float) -> np.ndarray:
    """The late digits of the product of its ends' keys are a coin that both ends see alike."""
    is_hit = np.empty(len(ends), np.bool_)
    for node in range(len(keys)):
        for edge in range(starts[node], starts[node + 1]):
            is_hit[edge] = int(keys[node] * keys[ends[edge]] * 2.0**40) & 0xFFFF < share * 0x10000
    return is_hit
