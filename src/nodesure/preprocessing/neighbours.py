"""A nearest-neighbour graph from points, in bounded memory.

Many points are split into cells. The members of a cell share their candidates, the points of the
nearest cells, so that the work is products of matrices.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_info, threadpool_limits

from nodesure.arrays import Floats, Groups, Matrix, compact, membership
from nodesure.preprocessing.axes import leading_axes, on_axes
from nodesure.preprocessing.columns.values import sample_of

MOST_EXACT_POINTS = 30_000
CELL_SIZE, MOST_CELLS = 250, 10_000
SEARCHED_POINTS = 8000
POINTS_PER_CENTRE, KMEANS_STEPS = 32, 5
CHUNK_CELLS = 2**20  # distances held at once, which should stay in the cache
BUNDLE = 16

Cells = tuple[np.ndarray, np.ndarray]  # each point's cell, and each cell's centre


def neighbour_graph(
    points: Matrix, k: int, cells: Cells | None = None, n_candidates: int = SEARCHED_POINTS
) -> sp.csr_array:
    """Unweighted: two points are linked if either is among the other's k nearest.

    With `cells`, or many points, each looks only at the `n_candidates` of the nearest cells.
    """
    everyone = np.arange(points.shape[0])
    reduced = on_axes(points, leading_axes(points, everyone))
    if cells is None and len(reduced) <= MOST_EXACT_POINTS:
        parts = np.array_split(everyone, 1 + len(everyone) // (10 * CELL_SIZE))
        return links_of(_searched(reduced, k, parts, lambda _: everyone))
    cell_of, centres = cells or _cells(reduced)
    sizes = np.bincount(cell_of, minlength=len(centres))
    members = np.split(np.argsort(cell_of, kind="stable"), np.cumsum(sizes)[:-1])

    def in_nearest_cells(cell: int) -> Groups:
        distances = np.linalg.norm(centres - centres[cell], axis=1)
        distances[cell] = -1
        near = np.argsort(distances)
        enough = np.searchsorted(np.cumsum(sizes[near]), max(n_candidates, 20 * k))
        return np.concatenate([members[at] for at in near[: enough + 1]])

    return links_of(_searched(reduced, k, members, in_nearest_cells))


def squared_distances(points: Floats, others: Floats) -> Floats:
    distances: Floats = points @ (-2 * others.T)
    distances += np.einsum("ij,ij->i", others, others)
    distances += np.einsum("ij,ij->i", points, points)[:, None]
    return distances.clip(min=0, out=distances)


def centres_of(points: Floats, count: int) -> Floats:
    """At most `count`, by a few steps of k-means on a sample."""
    sample = sample_of(points, POINTS_PER_CENTRE * count)
    centres = sample_of(sample, count)
    for _ in range(KMEANS_STEPS):
        members = membership(_nearest(sample, centres, 1)[:, 0], len(centres)).T
        sizes = members.sum(axis=1)
        centres = (members @ sample)[sizes > 0] / sizes[sizes > 0, None]
    return centres


def _cells(points: Floats) -> Cells:
    centres = centres_of(points, min(len(points) // CELL_SIZE, MOST_CELLS))
    return _nearest(points, centres, 1)[:, 0], centres


def links_of(neighbours: Groups) -> sp.csr_array:
    """From a row of neighbours for each point."""
    size, k = neighbours.shape
    parts = (np.ones(size * k, np.float32), neighbours.flatten(), np.arange(size + 1) * k)
    chosen = compact(sp.csr_array(parts, shape=(size, size)))
    chosen.sort_indices()
    return compact(chosen.maximum(chosen.T))


def _searched(
    points: Floats, k: int, groups: list[Groups], candidates_of: Callable[[int], Groups]
) -> Groups:
    """The groups are shared among as many threads as BLAS may use."""
    neighbours = np.empty((len(points), k), dtype=np.int32)

    def search(group: int) -> None:
        queries, candidates = groups[group], candidates_of(group)
        found = candidates[_nearest(points[queries], points[candidates], k + 1)]
        # A point is among its own nearest, unless it has many twins: then drop the last.
        is_dropped = found == queries[:, None]
        is_dropped[~is_dropped.any(axis=1), -1] = True
        neighbours[queries] = found[~is_dropped].reshape(-1, k)

    allowed = [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(min(allowed, default=None)) as pool:
        list(pool.map(search, [at for at, group in enumerate(groups) if len(group)]))
    return neighbours


def _nearest(queries: Floats, points: Floats, k: int) -> Groups:
    """Exact. The k nearest lie in the k bundles whose nearest are nearest, and minima are cheap."""
    bundle = int(np.clip(len(points) // (4 * k), 1, BUNDLE))
    n_bundles = -(-len(points) // bundle)
    # With a last column for the squared lengths, one product ranks the points.
    ranker = np.zeros((points.shape[1] + 1, bundle * n_bundles), np.float32)
    ranker[:-1, : len(points)], ranker[-1] = -2 * points.T, np.finfo(np.float32).max
    ranker[-1, : len(points)] = np.einsum("ij,ij->i", points, points)
    found, step = [], max(CHUNK_CELLS // len(points), 128)
    for chunk in np.array_split(queries, 1 + len(queries) // step):
        ranks = np.c_[chunk, np.ones(len(chunk), np.float32)] @ ranker
        if k == 1:
            found.append(ranks.argmin(axis=1)[:, None])
            continue
        minima = ranks.reshape(len(chunk), bundle, n_bundles).min(axis=1)
        best = np.argpartition(minima, k - 1, axis=1)[:, :k]
        places = (best[:, None] + n_bundles * np.arange(bundle)[:, None]).reshape(len(chunk), -1)
        chosen = np.argpartition(np.take_along_axis(ranks, places, 1), k - 1, axis=1)[:, :k]
        found.append(np.take_along_axis(places, chosen, 1))
    return np.vstack(found)
