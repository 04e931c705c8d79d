"""Each node's cluster under a fitted clustering, and how far to trust it."""

from typing import NamedTuple

import torch
from torch import Tensor

from nodesure.maths.rows import by_chunks, chunks, picked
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
    clustering: Clustering, nodes: Nodes, generator: torch.Generator, keep_all: bool
) -> Assignment:
    """With `keep_all`, a cluster that the teachers would empty keeps its nodes, as unsure ones."""
    shard, latent, count = nodes.shard, nodes.latent, clustering.n_clusters
    teachers, groups = clustering.teachers(nodes), starting_groups(nodes, clustering.components)
    draws = [Draw.of(shard, groups, count)]
    if nodes.given is None:
        draws = teachers.draws(draws[0], shard.own_generator(generator))

    posterior, misfit = Posterior(clustering.components, latent), clustering.blocks.misfit
    start, parts = groups[shard.span], []
    for rows in chunks(shard.n_local, 2 * count, shard.device):
        # Where the block model misfits it is too sure, and the tempered mixture has a say.
        tempered = posterior.log_probabilities(latent[rows]).exp_()
        blend = teachers.marginals(rows, draws).add_(tempered, alpha=misfit).div_(1 + misfit)
        parts.append(
            (*likeliest(blend), picked(blend, start[rows]), posterior.closeness(latent[rows]))
        )
    probabilities, candidates, at_start, closeness = map(torch.cat, zip(*parts, strict=True))

    if nodes.given is not None:
        stay = nodes.given[shard.span] >= 0
    else:
        stay = _lost(nodes, start, candidates[:, 0], count)[start] & keep_all
    clusters = torch.where(stay, start, candidates[:, 0])
    assert clustering.ensemble is not None
    agreement = clustering.ensemble.agreement(latent, clusters)
    confidence = torch.where(stay, at_start, probabilities[:, 0])
    confidence *= agreement.clamp_min(1e-3) ** (misfit / 2)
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
