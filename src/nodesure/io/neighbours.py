"""A nearest-neighbour graph from points, in bounded memory."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Matrix, compact
from nodesure.io.blocks.values import dense

MOST_EXACT_POINTS = 30_000
MOST_DIMENSIONS = 128  # wider points are reduced by SVD
CELL_SIZE = 500
SEARCHED_CELLS = 24
CHUNK_CELLS = 2**23  # distances held at once


def neighbour_graph(points: Matrix, k: int) -> sp.csr_array:
    """Unweighted: two points are linked if either is among the other's k nearest."""
    reduced = _reduced(points)
    n_points = len(reduced)
    everyone = np.arange(n_points)
    neighbours = np.empty((n_points, k), dtype=np.int32)
    groups = [(everyone, everyone)] if n_points <= MOST_EXACT_POINTS else _cells(reduced, k)
    for queries, candidates in groups:
        found = _nearest(reduced[queries], reduced[candidates], k + 1)
        found = candidates[found]
        # A point is among its own nearest, unless it has many twins: then drop the last.
        is_dropped = found == queries[:, None]
        is_dropped[~is_dropped.any(axis=1), -1] = True
        neighbours[queries] = found[~is_dropped].reshape(-1, k)
    parts = (np.ones(neighbours.size, np.float32), neighbours.ravel(), np.arange(n_points + 1) * k)
    chosen = sp.csr_array(parts, shape=(n_points, n_points))
    chosen.sort_indices()
    return compact(chosen.maximum(chosen.T))


def _reduced(points: Matrix) -> np.ndarray:
    if min(points.shape) <= MOST_DIMENSIONS:
        return dense(points)
    from sklearn.utils.extmath import randomized_svd

    left, singular, _ = randomized_svd(points, MOST_DIMENSIONS, n_iter=3, random_state=0)
    reduced: np.ndarray = left * singular
    if sp.issparse(points):  # rows that lost more length would become everyone's neighbours
        reduced /= np.linalg.norm(reduced, axis=1, keepdims=True).clip(min=1e-12)
    return reduced


def _nearest(queries: np.ndarray, points: np.ndarray, k: int) -> np.ndarray:
    half_norms = np.einsum("ij,ij->i", points, points) / 2
    step = max(1, CHUNK_CELLS // len(points))
    found = []
    for start in range(0, len(queries), step):
        ranks = queries[start : start + step] @ points.T
        np.subtract(half_norms, ranks, out=ranks)
        found.append(np.argpartition(ranks, k - 1, axis=1)[:, :k].copy())
    return np.vstack(found)


def _cells(points: np.ndarray, k: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """k-means cells, each with the points of its nearest cells as candidates."""
    from sklearn.cluster import MiniBatchKMeans

    n_cells = len(points) // CELL_SIZE
    kmeans = MiniBatchKMeans(
        n_cells, init="random", batch_size=4096, n_init=1, max_iter=5, random_state=0
    )
    cell_of = kmeans.fit_predict(points)
    centres = kmeans.cluster_centers_
    sizes = np.bincount(cell_of, minlength=n_cells)
    members = np.split(np.argsort(cell_of, kind="stable"), np.cumsum(sizes)[:-1])
    groups = []
    for cell in np.flatnonzero(sizes):
        distances = np.linalg.norm(centres - centres[cell], axis=1)
        distances[cell] = -1
        near = np.argsort(distances)
        enough = np.searchsorted(np.cumsum(sizes[near]), max(SEARCHED_CELLS * CELL_SIZE, 20 * k))
        groups.append((members[cell], np.concatenate([members[at] for at in near[: enough + 1]])))
    return groups
