"""The clusters of one grain as a model, which settles each node among them.

A node's log odds for a cluster add up its edges (the block model), its own features (the
discriminant), and the mixture's posterior times the block model's misfit m. With p the sampled
marginal and q that posterior, its probability is  (p + m q) / (1 + m).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from nodesure.arrays import Groups, Mask, looked_up, only_entries, rows_of_entries
from nodesure.clusters.affinity import Affinity
from nodesure.clusters.block_model import BlockModel
from nodesure.clusters.discriminant import Discriminant, DiscriminantFitter
from nodesure.clusters.leads import Leads
from nodesure.clusters.mixture import Components, Posterior
from nodesure.clusters.sampler import SETTLED, Sampler, leading_options
from nodesure.maths import kmeans
from nodesure.maths.members import Members
from nodesure.maths.rows import as_array, as_tensor, chunks, is_filled, rows_by_group, sums_by_group
from nodesure.recipe import Recipe
from nodesure.runtime.shard import Shard

SAMPLE_SIZE = 20_000  # nodes that the mixture and the discriminant are refitted on
MOST_OPTIONS = 16
FULL_ROUNDS = 4  # of EM; later ones are averaged, or their noise would add up
_NO_ROWS = np.empty(0, np.float32)


class Nodes(NamedTuple):
    """A shard's rows of what the clusters rest on."""

    shard: Shard
    edges: sp.csr_array  # of all nodes, on the first rank
    latent: Tensor  # rows of length 1, or 0 where nothing is known
    own: tuple[Tensor, Tensor] | None  # reduced features, and each node's fold
    recipe: Recipe
    links: sp.csr_array | None = None  # for an affinity; like `edges`
    pattern: str | None = None

    @property
    def is_blank(self) -> Mask:
        """For all nodes."""
        return np.asarray(as_array(self.shard.joined(is_filled(self.latent).to(torch.uint8))) == 0)


class Choices(NamedTuple):
    """A shard's rows of each node's few possible clusters. The first is where it starts."""

    options: Tensor
    odds: Tensor  # its own log odds, before it hears its neighbours
    posterior: Tensor  # the mixture's
    closeness: Tensor  # the cosine with the nearest component


class Settled(NamedTuple):
    """A shard's rows."""

    options: Tensor
    probabilities: Tensor
    closeness: Tensor

    def likeliest(self, shard: Shard) -> Groups:
        """For all nodes."""
        best = self.options.gather(1, self.probabilities.argmax(dim=1, keepdim=True))
        return as_array(shard.joined(best[:, 0]))


