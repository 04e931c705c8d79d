"""What the papers' models share as methods of `fit`: a tree of clusters on their embedding."""

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.clusters.ground import View, survey
from nodesure.clusters.hierarchy import Hierarchy
from nodesure.clusters.partition import Nodes
from nodesure.maths.rows import as_array, unit_rows
from nodesure.methods.job import DRAWS, Job

TRAINING, SAMPLING = "Training", "Sampling"


def nodes_of(job: Job, embeddings: Floats, has_features: np.ndarray | bool = False) -> Nodes:
    """A node with neither edges nor features has an embedding, but it says nothing."""
    is_known = (np.diff(job.edges.positive.indptr) > 0) | has_features
    return job.nodes(unit_rows(torch.tensor(embeddings * is_known[:, None], device=job.run.device)))


def hierarchy_of(job: Job, nodes: Nodes) -> Hierarchy:
    with job.run.timed(DRAWS):
        latent = as_array(nodes.latent)
        ground = survey(
            job.edges, View(latent, 1.0, latent[:, :0]), job.settings, job.run.random(DRAWS)
        )
    return job.hierarchy(nodes, ground)


def one_spread(deviations: Floats) -> Tensor:
    return torch.from_numpy(deviations).square().mean(dim=1).sqrt()
