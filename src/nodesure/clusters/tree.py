"""What the draws agree on, nested."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from nodesure.arrays import Floats, Groups, Mask, looked_up, of_groups, renumbered
from nodesure.clusters import linkage
from nodesure.clusters.ground import Ground
from nodesure.clusters.pieces import pieces_of


@dataclass(frozen=True, eq=False)
class Tree:
    """A binary tree over pieces.

    The first merges make the leaves. Every later one joins groups that really differ.
    """

    merges: Groups  # (pieces - 1, 2): a piece from each side, from the bottom up
    similarities: Floats  # how often the two sides share a cluster of a draw
    n_leaves: int
    sizes: Groups  # of the pieces
    islands: Groups  # for each piece, its connected component among the ties

    @classmethod
    def fit(
        cls, ground: Ground, fences: Groups, random: np.random.Generator, wanted: int = 0
    ) -> tuple[Self, Groups]:
        """The tree, and each node's piece or -1. One cut of it is `fences`, a number per node.

        If a number of clusters is `wanted`, the cut of that many is as clear as can be.
        """
        pieces = pieces_of(ground, fences, wanted, random)
        sums, islands = ground.sums(pieces), of_groups(ground.islands, pieces)
        sizes, count = sums.sizes.copy(), len(sums.sizes)
        similarity = ground.similarity(pieces, sizes)
        similarity *= islands[:, None] == islands
        own, of_pieces = similarity.diagonal().astype(np.float64), of_groups(fences, pieces)
        limits = of_pieces.astype(np.int64), islands, ground.least_size, linkage.ACROSS_FENCES
        merges = ground.merges(similarity, sums, *limits)
        extents = np.bincount(islands + 1, sizes)[islands + 1]
        is_large = extents >= ground.recipe.least_island * extents.max()
        powers = ground.recipe.size_powers[: None if wanted else 1]
        orders = [merges[_ward_order(merges, sizes, own, is_large, power)] for power in powers]
        merges = orders[0]
        if wanted:
            merges = max(orders, key=lambda x: ground.clearness(looked_up(_cut(x, wanted), pieces)))
        n_leaves = count - int((merges[:, 3] == linkage.BELOW_LEAVES).sum())
        sides, similarities = merges[:, :2].astype(np.int64), merges[:, 2].astype(np.float32)
        return cls(sides, similarities, n_leaves, sizes.astype(np.int64), islands), pieces

    def cut(self, count: int, parts_islands: bool = False) -> Groups:
        """Each piece's cluster among `count`, and more if islands are to be kept apart."""
        size = len(self.sizes)
        groups = _cut(self.merges, count)
        if not parts_islands:
            return groups
        return renumbered(groups * size + renumbered(self.islands + 1))


def _cut(merges: np.ndarray, count: int) -> Groups:
    """A piece that joined another is never named again, so the merges form a forest."""
    roots = np.arange(len(merges) + 1)
    kept, gone = merges[: max(len(roots) - count, 0), :2].astype(np.int64).T
    roots[gone] = kept
    while (roots[roots] != roots).any():
        roots = roots[roots]
    return np.asarray(pd.factorize(roots)[0], np.int64)


def _ward_order(
    merges: np.ndarray, sizes: np.ndarray, own: np.ndarray, is_large: Mask, size_power: float
) -> np.ndarray:
    """An order of the merges in which the splits of most weight come last, round by round.

    By similarity alone, the top of a tree would only peel off outliers. Two islands part first
    if both are large, and else last.
    """
    sizes, own, heights = sizes.tolist(), own.tolist(), np.zeros(len(merges))
    is_large = is_large.copy()
    latest: dict[tuple[int, float], float] = {}
    for at, (first, second, similarity, stage) in enumerate(merges.tolist()):
        kept, gone = int(first), int(second)
        a, b = sizes[kept], sizes[gone]
        height = (a * b / (a + b)) ** size_power * (own[kept] + own[gone] - 2 * similarity)
        height = max(height, latest.get((kept, stage), 0), latest.get((gone, stage), 0))
        heights[at] = latest[kept, stage] = height
        if similarity == 0:
            heights[at] = np.inf if is_large[kept] and is_large[gone] else -np.inf
        is_large[kept] |= is_large[gone]
        own[kept] = (a * a * own[kept] + b * b * own[gone] + 2 * a * b * similarity) / (a + b) ** 2
        sizes[kept] = a + b
    return np.lexsort((heights, merges[:, 3]))
