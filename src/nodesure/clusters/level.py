"""Which cuts of the tree become levels, and which is shown first."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch

from nodesure.arrays import Groups, membership, of_groups
from nodesure.clusters.draws import Draws
from nodesure.clusters.ground import Ground
from nodesure.clusters.tree import Tree
from nodesure.maths.compiled import compiled, in_threads
from nodesure.maths.rows import unit_rows
from nodesure.maths.sparse_kernels import Parts, parts_of
from nodesure.recipe import Recipe

MOST_LEVELS = 8
CUTS_PER_DOUBLING = 12


class Cut(NamedTuple):
    asked: int  # clusters, of the tree
    groups: Groups  # by piece
    support: float  # the mean ARI with the draws that are most like it
    merit: float
    consensus: float  # the mean ARI with all mixtures, which favour broad cuts
    fine_consensus: float  # and with the finer two thirds of the features' mixtures
    grain: float  # the entropy of its sizes


def likeness(draws: Draws, counts: sp.csr_array, groups: Groups | None = None) -> np.ndarray:
    """Each draw's adjusted Rand index with the rows of `Draws.counts`, or with `groups` of them."""
    groups = np.arange(counts.shape[0]) if groups is None else groups
    both, theirs, sizes = _pairs(parts_of(counts), groups, np.argsort(groups), draws.draw_of)
    ours = sizes @ (sizes - 1)
    expected = ours * theirs / max(sizes.sum() * (sizes.sum() - 1), 1)
    return np.asarray((both - expected) / ((ours + theirs) / 2 - expected).clip(min=1e-9))


@compiled
def _pairs(
    counts: Parts, groups: Groups, order: Groups, draw_of: Groups
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By draw, the pairs of nodes in its clusters that share a group, and all. Also the sizes."""
    (starts, clusters, shared), n_draws = counts, draw_of[-1] + 1
    both, theirs, sizes = np.zeros(n_draws), np.zeros(n_draws), np.zeros(len(groups))
    met, latest, totals = np.zeros(len(draw_of)), np.full(len(draw_of), -1), np.zeros(len(draw_of))
    squares = np.zeros(len(draw_of))
    for row in order:
        size = 0.0
        for entry in range(starts[row], starts[row + 1]):
            cluster, count = clusters[entry], shared[entry]
            before = met[cluster] * (latest[cluster] == groups[row])
            squares[cluster] += count * (2 * before + count - 1)
            met[cluster], latest[cluster] = before + count, groups[row]
            totals[cluster] += count
            size += count
        sizes[groups[row]] += size / n_draws
    for cluster, draw in enumerate(draw_of):
        both[draw] += squares[cluster]
        theirs[draw] += totals[cluster] * (totals[cluster] - 1)
    return both, theirs, sizes


def scored_cuts(
    tree: Tree,
    pieces: Groups,
    draws: Draws,
    recipe: Recipe,
    most: int,
    exact: int = 0,
    also: int = 1,
) -> list[Cut]:
    """From 1 to `most` clusters, with the leaves and `also`. Up to `exact`, islands may join."""
    counts = draws.counts(draws.atoms, pieces, len(tree.sizes))
    n_cuts = 1 + int(CUTS_PER_DOUBLING * np.log2(most))
    ladder = np.geomspace(1, min(most, len(tree.sizes)), n_cuts).round().astype(int)

    def scored(count: int) -> Cut:
        groups = tree.cut(count, parts_islands=count > exact)
        scores = likeness(draws, counts, groups)
        shares = np.bincount(groups, tree.sizes) / tree.sizes.sum()
        support = max(np.sort(scores)[-recipe.voting_draws :].mean(), 0)
        of_mixtures = scores[draws.n_louvain :].clip(min=0).reshape(-1, recipe.mixture_draws)
        fine = of_mixtures[0, recipe.mixture_draws // 3 :].mean()
        consensus = np.average(of_mixtures.ravel(), weights=draws.votes[draws.n_louvain :])
        return Cut(count, groups, support, support, consensus, fine, -shares @ np.log(shares))

    return in_threads(scored, sorted({*ladder.tolist(), tree.n_leaves, also}))


def with_merits(cuts: list[Cut], ground: Ground, pieces: Groups) -> list[Cut]:
    """merit = support * consensus^c * (distinctness * fine consensus)^(d * say * doubt).

    Distinctness is 1 less the mean cosine of a node's cluster with the one most like it. It counts
    as far as the features have a say and the draws leave doubt. Mixtures cannot judge a cut of
    more clusters than they have components, so it gets the figures of the last that they can.
    """
    recipe = ground.recipe
    last = [cut for cut in cuts if cut.asked <= recipe.most_components][-1]
    doubt = 1 - max(cut.support for cut in cuts)
    power = recipe.distinctness_power * ground.say * doubt
    of_atoms = of_groups(pieces, ground.ties.atoms)
    points = ground.points[of_atoms >= 0]
    by_piece = membership(of_atoms[of_atoms >= 0], pieces.max() + 1).T
    sums, sizes = by_piece @ (points - points.mean(axis=0)), by_piece.sum(axis=1).clip(min=1e-3)

    def distinctness(cut: Cut) -> float:
        members = membership(cut.groups, cut.groups.max() + 1).T
        directions = unit_rows(torch.from_numpy(members @ sums))
        own = torch.from_numpy(members @ sizes)
        # A small cluster takes little from a large one that it is like.
        cosines = (directions @ directions.T).fill_diagonal_(0) * (own / own[:, None]).clamp_max(
            1
        ).sqrt()
        return max(1 - float(own @ cosines.amax(dim=1) / own.sum()), 0)

    def weighed(cut: Cut) -> Cut:
        judged = cut if cut.asked < last.asked else last
        merit = cut.support * judged.consensus**recipe.consensus_power
        if power:
            merit *= (distinctness(cut) * judged.fine_consensus) ** power
        return cut._replace(merit=merit)

    return list(map(weighed, cuts))


def first_level(tree: Tree, cuts: list[Cut], resolution: float, recipe: Recipe) -> Groups:
    """The finest cut of about the best merit; then `resolution` times as many clusters."""
    best = max(cut.merit for cut in cuts)
    count = max(cut.asked for cut in cuts if cut.merit >= (1 - recipe.merit_tolerance) * best)
    return tree.cut(int(np.clip(round(count * resolution), 1, tree.n_leaves)), parts_islands=True)


def chosen_levels(cuts: list[Cut], first: Cut, recipe: Recipe) -> list[Cut]:
    """`first`, the leaves, and the best supported cuts that differ enough from those before."""
    chosen = [first] if cuts[-1].groups.max() <= first.groups.max() else [first, cuts[-1]]
    cuts = [cut for cut in cuts if cut.groups.any()]
    span = chosen[-1].grain - min((cut.grain for cut in cuts), default=0)
    step = max(np.log(recipe.level_step), span / (MOST_LEVELS + 2))
    for cut in sorted(cuts, key=lambda each: -each.support):
        is_apart = all(abs(cut.grain - other.grain) > step for other in chosen)
        if is_apart and cut.support > recipe.least_support * first.support:
            chosen.append(cut)
    return sorted(chosen[:MOST_LEVELS], key=lambda cut: cut.asked)