@dataclass(frozen=True, eq=False)
class Partition:
    parents: Groups  # each cluster's family: a node chooses only within its own
    components: Components
    block_model: BlockModel
    discriminant: Discriminant | None = None
    leads: Leads | None = None

    @classmethod
    def around(
        cls, nodes: Nodes, groups: Groups, parents: Groups, random: np.random.Generator
    ) -> Self:
        """The mixture and the block model of these clusters: one for every node, or -1."""
        shard, count = nodes.shard, len(parents)
        own = as_tensor(groups[shard.span], nodes.latent).long() + 1
        parts = nodes.latent, torch.ones_like(nodes.latent[:, :1])
        totals = torch.cat([sums_by_group(part, own, count + 1)[1:] for part in parts], dim=1)
        own_random = random.spawn(1)[0]

        def block_model() -> BlockModel:
            edges = _within(nodes.edges, looked_up(parents, groups))
            model = BlockModel.fit(edges, groups, parents, nodes.recipe, own_random)
            if nodes.links is None:
                return model
            return replace(model, affinity=Affinity.fit(nodes.links, groups, count, nodes.pattern))

        return cls(parents, Components.of(shard.total(totals)), shard.by_first(block_model))

    def learned(
        self, nodes: Nodes, groups: Groups, is_fixed: bool, random: np.random.Generator
    ) -> tuple[Self, Groups]:
        """With the features' models and, unless the clusters are fixed, after stochastic EM.

        The second value is the likeliest cluster of each node.
        """
        shard, recipe, count, fitted = nodes.shard, nodes.recipe, len(self.parents), self
        is_placed = as_tensor(groups[shard.span] >= 0, nodes.latent)
        sample = shard.sample(SAMPLE_SIZE, kmeans.generator_of(random), is_placed)
        points, fitter = shard.gather(nodes.latent, sample), None
        if nodes.own:
            features, folds = (shard.gather(each, sample) for each in nodes.own)
            fitter = DiscriminantFitter(features, folds, recipe.feature_ridge)
            members = Members.certain(as_tensor(groups, sample).long()[sample], count)
            fitted = replace(fitted, discriminant=fitter.fit(members))
        done, wanted, found = 0, float(not is_fixed), groups
        while done < wanted:
            done, choices = done + 1, fitted._choices(nodes, groups)
            model, groups, marginals, moving = fitted._round(nodes, choices, done, random)
            options = shard.gather(choices.options, sample).long()
            members = Members(options, shard.gather(marginals, sample), count)
            scale = float((groups >= 0).sum()) / len(sample)
            components = fitted.components.moved(points, members, scale)
            discriminant = fitter.fit(members) if fitter else None
            fitted = type(self)(self.parents, components, model, discriminant)
            unsettled = (1 - model.misfit(recipe)) * moving
            wanted = 2 + recipe.faint_sweeps / recipe.least_sweeps * unsettled
            wanted *= np.mean(groups != found) > SETTLED
            found = Settled(choices.options, marginals, choices.closeness).likeliest(shard)
            del choices, marginals  # or the next round's would lie beside them
        if fitted.discriminant and fitted.block_model.misfit(recipe):
            present, scores = is_filled(features), fitted.discriminant.log_likelihoods
            by_cluster = rows_by_group(as_tensor(groups, sample).long()[sample], count)
            filled = (rows[present[rows]] for rows in by_cluster)
            leads = Leads.fit(scores(features[rows], folds[rows]) for rows in filled)
            fitted = replace(fitted, leads=leads)
        return fitted, found

    def starts(self, nodes: Nodes, families: Groups, groups: Groups) -> Groups:
        """`groups`, where they lie in the nodes' `families`; else the mixture's choice there."""
        shard, is_lacking = nodes.shard, (groups < 0) | (self.parents[groups] != families)
        found = as_tensor(groups[shard.span], nodes.latent).to(torch.int32, copy=True)
        for rows, clusters, posterior in self._by_family(nodes, np.where(is_lacking, families, -1)):
            scores = posterior.log_probabilities(posterior.cosines(nodes.latent[rows]))
            found[rows] = as_tensor(clusters, found).int()[scores.argmax(dim=1)]
        return np.where(families < 0, -1, as_array(shard.joined(found)))

    def settled(
        self, nodes: Nodes, groups: Groups, is_fixed: bool, random: np.random.Generator
    ) -> Settled:
        """From each node's start, or -1. If it is fixed, neighbours are heard where they start."""
        shard, recipe, model = nodes.shard, nodes.recipe, self.block_model
        choices, misfit = self._choices(nodes, groups), model.misfit(recipe)
        sampler = self._sampler(nodes, choices, random)
        marginals = shard.dealt(sampler.marginals(model, is_fixed) if sampler else _NO_ROWS)
        blend = (as_tensor(marginals, choices.odds) + misfit * choices.posterior) / (1 + misfit)
        if self.leads and self.discriminant and nodes.own:
            for rows in chunks(len(blend), len(self.parents), blend.device):
                features, folds = (each[rows] for each in nodes.own)
                scores = self.discriminant.log_likelihoods(features, folds)
                shifted = self.leads.shifted(
                    blend[rows], choices.options[rows].long().clamp_min(0), scores, recipe
                )
                blend[rows].lerp_(shifted, misfit * is_filled(features)[:, None])
        return Settled(choices.options, blend, choices.closeness)

    def _round(
        self, nodes: Nodes, choices: Choices, number: int, random: np.random.Generator
    ) -> tuple[BlockModel, Groups, Tensor, float]:
        shard, sampler = nodes.shard, self._sampler(nodes, choices, random)
        shared, marginals = None, _NO_ROWS
        if sampler:
            model, marginals, moving = sampler.learn(self.block_model, min(1, FULL_ROUNDS / number))
            shared = model, sampler.groups, moving
        model, groups, moving = shard.by_first(lambda: shared)
        return model, groups, as_tensor(shard.dealt(marginals), choices.odds), moving

    def _sampler(
        self, nodes: Nodes, choices: Choices, random: np.random.Generator
    ) -> Sampler | None:
        """Only the rank that has the edges gets one."""
        parts = choices.options.short(), choices.odds
        options, odds = (as_array(nodes.shard.collected(each)) for each in parts)
        own_random = random.spawn(1)[0]
        if not len(options):
            return None
        edges = _within(nodes.edges, looked_up(self.parents, options[:, 0]))
        return Sampler(edges, self.parents, options, odds, nodes.recipe, own_random, nodes.links)

    def _choices(self, nodes: Nodes, groups: Groups) -> Choices:
        shard, model, latent = nodes.shard, self.block_model, nodes.latent
        misfit = model.misfit(nodes.recipe)
        width = min(np.bincount(self.parents).max(), MOST_OPTIONS)
        # A family of fewer clusters is padded with the start, at odds of nothing.
        options = as_tensor(groups[shard.span], latent).int()[:, None].repeat(1, width)
        odds = latent.new_full(options.shape, -torch.inf)
        found = Choices(options, odds, torch.zeros_like(odds), latent.new_zeros(len(latent)))
        gains, costs = model.terms()
        trust, short_groups = (
            model.trust(as_array(shard.degrees), nodes.recipe),
            groups.astype(np.int16),
        )
        rates, starts = (gains, costs * model.edge_shares, trust), short_groups[shard.span]
        links = None if nodes.links is None else shard.dealt(nodes.links)
        for rows, clusters, posterior in self._by_family(nodes, looked_up(self.parents, groups)):
            cosines, at = posterior.cosines(latent[rows]), as_array(rows)
            by_mixture, numbers = posterior.log_probabilities(cosines), as_tensor(clusters, rows)
            # The latent repeats the edges, so it counts only as far as the block model misses them.
            own = as_tensor(model.node_shares[clusters], odds).log().lerp(by_mixture, misfit)
            if self.discriminant and nodes.own:
                features, folds = (each[rows] for each in nodes.own)
                own += self.discriminant.log_likelihoods(features, folds, clusters)
            merits = as_array(own)
            if model.affinity and links is not None:
                gained, cost = model.affinity.heard(links[at], groups, clusters)
                own -= as_tensor(trust[at, None] * cost, own)
                merits = as_array(own) + trust[at, None] * gained
            arguments = shard.rows, short_groups, at, starts, clusters, rates, merits
            best = as_tensor(leading_options(*arguments, min(width, len(clusters))), rows)
            filled = slice(best.shape[1])
            options[rows, filled], odds[rows, filled] = numbers.int()[best], own.gather(1, best)
            found.posterior[rows, filled] = by_mixture.gather(1, best).exp_()
            found.closeness[rows] = cosines.amax(dim=1)
        return found

    def _by_family(
        self, nodes: Nodes, families: Groups
    ) -> Iterator[tuple[Tensor, Groups, Posterior]]:
        """Chunks of the shard's rows, with their family's clusters and mixture. -1 is skipped."""
        own = as_tensor(families[nodes.shard.span], nodes.latent).long() + 1
        for family, members in enumerate(rows_by_group(own, self.parents.max() + 2)[1:]):
            if len(members):
                clusters = np.flatnonzero(self.parents == family)
                posterior = Posterior(self.components.only(clusters), nodes.recipe, nodes.latent)
                for rows in chunks(len(members), len(clusters), own.device):
                    yield members[rows], clusters, posterior


def kept_alive(start: Groups, found: Groups, least: int, recipe: Recipe) -> Groups:
    """`found`, but a cluster that would dwindle gets back the nodes that it started with."""
    start, found = start + 1, found + 1
    sizes = np.bincount(start, minlength=found.max() + 1)
    needed = np.maximum(recipe.lost_share * sizes, np.minimum(sizes, least))
    is_lost = np.zeros(len(sizes), bool)
    # Handing nodes back to one cluster can empty another.
    while True:
        groups = np.where(is_lost[start], start, found)
        is_short = np.bincount(groups, minlength=len(sizes)) < needed
        if not is_short.any():
            return groups - 1
        is_lost |= is_short


def _within(edges: sp.csr_array, families: Groups) -> sp.csr_array:
    if not families[np.diff(edges.indptr) > 0].any():
        return edges
    own = families[rows_of_entries(edges)]
    return only_entries(edges, (own == families[edges.indices]) & (own >= 0))
