"""The clusters that the main level starts from."""

from dataclasses import replace

import numpy as np

from nodesure.arrays import Floats, Groups, looked_up, renumbered
from nodesure.clusters import level
from nodesure.clusters.draws import mixtures
from nodesure.clusters.ground import Ground
from nodesure.clusters.partition import Nodes, Partition
from nodesure.clusters.tree import Tree
from nodesure.config import Settings
from nodesure.maths import kmeans

FINALISTS = 6  # with fewer, seeds end in different optima
TRIAL_SWEEPS = 15  # on a graph without groups, the usual many would be for nothing


def first_cut(
    nodes: Nodes, ground: Ground | None, settings: Settings, random: np.random.Generator
) -> Groups:
    """Each node's cluster, or -1. Only the first rank has `ground`.

    Where the draws favour a cut below the leaves, its borders may have failed only because its
    nodes were not settled yet. They are settled and tested again. A strip along a border would
    join its two sides, so the clusters that stand on their own also get a trial without the rest.
    """
    shard, recipe, own_random = nodes.shard, settings.recipe, random.spawn(1)[0]

    def cut(fences: Groups, is_final: bool) -> tuple[Groups, bool]:
        assert ground is not None
        tree, pieces = Tree.fit(ground, fences, own_random, settings.clusters or 0)
        if settings.clusters:
            return _of_count(ground, tree, pieces, settings, own_random), True
        most = tree.n_leaves if is_final else max(tree.n_leaves, recipe.most_components)
        cuts = level.scored_cuts(tree, pieces, ground.draws, recipe, most)
        cuts = level.with_merits(cuts, ground, pieces)
        best = max(cuts, key=lambda each: each.merit)
        if best.asked > tree.n_leaves:
            return looked_up(best.groups, pieces), False
        return looked_up(level.first_level(tree, cuts, settings.resolution, recipe), pieces), True

    groups, is_final = shard.by_first(lambda: cut(np.zeros(shard.n_nodes, np.int64), False))
    if is_final:
        return groups
    nodes = nodes._replace(recipe=replace(recipe, faint_sweeps=TRIAL_SWEEPS))

    def settled(groups: Groups) -> Groups:
        trial = Partition.around(nodes, groups, np.zeros(groups.max() + 1, np.int64), random)
        start = trial.starts(nodes, families, groups)
        return renumbered(trial.learned(nodes, start, False, random)[1])

    def joined(found: Groups) -> Groups:
        kinds = shard.by_first(lambda: ground and ground.indistinct(found, ground.least_size))
        return renumbered(looked_up(kinds, found))

    families = np.where(groups >= 0, 0, -1)
    found = settled(groups)
    fences, cores = joined(found), shard.by_first(lambda: ground and ground.cores(found))
    if cores.max() > fences.max():
        fences = max(fences, joined(settled(cores)), key=np.max)
    return shard.by_first(lambda: cut(fences, True)[0])


def _of_count(
    ground: Ground, tree: Tree, pieces: Groups, settings: Settings, random: np.random.Generator
) -> Groups:
    """As many clusters as were asked for, or fewer if some would be too small.

    The tree's cut competes with a mixture of that many, which is better where groups are faint.
    If the edges hold no groups, and neighbours share no features, the features alone may.
    """
    count, least = settings.clusters or 1, settings.min_cluster_size or 1
    while count > 1 and np.bincount(tree.cut(count), tree.sizes).min() < least:
        count -= 1
    found = looked_up(tree.cut(count), pieces)
    parts_only_islands = not tree.similarities[1 - count :].any()
    if parts_only_islands or not 1 < count <= settings.recipe.most_components:
        return found

    def mixture(points: Floats, rows: Groups) -> Groups:
        generator = kmeans.generator_of(random)
        (groups,) = mixtures(points, np.array([count]), settings.recipe, generator, FINALISTS)
        groups = renumbered(np.where(ground.islands >= 0, groups[rows], -1))
        return groups if np.bincount(groups + 1, minlength=count + 1)[1:].min() >= least else found

    if tree.n_leaves == 1 and ground.features.any() and not ground.say:
        groups = mixture(ground.features, np.arange(len(found)))
        if len(np.unique(ground.indistinct(groups))) > 1:
            return groups
    groups = mixture(ground.points, ground.ties.atoms)
    # A tree without one real border is cut by chance, and settling would not mend its cut.
    return groups if tree.n_leaves == 1 else max(found, groups, key=ground.clearness)
