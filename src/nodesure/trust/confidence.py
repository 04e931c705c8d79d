"""Each node's cluster and confidence at every level.

    confidence = p^(1 - w) (p^s a^t)^w

p is the models' probability of the node's cluster, and a is the draws' agreement. The weight w is
0 for a leaf of a graph that the block model could have made, and else 1: no model has weighed
another cut against its rivals. Both then estimate the same chance, each too harshly, so their
powers s and t are below 1. Where the number of clusters is fixed, draws of other numbers say less:
s is 1, a counts only below a usual agreement, and a leaf's w is the misfit.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import (
    Floats,
    Groups,
    Mask,
    entries_at,
    looked_up,
    membership,
    of_groups,
    renumbered,
)
from nodesure.clusters.hierarchy import Hierarchy
from nodesure.clusters.tree import Tree
from nodesure.recipe import Recipe
from nodesure.record import Placement
from nodesure.trust.agreement import agreement


class Graded(NamedTuple):
    """One level. Clusters are the model's; users' numbers are given later."""

    clusters: Groups  # -1 for a node that cannot be placed
    confidence: Floats
    stability: Floats  # how often other fits would keep the node in its cluster


def chances_at(placement: Placement, groups: Groups) -> sp.csr_array:
    """A row per node, with its probabilities of the clusters that `groups` has by piece."""
    return sp.csr_array(placement.chances @ membership(groups, groups.max() + 1))


def graded(
    hierarchy: Hierarchy, placement: Placement, levels: list[Groups], recipe: Recipe
) -> list[Graded]:
    """A node is at least as surely in a cluster as in any part of it.

    That is enforced outwards from the main level, so a level's figures never depend on which of
    them is shown.
    """
    grades = [_graded(hierarchy, placement, groups, recipe) for groups in levels]
    is_main = [np.array_equal(groups, hierarchy.clusters) for groups in levels]
    main = grades[is_main.index(True)] if any(is_main) else None
    main = main or _graded(hierarchy, placement, hierarchy.clusters, recipe)
    n_above = sum(_holds(groups, hierarchy.clusters) for groups in levels)
    for places, bound in (
        (range(n_above)[::-1], np.maximum),
        (range(n_above, len(levels)), np.minimum),
    ):
        limit = main.confidence
        for at in places:
            limit = bound(grades[at].confidence, limit)
            grades[at] = grades[at]._replace(confidence=limit)
    return grades


def _graded(hierarchy: Hierarchy, placement: Placement, groups: Groups, recipe: Recipe) -> Graded:
    clusters, chances = looked_up(groups, placement.pieces), chances_at(placement, groups)
    own = entries_at(chances, clusters) * (1 - placement.foreignness)
    own *= hierarchy.has_structure or groups.any()
    if hierarchy.draws is None or hierarchy.tree is None or hierarchy.pieces is None:
        return Graded(clusters, own.clip(0, 1).astype(np.float32), own.astype(np.float32))
    fitted = looked_up(groups, hierarchy.pieces)
    is_fixed = hierarchy.is_exact and np.array_equal(groups, hierarchy.clusters)
    votes = agreement(hierarchy.draws, fitted, is_fixed, recipe)
    # A node that the draws never saw, or that has moved since, is taken for a usual member.
    usual = pd.Series(votes).groupby(fitted).median().reindex(range(groups.max() + 1)).fillna(0)
    is_same = (placement.known >= 0) & (fitted[placement.known] == clusters)
    agreed = np.where(is_same, votes[placement.known], usual.to_numpy()[clusters])
    # Clusters that were given have not been sampled, so only a real border vouches for them.
    leaves = hierarchy.leaves
    if placement.is_given.any():
        is_doubled = np.bincount(hierarchy.same_as)[hierarchy.same_as] > 1
        leaves = np.where(is_doubled[hierarchy.clusters], len(leaves), leaves)
    misfit = hierarchy.main.block_model.misfit(recipe)
    weight = np.where(_is_leaf(groups, leaves), misfit if is_fixed else misfit > 0, 1)[clusters]
    is_attached = _is_attached(groups, hierarchy.tree)[placement.pieces]
    own_power, doubt = recipe.own_power, agreed**recipe.agreement_power
    if is_fixed:
        own_power, doubt = 1, np.sqrt((agreed / recipe.usual_agreement).clip(max=1))
    confidence = own ** (1 - weight * (1 - own_power)) * doubt**weight * is_attached
    stability = ((1 - weight) * own + weight * agreed) * is_attached
    return Graded(
        clusters, *(each.clip(0, 1).astype(np.float32) for each in (confidence, stability))
    )


def _is_leaf(groups: Groups, leaves: Groups) -> Mask:
    """For each cluster, from the cluster and the leaf of each piece."""
    own = of_groups(leaves, groups)
    shared = np.bincount(groups, leaves == own[groups])
    return np.asarray((shared == np.bincount(groups)) & (shared == np.bincount(leaves)[own]))


def _is_attached(groups: Groups, tree: Tree) -> Mask:
    """For each piece: most of its cluster is on its island. Nothing ties it to any other."""
    parts = renumbered(groups * (tree.islands.max() + 2) + tree.islands + 1)
    sizes = np.bincount(parts, tree.sizes)[parts]
    return np.asarray(2 * sizes > np.bincount(groups, tree.sizes)[groups])


def _holds(coarse: Groups, fine: Groups) -> bool:
    """Whether each cluster of `fine` lies within one of `coarse`."""
    return len(np.unique(np.c_[coarse, fine], axis=0)) == len(np.unique(fine))
