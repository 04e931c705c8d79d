"""A fitted tree of clusters, with the two models that place any node in it."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import scipy.sparse as sp
import torch

from nodesure.arrays import (
    Groups,
    entries_at,
    looked_up,
    membership,
    of_groups,
    rows_of_entries,
)
from nodesure.clusters import level
from nodesure.clusters.draws import Draws
from nodesure.clusters.first_cut import first_cut
from nodesure.clusters.ground import Ground
from nodesure.clusters.newcomers import foreignness
from nodesure.clusters.partition import Nodes, Partition, Settled, kept_alive
from nodesure.clusters.tree import Tree
from nodesure.config import Settings
from nodesure.maths.rows import as_array, as_tensor, by_chunks
from nodesure.record import Placement

KEPT_CHANCES = 5  # of each of the two models


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """`main` is the level that the fit chose or was given. `finest` has the leaves within it.

    A model of format 1 is a tree of one level: its pieces are its clusters, and it has no draws.
    """

    main: Partition
    finest: Partition | None  # None if every main cluster is a leaf
    leaves: Groups  # of each piece
    pieces: Groups | None  # of each fitted node, or -1
    tree: Tree | None
    draws: Draws | None
    same_as: Groups  # main clusters, numbered alike where no real border parts them
    has_structure: bool
    is_exact: bool  # the number was given, so even a node that cannot be placed gets a cluster
    least_size: int
    relation_weights: dict[str, float] = field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        nodes: Nodes,
        ground: Ground | None,
        given: Groups | None,
        settings: Settings,
        random: np.random.Generator,
    ) -> Self:
        """Cut a first tree, settle that level, and build the final tree around it.

        Only the first rank has `ground`. Clusters that are `given` take the first cut's place.
        """
        shard, (first, second) = nodes.shard, random.spawn(2)
        groups = first_cut(nodes, ground, settings, first) if given is None else given
        parents = np.zeros(groups.max() + 1, np.int64)
        main = Partition.around(nodes, groups, parents, random)
        start = main.starts(nodes, np.where(nodes.is_blank & (groups < 0), -1, 0), groups)
        main, found = main.learned(nodes, start, given is not None, random)
        is_exact = given is not None or settings.clusters is not None
        least = settings.min_cluster_size or (1 if is_exact else settings.least_size(len(start)))
        if given is None:
            groups = kept_alive(start, found, least, nodes.recipe)
        else:
            groups = np.where(given >= 0, given, found)

        def grown() -> tuple[Tree, Groups, Draws, Groups]:
            assert ground is not None
            tree, pieces = Tree.fit(ground, groups, second)
            same_as = ground.indistinct(groups) if is_exact else parents.cumsum()
            return tree, pieces, ground.draws, same_as

        tree, pieces, draws, same_as = shard.by_first(grown)
        clusters, leaves, finest = of_groups(groups, pieces), tree.cut(tree.n_leaves), None
        if tree.n_leaves > len(parents):
            of_nodes = looked_up(leaves, pieces)
            finest = Partition.around(nodes, of_nodes, of_groups(clusters, leaves), random)
            groups = finest.starts(nodes, groups, of_nodes)
        else:
            leaves = clusters
        if not is_exact:
            # Where the block model holds, a few borders that settling showed join the main level.
            is_near = tree.n_leaves < nodes.recipe.level_step * len(parents)
            if finest and is_near and not main.block_model.misfit(nodes.recipe):
                clusters, parents, finest = leaves, np.zeros(tree.n_leaves, np.int64), None
                main = Partition.around(nodes, groups, parents, random)
                main = main.learned(nodes, groups, True, random)[0]
            same_as = np.arange(len(parents))
            tree = replace(tree, islands=of_groups(tree.islands, clusters)[clusters])
        pieces = np.where(pieces >= 0, pieces, looked_up(_largest(leaves, tree.sizes), groups))
        has_structure = len(np.unique(same_as)) > 1 or finest is not None
        return cls(
            main, finest, leaves, pieces, tree, draws, same_as, has_structure, is_exact, least
        )

    @property
    def n_clusters(self) -> int:
        return len(self.main.parents)

    @property
    def is_signed(self) -> bool:
        affinity = self.main.block_model.affinity
        return affinity is not None and affinity.is_signed

    @property
    def clusters(self) -> Groups:
        """The main cluster of each piece."""
        return self.finest.parents[self.leaves] if self.finest else self.leaves

    @property
    def node_clusters(self) -> Groups | None:
        """The main cluster of each fitted node, or -1."""
        return None if self.pieces is None else looked_up(self.clusters, self.pieces)

    def fitted_pieces(self, known: Groups) -> Groups:
        """For rows among the fitted nodes. A new node has -1, and gets it."""
        return np.full(len(known), -1) if self.pieces is None else looked_up(self.pieces, known)

    def settled(
        self, nodes: Nodes, known: Groups, given: Groups | None, random: np.random.Generator
    ) -> tuple[Settled, Groups]:
        """The shard's probabilities of main clusters, and the cluster of every node."""
        before = looked_up(self.clusters, self.fitted_pieces(known))
        before = before if given is None else np.where(given >= 0, given, before)
        start = self.main.starts(nodes, np.where(nodes.is_blank & (before < 0), -1, 0), before)
        settled = self.main.settled(nodes, start, given is not None, random)
        found = settled.likeliest(nodes.shard)
        if given is not None:
            return settled, np.where(given >= 0, given, found)
        return settled, kept_alive(start, found, self.least_size, nodes.recipe)

    def placement(
        self,
        nodes: Nodes,
        known: Groups,
        given: Groups | None,
        main: Settled,
        clusters: Groups,
        random: np.random.Generator,
    ) -> Placement | None:
        """Every node's leaf within its main cluster, and its chances, on the first rank."""
        before, leaves, fine = self.fitted_pieces(known), clusters, None
        if self.finest:
            start = self.finest.starts(nodes, clusters, looked_up(self.leaves, before))
            fine = self.finest.settled(nodes, start, False, random)
            leaves = kept_alive(start, fine.likeliest(nodes.shard), self.least_size, nodes.recipe)
        chances = _chances(nodes, main, self.n_clusters)
        within = _chances(nodes, fine, len(self.finest.parents)) if fine and self.finest else None
        closeness, sides = (
            as_array(nodes.shard.collected(each))
            for each in (main.closeness, self._sides(nodes, clusters))
        )
        is_blank = nodes.is_blank
        if not len(closeness):
            return None
        sizes = self.tree.sizes if self.tree else np.ones(len(self.leaves))
        usual = _largest(self.leaves, sizes)
        pieces = np.where(
            looked_up(self.leaves, before) == leaves, before, looked_up(usual, leaves)
        )
        # Another main cluster's chance goes to its largest piece; the node's own, to its leaves.
        rows = rows_of_entries(chances)
        is_own = chances.indices == clusters[rows]
        own = entries_at(chances, clusters)
        within = membership(leaves, self.n_clusters) if within is None else within
        # The few leaves that were kept share all of it.
        inner, own = rows_of_entries(within), own / within.sum(axis=1).clip(min=1e-9)
        inner_pieces = np.where(
            within.indices == leaves[inner], pieces[inner], usual[within.indices]
        )
        values = np.r_[chances.data[~is_own], within.data * own[inner]].astype(np.float32)
        others = _largest(self.clusters, sizes)[chances.indices[~is_own]]
        cells = np.r_[rows[~is_own], inner], np.r_[others, inner_pieces]
        by_piece = sp.csr_array((values, cells), shape=(len(pieces), len(self.leaves)))
        is_given = np.zeros_like(is_blank) if given is None else given >= 0
        signs = (
            closeness,
            sides,
            is_blank,
            is_given,
            foreignness(nodes.edges, known < 0, random),
        )
        return Placement(pieces, by_piece, known, *signs)

    def levels(self, settings: Settings, count: int | None = None) -> tuple[list[Groups], int]:
        """Each level's cluster by piece, and which of them is the main one, or that of `count`."""
        assert self.tree and self.draws and self.pieces is not None
        exact, first = count or self.n_clusters * self.is_exact, count or self.n_clusters
        cuts = level.scored_cuts(
            self.tree, self.pieces, self.draws, settings.recipe, self.tree.n_leaves, exact, first
        )
        shown = next(cut for cut in cuts if cut.asked == first)
        chosen = level.chosen_levels(cuts, shown, settings.recipe)
        groups = [
            self.clusters if cut.asked == self.n_clusters == cut.groups.max() + 1 else cut.groups
            for cut in chosen
        ]
        return groups, [cut.asked for cut in chosen].index(first)

    def _sides(self, nodes: Nodes, clusters: Groups) -> torch.Tensor:
        """The cluster that a node's features favour, and that of most of its edges; or -1."""
        shard, model = nodes.shard, self.main.discriminant
        if nodes.own is None or model is None:
            return torch.full((shard.n_local, 2), -1, dtype=torch.int32, device=shard.device)
        features, folds = nodes.own

        def favoured(rows: slice) -> torch.Tensor:
            chance, cluster = model.log_likelihoods(features[rows], folds[rows]).softmax(1).max(1)
            return torch.where(chance > 0.5, cluster, -1)

        own = by_chunks(favoured, shard.n_local, self.n_clusters, shard.device)
        votes, majority = shard.rows @ membership(clusters, self.n_clusters), np.full(len(own), -1)
        rows = rows_of_entries(votes)
        is_most = votes.data > as_array(shard.degrees)[rows] / 2
        majority[rows[is_most]] = votes.indices[is_most]
        return torch.stack([own, as_tensor(majority, own)], dim=1).int()


def _chances(nodes: Nodes, settled: Settled, count: int) -> sp.csr_array:
    """All nodes' few largest probabilities, and always that of the start."""
    ranks = settled.probabilities.clone()
    ranks[:, 0] = torch.inf
    kept = ranks.topk(min(KEPT_CHANCES, ranks.shape[1]), dim=1).indices
    options, values = (
        as_array(nodes.shard.collected(each.gather(1, kept))) for each in settled[:2]
    )
    rows, places = np.nonzero((values > 0) & (options >= 0))
    return sp.csr_array((values[rows, places], (rows, options[rows, places])), (len(values), count))


def _largest(groups: Groups, sizes: np.ndarray) -> Groups:
    """The largest piece of each group."""
    order = np.argsort(sizes, kind="stable")
    return of_groups(order, groups[order])
