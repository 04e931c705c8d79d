"""What every method is given and gives back, and the clustering stage that they share."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from nodesure.arrays import Texts
from nodesure.config import Settings
from nodesure.features.columns import EncodedColumns
from nodesure.graph import Graph
from nodesure.maths.rows import as_array
from nodesure.maths.shard import Shard
from nodesure.pipeline.assignment import Assignment, assign
from nodesure.pipeline.clustering import Clustering, Nodes
from nodesure.pipeline.evidence import folds_of
from nodesure.pipeline.run import Run

FEATURES, MIXTURE, TEACHERS = "Features", "Mixture", "Teachers"


class Job(NamedTuple):
    """`graph` and `columns` have all nodes on the first rank, and none on the others."""

    graph: Graph
    columns: EncodedColumns | None
    shard: Shard
    ids: Texts  # of this rank's nodes
    settings: Settings
    run: Run
    given: Tensor | None = None  # all nodes' clusters from elsewhere, -1 where there is none


class Findings(NamedTuple):
    """A rank's rows."""

    embeddings: Tensor
    spread: Tensor
    cmds: Tensor | None
    assignment: Assignment
    blank: Tensor  # nothing is known of the node that could place it
    has_structure: bool
    evidence: dict[str, Any]  # behind whatever adapted to this graph


class Outcome(NamedTuple):
    """All nodes' findings, and the input that they are about."""

    graph: Graph
    columns: EncodedColumns | None
    described: dict[str, str]  # how each of the graph's columns was read
    findings: Findings


def nodes_of(
    job: Job, latent: Tensor, features: Tensor | None = None, has_gaps: bool = False
) -> Nodes:
    own = None
    if features is not None:
        own = (features, folds_of(job.ids, job.run.device))
    return Nodes(job.shard, latent, has_gaps, own, job.given)


def fit_clusters(job: Job, nodes: Nodes, count: int | None) -> tuple[Clustering, Assignment]:
    """Clusters that end up too small are dropped, and their nodes assigned again."""
    settings = job.settings
    clustering = job.run.fitted(
        MIXTURE, Clustering, lambda random: Clustering.fit(nodes, count, settings, random)
    )
    while True:
        assignment = assign_clusters(job, nodes, clustering)
        own = torch.bincount(assignment.clusters, minlength=clustering.n_clusters)
        sizes = as_array(job.run.ranks.total(own))
        kept = sizes >= min(settings.smallest_cluster(job.shard.n_nodes), sizes.max())
        if kept.all() or nodes.given is not None:
            return clustering, assignment
        clustering = clustering.only(kept)


def assign_clusters(job: Job, nodes: Nodes, clustering: Clustering) -> Assignment:
    with job.run.timed(TEACHERS):
        return assign(clustering, nodes, job.run.generator(TEACHERS), job.settings)
