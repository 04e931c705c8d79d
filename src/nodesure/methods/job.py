"""What every method is given and gives back."""

from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import scipy.sparse as sp
from torch import Tensor

from nodesure.arrays import Integers, Texts
from nodesure.clusters.discriminant import folds_of
from nodesure.clusters.edges import Edges
from nodesure.clusters.ground import Ground
from nodesure.clusters.hierarchy import Hierarchy
from nodesure.clusters.partition import Nodes, Settled
from nodesure.config import Settings
from nodesure.graph import Graph
from nodesure.preprocessing.encoding import EncodedColumns
from nodesure.record import Placement
from nodesure.runtime.run import Run
from nodesure.runtime.shard import Shard

FEATURES, DRAWS, TREE, PLACING = "Features", "Draws", "Tree", "Placing"


class Job(NamedTuple):
    """`graph`, `edges` and `columns` have all nodes on the first rank, and none on the others."""

    graph: Graph
    edges: Edges
    columns: EncodedColumns | None
    shard: Shard
    ids: Texts  # of the shard's nodes
    known: Integers  # for every node, its row among the nodes of the fit, or -1
    settings: Settings
    run: Run
    given: Integers | None = None  # for every node, its cluster from elsewhere, or -1
    is_signed: bool = False  # the fitted graph is

    def nodes(
        self, latent: Tensor, features: Tensor | None = None, pattern: str | None = None
    ) -> Nodes:
        own = None if features is None else (features, folds_of(self.ids, self.run.device))
        recipe, links = self.settings.recipe, self.links(pattern)
        return Nodes(self.shard, self.edges.positive, latent, own, recipe, links, pattern)

    def links(self, pattern: str | None) -> sp.csr_array | None:
        return self.edges.links(pattern, self.is_signed)

    def hierarchy(self, nodes: Nodes, ground: Ground | None) -> Hierarchy:
        arguments = nodes, ground, self.given, self.settings, self.run.random(TREE)
        fitted = self.run.fitted(TREE, Hierarchy, lambda _: Hierarchy.fit(*arguments))
        return replace(fitted, relation_weights=self.edges.relation_weights)

    def placed(
        self, hierarchy: Hierarchy, nodes: Nodes, own: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Settled, Placement | None]:
        """A method's `own` clusters and probabilities take the place of the main level's."""
        with self.run.timed(PLACING):
            random = self.run.random(PLACING)
            main, clusters = hierarchy.settled(nodes, self.known, self.given, random)
            main = Settled(*own, main.closeness) if own else main
            return main, hierarchy.placement(nodes, self.known, self.given, main, clusters, random)


class Findings(NamedTuple):
    """A shard's rows, but the placement is that of all nodes, on the first rank."""

    embeddings: Tensor
    spread: Tensor
    cmds: Tensor | None
    placement: Placement | None


class Fitted(Protocol):
    """A method, as its `fit_transform(job)` returns it beside the findings."""

    @property
    def hierarchy(self) -> Hierarchy: ...

    @property
    def rests_on_ids(self) -> bool:
        """Whether it can place a node only through the nodes that it was fitted on."""

    @property
    def evidence(self) -> dict[str, Any]:
        """Behind whatever adapted to the graph."""

    def transform(self, job: Job) -> Findings: ...
