"""A wide matrix as a few dense columns, between whose rows distances can be taken."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats, Matrix
from nodesure.preprocessing.columns.values import dense, sample_of

MOST_DIMENSIONS = 128
MOST_FITTED_ROWS = 30_000


def leading_axes(matrix: Matrix, rows: np.ndarray) -> Floats | None:
    """The right singular vectors of these rows; None if the matrix is narrow already."""
    if matrix.shape[1] <= MOST_DIMENSIONS:
        return None
    from sklearn.utils.extmath import randomized_svd

    sample = matrix[sample_of(rows, MOST_FITTED_ROWS)]
    right = randomized_svd(sample, MOST_DIMENSIONS, n_iter=3, random_state=0)[2]
    return np.ascontiguousarray(right.T, np.float32)


def on_axes(matrix: Matrix, axes: Floats | None) -> Floats:
    if axes is None:
        return dense(matrix)
    points: Floats = matrix @ axes
    if sp.issparse(matrix):  # rows that lost more length would become everyone's neighbours
        points /= np.linalg.norm(points, axis=1, keepdims=True).clip(min=1e-12)
    return points
