"""All that a tree is built from: the ties, their draws, and what may speak for a border."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components

from nodesure.arrays import Floats, Groups, of_groups, renumbered, rows_of_entries, with_values
from nodesure.clusters import linkage
from nodesure.clusters.draws import Draws
from nodesure.clusters.edges import Edges
from nodesure.clusters.linkage import Rule, Sums
from nodesure.clusters.support import Support
from nodesure.clusters.ties import Ties, with_near
from nodesure.config import Settings
from nodesure.maths import kmeans
from nodesure.maths.compiled import compiled
from nodesure.maths.propagation import CPU, SparseMatrix
from nodesure.maths.rows import as_array, shared, unit_rows
from nodesure.recipe import Recipe

SHARED_BY_MANY = 64  # groups: such a cluster's column is multiplied as a dense one


class Ground(NamedTuple):
    """Only the first rank has it. Its methods take a number for each node, or -1."""

    edges: sp.csr_array
    against: sp.csr_array | None
    points: Floats  # each atom in the latent space
    say: float  # of the features and any pattern, beside 1 for the edges
    features: Floats  # (nodes, few): leading directions, not smoothed; 0 where blank
    heard: Floats  # their mean over the neighbours that have them, or else the own
    islands: Groups  # each node's connected component among the ties; -1 if it is too slight
    ties: Ties
    draws: Draws
    support: Support
    least_size: int
    recipe: Recipe
    edges_repeat_features: bool

    def merges(
        self,
        similarity: Floats,
        sums: Sums,
        fences: Groups,
        islands: Groups,
        least_size: int,
        last_round: int,
    ) -> np.ndarray:
        """`linkage.merged`, from a row of each argument per group.

        Among a continuum's many cuts, a few look like borders. So each island within a fence must
        first show one that is very clear; its others then need to be less so.
        """
        rule = self._rule(len(fences), least_size)
        copies = similarity.copy(), Sums(*(each.copy() for each in sums))
        gone = linkage.merged(*copies, fences, islands, rule, linkage.BELOW_LEAVES)[:, 1]
        regions = renumbered(fences * (islands.max() + 2) + islands + 1)
        n_leaves = np.bincount(np.delete(regions, gone.astype(np.int64)), minlength=len(regions))
        ratios = np.where(n_leaves[regions] > 1, self.recipe.border_ratio, rule.border_ratios)
        rule = rule._replace(border_ratios=ratios)
        return linkage.merged(similarity, sums, fences, islands, rule, last_round)

    def clearness(self, groups: Groups) -> float:
        """Of the nodes' clusters, in the latent space."""
        of_atoms = of_groups(groups, self.ties.atoms)
        points, own = (torch.from_numpy(each[of_atoms >= 0]) for each in (self.points, of_atoms))
        count, weight = int(groups.max()) + 1, self.recipe.gap_weight
        return kmeans.clearness(points, own.long(), count, weight) if own.any() else 0.0

    def similarity(self, groups: Groups, sizes: np.ndarray) -> Floats:
        """The share of the vote that puts a node of one group with a node of another."""
        draws = self.draws
        counts = draws.counts(draws.atoms, groups, len(sizes))
        votes = np.sqrt(draws.votes / draws.votes.sum())[draws.draw_of]
        shares = counts.data / sizes[rows_of_entries(counts)] * votes[counts.indices]
        columns = with_values(counts, shares.astype(np.float32)).tocsc()
        is_common = np.diff(columns.indptr) > SHARED_BY_MANY
        common, rare = torch.from_numpy(columns[:, is_common].toarray()), columns[:, ~is_common]
        return np.ascontiguousarray((common @ common.T).numpy() + (rare @ rare.T).toarray())

    def sums(self, groups: Groups) -> Sums:
        count, groups = int(groups.max()) + 1, groups.astype(np.int32)
        edges, against, ties = self.edges, self.against, self.ties.weights
        pairs = np.zeros((linkage.AGAINST + (against is not None), count, count), np.float32)
        if against is not None:
            _add_up(pairs[linkage.AGAINST], against.indptr, against.indices, against.data, groups)
        _add_up(pairs[linkage.WEIGHT], edges.indptr, edges.indices, edges.data, groups)
        of_atoms = of_groups(groups, self.ties.atoms)
        _add_up(pairs[linkage.TIES], ties.indptr, ties.indices, ties.data, of_atoms)
        pairs[linkage.TIES] += pairs[linkage.WEIGHT]
        starts, targets, values = self.support
        for layer, each in enumerate(values, start=linkage.SAMPLED):
            _add_up(pairs[layer], starts, targets, each, groups)
            pairs[layer] = (pairs[layer] + pairs[layer].T) / 2
        order = np.argsort(groups.astype(np.int16), kind="stable")  # a radix sort
        sizes = np.bincount(groups + 1, minlength=count + 1)
        moments = [self._moments(rows) for rows in np.split(order, sizes.cumsum()[:-1])[1:]]
        volumes = np.bincount(groups + 1, edges.sum(axis=1), count + 1)[1:]
        return Sums(sizes[1:].astype(np.float64), volumes, pairs, np.stack(moments))

    def indistinct(self, groups: Groups, least_size: int = 0) -> Groups:
        """A number for each group, alike where no real border parts them."""
        sums = self.sums(groups)
        similarity, same = self.similarity(groups, sums.sizes), np.zeros(len(sums.sizes), np.int64)
        merges = self.merges(similarity, sums, same, same, least_size, linkage.BELOW_LEAVES)
        joined = np.arange(len(same))
        for kept, gone in merges[::-1, :2].astype(np.int64):
            joined[gone] = joined[kept]
        return joined

    def cores(self, groups: Groups) -> Groups:
        """Without each group that no real border parts from a larger one that is kept."""
        sums = self.sums(groups)
        rule, kept = self._rule(len(sums.sizes), self.least_size), list[int]()
        for group in np.argsort(-sums.sizes, kind="stable").tolist():
            if all(linkage.is_real(group, other, sums, rule) for other in kept):
                kept.append(group)
        return renumbered(np.where(np.isin(groups, kept), groups, -1))

    def _rule(self, n_groups: int, least_size: int) -> Rule:
        recipe, weights = self.recipe, self.edges.data
        squares = np.square(weights)
        noise = float((squares * weights).sum(dtype=float) / max(squares.sum(dtype=float), 1e-20))
        n_nodes, volume = float(self.edges.shape[0]), float(weights.sum(dtype=float))
        least_noise = max(noise - volume / (n_nodes * (n_nodes - 1)), 1e-6) / 4
        return Rule(
            n_nodes,
            volume,
            float(least_size),
            noise,
            least_noise,
            recipe.chance_share,
            recipe.gap_share,
            np.full(n_groups, recipe.first_border_ratio),
            recipe.border_prior,
            self.edges_repeat_features,
        )

    def _moments(self, rows: Groups) -> np.ndarray:
        features = self.features[rows]
        is_filled = features.any(axis=1, keepdims=True)
        sides = np.c_[features, is_filled], np.c_[self.heard[rows], is_filled] * is_filled
        points = torch.from_numpy(np.stack(sides)).double()
        return (points[0].T @ points).numpy()


