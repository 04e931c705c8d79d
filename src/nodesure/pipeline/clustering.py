"""The fitted clustering: a mixture over the latent, the features' evidence, and the teachers."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nodesure.config import Settings
from nodesure.maths.members import Members
from nodesure.maths.merging import Merge, Rule
from nodesure.maths.rows import as_tensor, is_filled, rows_by_group
from nodesure.maths.shard import Shard
from nodesure.pipeline import mixture
from nodesure.pipeline.block_model import BlockModel
from nodesure.pipeline.evidence import Evidence, EvidenceFitter
from nodesure.pipeline.mixture import Components, Posterior, Sample
from nodesure.pipeline.teachers import Draw, Teachers
from nodesure.trust.ensemble import Ensemble
from nodesure.trust.leads import Leads

SWEEPS_PER_ROUND = 3
LEAST_ROUNDS = 2
EXTRA_ROUNDS = 60  # if every node keeps moving under a block model that fits
FULL_STEPS = 12  # after which the block model averages its estimates, or their noise would add up


class Nodes(NamedTuple):
    """A rank's rows of what the clustering rests on."""

    shard: Shard
    latent: Tensor  # rows of length 1, or 0 where nothing is known
    has_gaps: bool  # between the true clusters, so that clear borders speak for a solution
    own: tuple[Tensor, Tensor] | None  # reduced features, and each node's fold
    given: Tensor | None = None  # all nodes' clusters from elsewhere, -1 where there is none


@dataclass(frozen=True, eq=False)
class Clustering:
    components: Components
    blocks: BlockModel
    evidence: Evidence | None = None
    ensemble: Ensemble | None = None
    leads: Leads | None = None
    merges: tuple[tuple[int, float], ...] = ()  # behind a chosen number: clusters left, cosine

    @classmethod
    def fit(
        cls, nodes: Nodes, n_clusters: int | None, settings: Settings, generator: torch.Generator
    ) -> Self:
        shard, recipe = nodes.shard, settings.recipe
        sample = Sample.of(shard, nodes.latent, n_clusters, generator)
        components, merges = _components(nodes, sample, n_clusters, settings, generator)
        count, groups = len(components.means), starting_groups(nodes, components)
        clustering = cls(components, BlockModel.fit(shard, groups, count, generator))
        own = fitter = None
        if nodes.own and recipe.use_feature_evidence:
            own = [shard.gather(each, sample.nodes) for each in nodes.own]
            fitter = EvidenceFitter(*own)
            members = Members.certain(groups[sample.nodes], count)
            clustering = replace(clustering, evidence=fitter.fit(members))
        if not recipe.use_teachers:
            deaf = np.full_like(components.sizes, clustering.blocks.between)
            blocks = replace(clustering.blocks, within=deaf, excess_triangles=1.0)
            clustering = replace(clustering, blocks=blocks)
        elif nodes.given is None and count > 1:
            clustering, groups = clustering._taught(nodes, sample, fitter, groups, generator)
        ensemble = leads = None
        if clustering.blocks.misfit:  # else the block model's own posterior says it all
            found, size = groups[sample.nodes], recipe.ensemble_size
            similarity = merge_similarity(settings) if merges else None
            ensemble = Ensemble.fit(
                sample.points, sample.micro, found, count, size, generator, similarity
            )
            if own and clustering.evidence:
                leads = _leads(clustering.evidence, own[0], own[1], found, count)
        steps = tuple((merge.clusters, merge.similarity) for merge in merges)
        return replace(clustering, ensemble=ensemble, leads=leads, merges=steps)

    @property
    def n_clusters(self) -> int:
        return len(self.components.means)

    def only(self, kept: np.ndarray) -> Self:
        names = ("components", "blocks", "evidence", "ensemble", "leads")
        parts = {name: getattr(self, name) for name in names}
        return replace(self, **{name: part and part.only(kept) for name, part in parts.items()})

    def teachers(self, nodes: Nodes, start: Draw) -> Teachers:
        posterior, misfit = Posterior(self.components, nodes.latent), self.blocks.misfit
        log_shares = (1 - misfit) * as_tensor(self.blocks.node_shares, nodes.latent).log()

        def student(rows: slice) -> Tensor:
            odds = log_shares.repeat(rows.stop - rows.start, 1)
            # The latent repeats the edges, so it counts only as far as the block model misses them.
            if misfit:
                odds.add_(posterior.log_probabilities(nodes.latent[rows]), alpha=misfit)
            if self.evidence and nodes.own:
                odds += self.evidence.log_likelihoods(*(each[rows] for each in nodes.own))
            return odds

        return Teachers.starting(nodes.shard, self.blocks, student, start)

    def _taught(
        self,
        nodes: Nodes,
        sample: Sample,
        fitter: EvidenceFitter | None,
        groups: Tensor,
        generator: torch.Generator,
    ) -> tuple[Self, Tensor]:
        """Stochastic EM: draw the clusters, then refit all three parts to the draws."""
        shard, count, fitted = nodes.shard, self.n_clusters, self
        draw, own_generator = Draw.of(shard, groups, count), shard.own_generator(generator)
        sweeps, unsettled = 0, 0.0
        while sweeps < SWEEPS_PER_ROUND * (LEAST_ROUNDS + EXTRA_ROUNDS * unsettled):
            teachers, draws = fitted.teachers(nodes, draw), []
            for _ in range(SWEEPS_PER_ROUND):
                draw, inside, moving = teachers.sweep(draw, own_generator)
                draws.append(draw)
                sweeps += 1
                estimate = BlockModel.of(shard, draw.groups[shard.span].long(), inside, count)
                blocks = teachers.blocks.towards(estimate, min(1, FULL_STEPS / sweeps))
                teachers = replace(teachers, blocks=blocks)
            options, marginals = (
                shard.gather(each, sample.nodes)
                for each in (teachers.options, teachers.marginals(draws))
            )
            members = Members(options, marginals, count)
            components = fitted.components.moved(sample.points, members)
            fitted = type(self)(
                components, teachers.blocks, fitter.fit(members) if fitter else None
            )
            unsettled = (1 - fitted.blocks.misfit) * moving
        return fitted, draw.groups.long()


