"""A nearest-neighbour graph from points, in bounded memory."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Matrix, compact
from nodesure.preprocessing.columns.values import dense

MOST_EXACT_POINTS = 30_000
MOST_DIMENSIONS = 128  # wider points are reduced by SVD
CELL_SIZE = 500
SEARCHED_POINTS = 12_000
CHUNK_CELLS = 2**23  # distances held at once


Cells = tuple[np.ndarray, np.ndarray]  # each point's cell, and each cell's centre


def neighbour_graph(
    points: Matrix, k: int, cells: Cells | None = None, n_candidates: int = SEARCHED_POINTS
) -> sp.csr_array:
    """Unweighted: two points are linked if either is among the other's k nearest.

    With `cells`, or many points, each looks only at the `n_candidates` of the nearest cells.
    """
    reduced = _reduced(points)
    n_points = len(reduced)
    everyone = np.arange(n_points)
    neighbours = np.empty((n_points, k), dtype=np.int32)
    if cells is None and n_points > MOST_EXACT_POINTS:
        cells = _cells(reduced)
    groups = _searches(*cells, max(n_candidates, 20 * k)) if cells else [(everyone, everyone)]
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


def _cells(points: np.ndarray) -> Cells:
    from sklearn.cluster import MiniBatchKMeans

    n_cells = len(points) // CELL_SIZE
    kmeans = MiniBatchKMeans(
        n_cells, init="random", batch_size=4096, n_init=1, max_iter=5, random_state=0
    )
    return kmeans.fit_predict(points), kmeans.cluster_centers_


def _searches(
    cell_of: np.ndarray, centres: np.ndarray, n_candidates: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each cell's points, with those of its nearest cells as candidates."""
    sizes = np.bincount(cell_of, minlength=len(centres))
    members = np.split(np.argsort(cell_of, kind="stable"), np.cumsum(sizes)[:-1])
    groups = []
    for cell in np.flatnonzero(sizes):
        distances = np.linalg.norm(centres - centres[cell], axis=1)
        distances[cell] = -1
        near = np.argsort(distances)
        enough = np.searchsorted(np.cumsum(sizes[near]), n_candidates)
        groups.append((members[cell], np.concatenate([members[at] for at in near[: enough + 1]])))
    return groups
