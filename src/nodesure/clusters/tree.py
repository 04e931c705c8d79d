"""What the draws agree on, nested."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components

from nodesure.arrays import (
    Floats,
    Groups,
    Mask,
    looked_up,
    membership,
    of_groups,
    renumbered,
    rows_of_entries,
    with_values,
)
from nodesure.clusters import linkage
from nodesure.clusters.draws import Draws
from nodesure.clusters.linkage import Rule, Sums
from nodesure.clusters.support import Support
from nodesure.clusters.ties import Ties, grouped
from nodesure.maths import kmeans
from nodesure.recipe import Recipe

MOST_PIECES = 4096  # the linkage has a cell per pair
SHARED_BY_MANY = 64  # pieces: such a cluster's column is multiplied as a dense one


class Ground(NamedTuple):
    """All that a tree is built from, on the first rank."""

    edges: sp.csr_array
    points: Floats  # each atom in the latent space
    features: Floats  # (nodes, few): leading agreeing directions, not smoothed; 0 where blank
    islands: Groups  # each node's connected component among the ties; -1 if it is too slight
    ties: Ties
    draws: Draws
    support: Support
    least_size: int
    recipe: Recipe

    @property
    def rule(self) -> Rule:
        weights, recipe = self.edges.data, self.recipe
        squares = np.square(weights)
        noise = (squares * weights).sum(dtype=float) / max(squares.sum(dtype=float), 1e-20)
        limits = recipe.chance_share, recipe.border_ratio, recipe.border_prior
        return Rule(float(self.least_size), float(noise), *limits)

    def sums(self, groups: Groups, count: int) -> Sums:
        """`groups` has a number for each node, or -1."""
        members = membership(groups, count)
        by_atom = membership(self.ties.atoms, len(self.ties.loops)).T @ members
        pairs = np.empty((5, count, count), np.float32)
        pairs[linkage.WEIGHT] = _between(self.edges, members)
        # Two parts of one atom are tied as well.
        pairs[linkage.TIES] = _between(self.ties.weights, by_atom) + pairs[linkage.WEIGHT]
        sources, targets, values = self.support
        cells = (groups[sources].astype(np.int64) + 1) * (count + 1) + groups[targets] + 1
        for layer, each in enumerate(values, start=linkage.SAMPLED):
            table = np.bincount(cells, each, (count + 1) ** 2).reshape(count + 1, -1)[1:, 1:]
            pairs[layer] = (table + table.T) / 2
        points = np.c_[self.features, self.features.any(axis=1)].astype(np.float64)
        order, sizes = (
            np.argsort(groups, kind="stable"),
            np.bincount(groups + 1, minlength=count + 1),
        )
        moments = [each.T @ each for each in np.split(points[order], sizes.cumsum()[:-1])]
        return Sums(sizes[1:].astype(np.float64), pairs, np.stack(moments)[1:])


@dataclass(frozen=True, eq=False)
class Tree:
    """A binary tree over pieces, which are small groups of nodes that the draws keep together.

    The first merges make the leaves. Every later one joins groups that really differ.
    """

    merges: Groups  # (pieces - 1, 2): a piece from each side, from the bottom up
    similarities: Floats  # how often the two sides share a cluster of a draw
    n_leaves: int
    sizes: Groups  # of the pieces
    islands: Groups  # for each piece, its connected component among the ties

    @classmethod
    def fit(
        cls,
        ground: Ground,
        fences: Groups,
        random: np.random.Generator,
        wanted: int = 0,
        is_lenient: bool = False,
    ) -> tuple[Self, Groups]:
        """The tree, and each node's piece or -1. One cut of it is `fences`, a number per node.

        It has pieces for `wanted` clusters. If it `is_lenient`, one real border is taken to show
        that the graph has groups, and the others need not be as clear.
        """
        pieces = _pieces(ground, fences, wanted, random)
        count, draws = int(pieces.max()) + 1, ground.draws
        sums, islands = ground.sums(pieces, count), of_groups(ground.islands, pieces)
        sizes = sums.sizes.copy()
        similarity = _similarity(draws, draws.counts(draws.atoms, pieces, count), sizes)
        similarity *= islands[:, None] == islands
        own, rule = similarity.diagonal().astype(np.float64), ground.rule
        bounds = of_groups(fences, pieces), islands
        if is_lenient:
            copies = similarity.copy(), Sums(*(each.copy() for each in sums))
            if len(linkage.merged(*copies, *bounds, rule, linkage.BELOW_LEAVES)) < count - 1:
                rule = rule._replace(border_ratio=ground.recipe.lenient_ratio)
        merges = linkage.merged(similarity, sums, *bounds, rule, linkage.ACROSS_FENCES)
        extents = np.bincount(islands + 1, sizes)[islands + 1]
        is_large = extents >= ground.recipe.least_island * extents.max()
        powers = ground.recipe.size_powers[: None if wanted else 1]
        orders = [merges[_ward_order(merges, sizes, own, is_large, power)] for power in powers]
        merges = max(orders, key=lambda order: _clearness(ground, pieces, order, wanted))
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


def indistinct(ground: Ground, groups: Groups, least_size: int) -> Groups:
    """A number for each group, alike where no real border parts them."""
    count = int(groups.max()) + 1
    sums, draws = ground.sums(groups, count), ground.draws
    similarity = _similarity(draws, draws.counts(draws.atoms, groups, count), sums.sizes)
    same, rule = np.zeros(count, np.int64), ground.rule._replace(least_size=float(least_size))
    merges = linkage.merged(similarity, sums, same, same, rule, linkage.BELOW_LEAVES)
    joined = np.arange(count)
    for kept, gone in merges[::-1, :2].astype(np.int64):
        joined[gone] = joined[kept]
    return joined


def _cut(merges: np.ndarray, count: int) -> Groups:
    size = len(merges) + 1
    joined = merges[: max(size - count, 0), :2].astype(np.int64)
    links = sp.coo_array((np.ones(len(joined)), tuple(joined.T)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)


def _clearness(ground: Ground, pieces: Groups, merges: np.ndarray, count: int) -> float:
    """Of a cut in the latent space: its silhouette, plus the share of the variance explained."""
    if count < 2:
        return 0.0
    groups = of_groups(looked_up(_cut(merges, count), pieces), ground.ties.atoms)
    points = torch.from_numpy(ground.points[groups >= 0])
    return kmeans.clearness(points, torch.from_numpy(groups[groups >= 0]), count)


def _pieces(ground: Ground, fences: Groups, wanted: int, random: np.random.Generator) -> Groups:
    """Louvain's groups on the ties that the draws keep, cut along the fences."""
    ties, atoms = ground.ties.weights, ground.ties.atoms
    n_fences, counted = int(fences.max()) + 1, np.where(ground.islands >= 0, fences, -1)
    usual = (membership(atoms, ties.shape[0]).T @ membership(counted, n_fences)).tocoo()
    of_atom, order = np.full(ties.shape[0], -1), np.argsort(usual.data, kind="stable")
    of_atom[usual.row[order]] = usual.col[order]
    is_within = of_atom[rows_of_entries(ties)] == of_atom[ties.indices]
    agreed = with_values(ties, ties.data * ground.draws.together(ties) ** 2 * is_within)
    count = max(ground.recipe.usual_pieces, 2 * wanted)
    groups = grouped(agreed, count, random, ground.least_size)
    while groups.max() < min(2 * wanted, len(groups)) - 1:
        count *= 2
        groups = grouped(agreed, count, random, ground.least_size)
    pieces = np.where((counted >= 0) & (counted == of_atom[atoms]), groups[atoms], -1)
    sizes = np.bincount(pieces + 1)[1:]
    sizes[np.argsort(-sizes, kind="stable")[MOST_PIECES:]] = 0
    pieces = looked_up(np.where(sizes > 0, np.arange(len(sizes)), -1), pieces)
    # A fence that leads in no atom is a piece of its own.
    is_bare = (fences >= 0) & ~np.isin(fences, fences[pieces >= 0])
    return renumbered(np.where(is_bare, len(sizes) + fences, pieces))


def _between(weights: sp.csr_array, members: sp.sparray) -> Floats:
    return np.asarray((sp.csr_array(members.T) @ weights @ members).toarray(), np.float32)


def _similarity(draws: Draws, counts: sp.csr_array, sizes: np.ndarray) -> Floats:
    """The share of the vote that puts a node of one group with a node of another."""
    votes = np.sqrt(draws.votes / draws.votes.sum())[draws.draw_of]
    shares = counts.data / sizes[rows_of_entries(counts)] * votes[counts.indices]
    columns = with_values(counts, shares.astype(np.float32)).tocsc()
    is_common = np.diff(columns.indptr) > SHARED_BY_MANY
    common, rare = columns[:, is_common].toarray(), columns[:, ~is_common]
    return np.ascontiguousarray(common @ common.T + (rare @ rare.T).toarray())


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
