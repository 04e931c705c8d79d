"""Each node's cluster under a fitted clustering, and how far to trust it."""

from typing import NamedTuple

import torch
from torch import Tensor

from nodesure.config import Settings
from nodesure.maths.rows import by_chunks, chunks, is_filled
from nodesure.pipeline.clustering import Clustering, Nodes, starting_groups
from nodesure.pipeline.mixture import Posterior
from nodesure.pipeline.teachers import Draw

CANDIDATES = 5
LOST_SHARE = 0.1  # of its members: a cluster that keeps fewer has no support from the edges
CLEAR_EVIDENCE = 0.6


class Assignment(NamedTuple):
    """A rank's rows. Clusters are the model's components; users' numbers are given later."""

    clusters: Tensor
    confidence: Tensor
    candidates: Tensor  # (n, few): the likeliest clusters, in falling order
    probabilities: Tensor  # (n, few)
    agreement: Tensor  # with other fits, from 0 to 1
    closeness: Tensor  # the cosine with the nearest cluster
    conflicted: Tensor  # features and neighbours disagree


def likeliest(probabilities: Tensor) -> tuple[Tensor, Tensor]:
    """The largest few probabilities of each row, and their clusters."""
    values, indices = probabilities.topk(min(CANDIDATES, probabilities.shape[1]), dim=1)
    return values, indices


def assign(
    clustering: Clustering, nodes: Nodes, generator: torch.Generator, settings: Settings
) -> Assignment:
    """If the number was given, a cluster that the teachers would empty keeps its nodes."""
    shard, latent, count = nodes.shard, nodes.latent, clustering.n_clusters
    draws = [Draw.of(shard, starting_groups(nodes, clustering.components), count)]
    teachers = clustering.teachers(nodes, draws[0])
    if nodes.given is None:
        draws = teachers.draws(draws[0], shard.own_generator(generator))

    options, blend = teachers.options, teachers.marginals(draws)
    posterior, misfit = Posterior(clustering.components, latent), clustering.blocks.misfit
    closeness = by_chunks(
        lambda rows: posterior.closeness(latent[rows]), len(latent), count, shard.device
    )
    if misfit:
        _temper(blend, options, posterior, clustering, nodes)
    probabilities, places = likeliest(blend)
    candidates, start = options.gather(1, places), options[:, 0]

    if nodes.given is not None:
        stay = nodes.given[shard.span] >= 0
    else:
        stay = _lost(nodes, start, candidates[:, 0], count)[start] & (settings.clusters is not None)
    clusters = torch.where(stay, start, candidates[:, 0])
    confidence = torch.where(stay, blend[:, 0], probabilities[:, 0])
    # Where the block model fits, its own posterior says how often another fit would agree.
    agreement = confidence
    if misfit:
        assert clustering.ensemble is not None
        agreement = torch.lerp(confidence, clustering.ensemble.agreement(latent, clusters), misfit)
    conflicted = _conflicted(clustering, nodes, clusters)
    return Assignment(
        clusters,
        confidence.clamp(0, 1),
        candidates,
        probabilities,
        agreement,
        closeness,
        conflicted,
    )


def _temper(
    blend: Tensor, options: Tensor, posterior: Posterior, clustering: Clustering, nodes: Nodes
) -> None:
    """A block model that misfits is too sure: give the mixture and the features' leads a say."""
    misfit = clustering.blocks.misfit
    for rows in chunks(len(blend), clustering.n_clusters, blend.device):
        tempered = posterior.log_probabilities(nodes.latent[rows]).gather(1, options[rows]).exp_()
        blend[rows].add_(tempered, alpha=misfit).div_(1 + misfit)
        if clustering.leads and clustering.evidence and nodes.own:
            features, folds = (each[rows] for each in nodes.own)
            scores = clustering.evidence.log_likelihoods(features, folds)
            shifted = clustering.leads.shifted(blend[rows], options[rows], scores)
            blend[rows].lerp_(shifted, misfit * is_filled(features)[:, None])


def _lost(nodes: Nodes, start: Tensor, found: Tensor, count: int) -> Tensor:
    def sizes(groups: Tensor) -> Tensor:
        return nodes.shard.ranks.total(torch.bincount(groups, minlength=count))

    lost = sizes(found) < LOST_SHARE * sizes(start)
    # Handing nodes back to one cluster can empty another.
    while (emptied := (sizes(torch.where(lost[start], start, found)) == 0) & ~lost).any():
        lost |= emptied
    return lost


def _conflicted(clustering: Clustering, nodes: Nodes, clusters: Tensor) -> Tensor:
    """Whether a node's features point clearly to one cluster and most of its edges to another."""
    shard, evidence = nodes.shard, clustering.evidence
    if nodes.own is None or evidence is None:
        return torch.zeros_like(clusters, dtype=torch.bool)
    (features, folds), groups = nodes.own, shard.ranks.joined(clusters, shard.n_nodes)

    def conflicted(rows: slice) -> Tensor:
        own = evidence.log_likelihoods(features[rows], folds[rows]).softmax(dim=1).max(dim=1)
        heard = shard.votes(rows, groups, clustering.n_clusters).max(dim=1)
        are_clear = (own.values > CLEAR_EVIDENCE) & (heard.values > shard.degrees[rows] / 2)
        return are_clear & (own.indices != heard.indices)

    return by_chunks(conflicted, shard.n_local, clustering.n_clusters, shard.device)
