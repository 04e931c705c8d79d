"""The default method's last step: from its tree and signals to every node's findings."""

from dataclasses import replace

from torch import Tensor

from nodesure.clusters.hierarchy import Hierarchy
from nodesure.clusters.partition import Nodes
from nodesure.embedding.embedder import Embedder
from nodesure.embedding.encoder import Signals
from nodesure.methods.job import Findings, Job


def fit_embedder(
    job: Job, hierarchy: Hierarchy, inputs: Signals, features: Tensor | None, n_agreeing: int
) -> Embedder:
    recipe = replace(job.settings.recipe, steps=job.settings.epochs or job.settings.recipe.steps)
    unshared = features if n_agreeing < recipe.few_directions else None
    return Embedder.fit(inputs, unshared, hierarchy.n_clusters, recipe, job.run)


def findings_of(
    job: Job,
    hierarchy: Hierarchy,
    embedder: Embedder,
    nodes: Nodes,
    inputs: Signals,
    features: Tensor | None,
    spreads_features: bool,
) -> Findings:
    main, placement = job.placed(hierarchy, nodes)
    arguments = inputs, features, spreads_features, main[:2], job.settings.recipe, job.run
    return Findings(*embedder.transform(*arguments), placement)