class View(NamedTuple):
    """What is known of all nodes, apart from which share an edge."""

    latent: Floats
    say: float  # beside 1 for the edges
    tested: Floats  # the directions that may speak for a border


def survey(
    edges: Edges,
    features: View,
    settings: Settings,
    random: np.random.Generator,
    pattern: View | None = None,
) -> Ground:
    """A `pattern` takes its say from the edges: nodes that link alike are tied instead."""
    positive, against = edges.positive, edges.against
    recipe, least = settings.recipe, settings.least_size(positive.shape[0])
    pulls, (latent, say, tested) = positive, features
    if pattern:
        pulls = with_near(positive, 1 - pattern.say, pattern.latent, pattern.say, recipe, random)
        latent = np.c_[
            unit_rows(torch.from_numpy(latent)) * say**0.5, pattern.latent * pattern.say**0.5
        ]
        say, tested = min(say + pattern.say, 1), np.c_[tested, pattern.tested]
    ties = Ties.of(pulls, features.latent, features.say, recipe, random, against)
    draws = Draws.by_louvain(ties, recipe, random)
    points = ties.means(latent)
    if say:
        draws = draws.with_mixtures(lambda _: points, say, recipe, random)
    islands = _islands(positive, ties, least, settings.min_cluster_size or 0)
    support = Support.of(positive, recipe, random)
    known = points, say, tested, _heard(positive, tested)
    return Ground(
        positive,
        against,
        *known,
        islands,
        ties,
        draws,
        support,
        least,
        recipe,
        edges.repeat_features,
    )


def _heard(edges: sp.csr_array, features: Floats) -> Floats:
    if not features.size:
        return features
    totals = (edges @ features.any(axis=1).astype(np.float32))[:, None]
    sums = as_array(SparseMatrix.from_scipy(edges) @ shared(features, CPU))
    return np.asarray(np.divide(sums, totals, out=features.copy(), where=totals > 0))


def _islands(edges: sp.csr_array, ties: Ties, least: int, asked: int) -> Groups:
    """A component counts if it has the least size, or more edges than nodes."""
    islands = connected_components(ties.weights, directed=False)[1][ties.atoms]
    sizes, n_edges = np.bincount(islands), np.bincount(islands, np.diff(edges.indptr)) / 2
    counts = ((sizes >= least) | (n_edges > sizes)) & (sizes >= asked)
    if not counts.any():
        counts = sizes == sizes.max()
    return np.where(counts[islands], islands, -1).astype(np.int64)


@compiled
def _add_up(
    table: Floats, starts: np.ndarray, ends: np.ndarray, weights: Floats, groups: Groups
) -> None:
    """Add the weight between each pair of groups, in double precision."""
    sums = np.zeros(table.shape)
    for node in range(len(groups)):
        for edge in range(starts[node], starts[node + 1] * (groups[node] >= 0)):
            if groups[ends[edge]] >= 0:
                sums[groups[node], groups[ends[edge]]] += weights[edge]
    for row, column in np.ndindex(table.shape):
        table[row, column] += sums[row, column]
