"""Agglomeration of weighted clusters in Ward's order, or with less weight on their sizes."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.float64]

CHUNK_ROWS = 64


class Rule(NamedTuple):
    """Which clusters may merge: those that are alike, and small ones."""

    similarity: float  # the least cosine between the centred means
    min_size: float


class Merge(NamedTuple):
    clusters: int  # how many it leaves
    similarity: float


class Agglomeration:
    def __init__(
        self,
        means: npt.ArrayLike,
        sizes: npt.ArrayLike,
        rule: Rule | None = None,
        size_power: float = 1.0,
    ) -> None:
        self._size_power = size_power
        self._sizes = np.array(sizes, dtype=np.float64)
        centred = np.array(means, dtype=np.float64)
        centred -= self._sizes @ centred / self._sizes.sum()
        self._products = centred @ centred.T
        self._rule = rule
        self._alive = np.ones(len(self._sizes), dtype=bool)
        self._parents = np.arange(len(self._sizes))
        self.merges: list[Merge] = []

    def run(self, n_clusters: int = 1) -> npt.NDArray[np.intp]:
        """Merge until `n_clusters` remain or the rule forbids more. Returns each one's group."""
        partners = np.zeros(len(self._sizes), dtype=np.intp)
        costs = np.full(len(self._sizes), np.inf)
        stale = np.flatnonzero(self._alive)
        for remaining in range(len(stale) - 1, n_clusters - 1, -1):
            for rows in np.array_split(stale, 1 + len(stale) // CHUNK_ROWS):
                table = self._costs(rows)
                partners[rows], costs[rows] = table.argmin(axis=1), table.min(axis=1)
            kept = int(costs.argmin())
            if np.isinf(costs[kept]):
                break
            gone = int(partners[kept])
            self.merges.append(Merge(remaining, float(self._cosines(np.array([kept]))[0, gone])))
            self._merge(kept, gone)
            costs[gone] = np.inf
            # The cheapest pair always has a member whose row is the fresher, so this is enough.
            stale = np.flatnonzero(self._alive & np.isin(partners, (kept, gone)))
        return np.unique(self._parents, return_inverse=True)[1]

    def refused(self) -> list[Merge]:
        """The merge of the likest two clusters that remain, if two do."""
        alive = np.flatnonzero(self._alive)
        cosines = self._cosines(alive)[:, alive][np.triu_indices(len(alive), k=1)]
        return [Merge(len(alive) - 1, float(cosines.max()))] if len(cosines) else []

    def _cosines(self, rows: npt.NDArray[np.intp]) -> Array:
        lengths = np.sqrt(self._products.diagonal().clip(min=1e-20))
        return np.asarray(self._products[rows] / (lengths[rows, None] * lengths))

    def _costs(self, rows: npt.NDArray[np.intp]) -> Array:
        squares, sizes = self._products.diagonal(), self._sizes
        gaps = squares[rows, None] + squares - 2 * self._products[rows]
        costs: Array = gaps * (1 / sizes[rows, None] + 1 / sizes) ** -self._size_power
        allowed = self._alive & (rows[:, None] != np.arange(len(sizes)))
        if rule := self._rule:
            alike = self._cosines(rows) >= rule.similarity
            small = np.minimum(sizes[rows, None], sizes) < rule.min_size
            # A small cluster joins an unlike one only once nothing else is left to do.
            costs += np.where(alike, 0, sizes.sum() * 4)
            allowed &= alike | small
        return np.where(allowed, costs, np.inf)

    def _merge(self, kept: int, gone: int) -> None:
        share = self._sizes[gone] / (self._sizes[kept] + self._sizes[gone])
        for products in (self._products, self._products.T):
            products[kept] += share * (products[gone] - products[kept])
        self._sizes[kept] += self._sizes[gone]
        self._alive[gone] = False
        self._parents[self._parents == gone] = kept