def starting_groups(nodes: Nodes, components: Components) -> Tensor:
    """All nodes' clusters by the mixture alone. A node with no signal joins the largest."""
    nearest = components.nearest(nodes.latent)
    nearest[~is_filled(nodes.latent)] = int(components.sizes.argmax())
    groups = nodes.shard.ranks.joined(nearest, nodes.shard.n_nodes)
    return groups if nodes.given is None else torch.where(nodes.given >= 0, nodes.given, groups)


def merge_similarity(settings: Settings) -> float:
    """The cosine from which two clusters count as one. A finer resolution raises it."""
    return float(1 - (1 - settings.recipe.merge_similarity) ** settings.resolution)


def _leads(
    evidence: Evidence, features: Tensor, folds: Tensor, groups: Tensor, count: int
) -> Leads:
    present = is_filled(features)
    members = (rows[present[rows]] for rows in rows_by_group(groups, count))
    return Leads.fit(evidence.log_likelihoods(features[rows], folds[rows]) for rows in members)


def _components(
    nodes: Nodes, sample: Sample, count: int | None, settings: Settings, generator: torch.Generator
) -> tuple[Components, list[Merge]]:
    shard = nodes.shard
    if count is None:
        sampled_share = min(mixture.SAMPLE_SIZE / shard.n_nodes, 1)
        min_size = sampled_share * settings.smallest_cluster(shard.n_nodes)
        rule = Rule(merge_similarity(settings), min_size)
        return shard.ranks.from_first(mixture.choose(sample, rule))
    if nodes.given is not None:
        return mixture.around(shard, nodes.latent, nodes.given, count, sample), []
    return shard.ranks.from_first(mixture.search(sample, count, nodes.has_gaps, generator)), []
