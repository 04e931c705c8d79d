"""A plain feature matrix as an estimator's input: telling it from a graph, and finding its rows."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Matrix
from nodesure.reading.libraries import as_array
from nodesure.reading.tables.vocabulary import named_pairs

SYMMETRY_TOLERANCE = 1e-6  # a computed correlation matrix is symmetric only up to rounding


def holds_points(source: Any) -> bool:
    """Whether an array or table can be neither an adjacency matrix nor a list of edges."""
    source = as_array(source)
    if isinstance(source, pd.DataFrame):
        is_numeric = all(dtype.kind in "biuf" for dtype in source.dtypes)
        if not is_numeric or named_pairs(list(map(str, source.columns)), numbered=False):
            return False
    elif not (sp.issparse(source) or isinstance(source, list) or hasattr(source, "__array__")):
        return False
    try:
        matrix = source.tocsr() if sp.issparse(source) else np.asarray(source)
    except ValueError:  # rows of unequal length, about which read_graph has more to say
        return False
    if matrix.ndim != 2 or 0 in matrix.shape:
        return True
    if matrix.dtype.kind == "U" or (matrix.dtype == object and isinstance(matrix[0, 0], str)):
        return False
    height, width = matrix.shape
    if height == width:
        return bool(matrix.min() < 0 and abs(matrix - matrix.T).max() > SYMMETRY_TOLERANCE)
    if sp.issparse(matrix) or not (width in (2, 3) or height == 2):
        return True
    ends = matrix[:, :2] if width in (2, 3) else matrix
    return matrix.dtype.kind == "c" or bool((ends % 1 != 0).any())


def first_equal_rows(known: Matrix, points: Matrix) -> np.ndarray:
    """For each point, the first row of `known` that equals it, or -1."""
    rows: dict[bytes, int] = {}
    for row, key in enumerate(_keys(known)):
        rows.setdefault(key, row)
    return np.array([rows.get(key, -1) for key in _keys(points)], dtype=np.intp)


def stacked(known: Matrix, points: Matrix) -> Any:
    if sp.issparse(known) or sp.issparse(points):
        return sp.vstack([sp.csr_array(known), sp.csr_array(points)], format="csr")
    return np.vstack([known, points])


def _keys(points: Matrix) -> list[bytes]:
    """Equal for equal rows, whether they are stored as sparse or dense."""
    matrix = sp.csr_array(points, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    columns, starts = matrix.indices.astype(np.int32), matrix.indptr
    spans = map(slice, starts[:-1], starts[1:])
    return [columns[span].tobytes() + matrix.data[span].tobytes() for span in spans]
