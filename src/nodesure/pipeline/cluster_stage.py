"""The clustering stage, which every method shares."""

import torch
from torch import Tensor

from nodesure.maths.rows import as_array
from nodesure.pipeline.assignment import Assignment, assign
from nodesure.pipeline.clustering import Clustering, Nodes
from nodesure.pipeline.evidence import folds_of
from nodesure.pipeline.job import Job

MIXTURE, TEACHERS = "Mixture", "Teachers"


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
