"""The clusters that the main level starts from."""

from dataclasses import replace

import numpy as np

from nodesure.arrays import Groups, looked_up, renumbered
from nodesure.clusters import level
from nodesure.clusters.draws import mixtures
from nodesure.clusters.partition import Nodes, Partition
from nodesure.clusters.tree import Ground, Tree, indistinct
from nodesure.config import Settings
from nodesure.maths import kmeans


def first_cut(
    nodes: Nodes, ground: Ground | None, settings: Settings, random: np.random.Generator
) -> Groups:
    """Each node's cluster, or -1. Only the first rank has `ground`.

    Where the draws favour a cut below the leaves, its borders may have failed only because its
    nodes were not settled yet. They are settled and tested again.
    """
    shard, recipe, own_random = nodes.shard, settings.recipe, random.spawn(1)[0]

    def cut(fences: Groups, is_final: bool) -> tuple[Groups, bool]:
        assert ground is not None
        tree, pieces = Tree.fit(ground, fences, own_random, settings.clusters or 0, not is_final)
        if settings.clusters and tree.n_leaves == 1 and ground.features.any():
            groups = _by_features(ground, settings.clusters, own_random)
            if len(np.unique(indistinct(ground, groups, 0))) > 1:
                return groups, True
        if settings.clusters:
            return looked_up(_of_count(tree, settings), pieces), True
        most = tree.n_leaves if is_final else max(tree.n_leaves, recipe.most_components)
        cuts = level.scored_cuts(tree, pieces, ground.draws, recipe, most)
        best = max(cuts, key=lambda each: each.merit)
        if best.count > tree.n_leaves:
            return looked_up(best.groups, pieces), False
        return looked_up(level.first_level(tree, cuts, settings.resolution), pieces), True

    groups, is_final = shard.by_first(lambda: cut(np.zeros(shard.n_nodes, np.int64), False))
    if is_final:
        return groups
    # Few sweeps: on a graph without groups, the usual many would be for nothing.
    nodes, count = (
        nodes._replace(recipe=replace(recipe, faint_sweeps=recipe.trial_sweeps)),
        groups.max() + 1,
    )
    trial = Partition.around(nodes, groups, np.zeros(count, np.int64), random)
    trial, drawn = trial.learned(nodes, groups, False, random)
    found = renumbered(trial.settled(nodes, drawn, False, random).likeliest(shard))

    def tested() -> Groups:
        assert ground is not None
        kinds = indistinct(ground, found, ground.least_size)
        return cut(renumbered(looked_up(kinds, found)), True)[0]

    return shard.by_first(tested)


def _by_features(ground: Ground, count: int, random: np.random.Generator) -> Groups:
    """For a graph whose edges hold no groups, but whose features may."""
    found = mixtures(ground.features, np.array([count]), ground.recipe, kmeans.generator_of(random))
    return renumbered(found[0])


def _of_count(tree: Tree, settings: Settings) -> Groups:
    """As many clusters as were asked for, or fewer if some would be too small."""
    count, least = settings.clusters or 1, settings.min_cluster_size or 1
    while count > 1 and np.bincount(tree.cut(count), tree.sizes).min() < least:
        count -= 1
    return tree.cut(count)
