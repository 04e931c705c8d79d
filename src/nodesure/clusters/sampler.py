"""Gibbs sampling of each node's cluster, given its own odds and its neighbours' clusters.

Sampling the clusters instead of averaging them keeps a node from hearing its own echo, which is
what makes the marginals calibrated.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats, Groups
from nodesure.clusters.affinity import Affinity
from nodesure.clusters.block_model import BlockModel
from nodesure.maths.compiled import by_spans, compiled
from nodesure.maths.sparse_kernels import Parts, parts_of
from nodesure.recipe import Recipe

SETTLED = 2e-4  # of the nodes moving: another sweep would hear the same
NEGLIGIBLE = -16.0  # log odds that float32 cannot add to 1
THREAD_CELLS = 2**16  # fewer are not worth a thread


class Sweep(NamedTuple):
    probabilities: Floats  # (nodes, few): of each option, given the neighbours at that moment
    inside: Floats  # the weight of each node's edges into its new cluster
    moving: float  # the share of the nodes that changed cluster


class Sampler:
    """Each node chooses among a few options, so a sweep costs no more for many clusters."""

    def __init__(
        self,
        edges: sp.csr_array,
        parents: Groups,
        options: Groups,
        odds: Floats,
        recipe: Recipe,
        random: np.random.Generator,
        links: sp.csr_array | None = None,
    ) -> None:
        """`odds` are a node's own log odds of its `options`. It starts in the first, if not -1."""
        self._edges, self._parents, self._recipe, self._random = edges, parents, recipe, random
        self._options, self._odds = options.astype(np.int16, copy=False), odds
        self._links = links
        self._degrees = edges.sum(axis=1).astype(np.float32)
        self._squares = float(np.square(edges.data).sum(dtype=float))
        self.groups = self._options[:, 0].copy()

    def sweep(self, model: BlockModel, is_fixed: bool = False) -> Sweep:
        """Draw every node's cluster in turn. If they are fixed, nodes only listen."""
        edges, groups, degrees = self._edges, self.groups, self._degrees
        volumes = np.bincount(groups + 1, degrees, len(self._parents) + 1)[1:]
        (gains, costs), before = model.terms(), groups.copy()
        costs = costs / np.bincount(self._parents, volumes)[self._parents].clip(min=1e-9)
        coins = self._random.random(len(groups), dtype=np.float32)
        coins -= is_fixed
        nodes = self._options, self._odds, degrees, model.trust(degrees, self._recipe), coins
        links = affinity = None
        if model.affinity and self._links is not None:
            links, affinity = parts_of(self._links), parts_of(model.affinity.gains)
        rates = volumes, gains, costs
        probabilities, inside = _sweep(groups, rates, parts_of(edges), nodes, links, affinity)
        return Sweep(
            probabilities, inside, float((groups != before).sum() / max((groups >= 0).sum(), 1))
        )

    def learn(self, model: BlockModel, rate: float) -> tuple[BlockModel, Floats, float]:
        """A few steps of stochastic EM: the model, the mean probabilities, the share moving."""
        total, count, moving = np.zeros_like(self._odds), 0, 1.0
        while count < self._recipe.least_sweeps and moving > SETTLED:
            probabilities, inside, moving = self.sweep(model)
            total += probabilities
            del probabilities
            count += 1
            estimate = BlockModel.of(
                self.groups, self._parents, self._degrees, inside, self._squares
            )
            model = model.towards(estimate, rate)
        if model.affinity and self._links is not None:
            affinity = Affinity.fit(self._links, self.groups, len(self._parents), model.pattern)
            model = replace(model, affinity=affinity)
        return model, np.divide(total, count, out=total), moving

    def marginals(self, model: BlockModel, is_fixed: bool) -> Floats:
        """The more nodes keep moving, and the more the answer rests on them, the more sweeps."""
        if is_fixed:
            return self.sweep(model, is_fixed).probabilities
        least, faint = self._recipe.least_sweeps, self._recipe.faint_sweeps
        sweep, done = self.sweep(model), 1
        while done < 1 + int(faint / 3 * sweep.moving):
            sweep, done = self.sweep(model), done + 1
        count = least + int(faint * sweep.moving * (2.5 - 2 * model.misfit(self._recipe)))
        total, count = sweep.probabilities, count if sweep.moving > SETTLED else 1
        for _ in range(count - 1):
            total += self.sweep(model).probabilities
        return np.divide(total, count, out=total)


def leading_options(
    edges: sp.csr_array,
    groups: Groups,
    nodes: Groups,
    starts: Groups,
    clusters: Groups,
    rates: tuple[Floats, Floats, Floats],
    odds: Floats,
    width: int,
) -> Groups:
    """For each of `nodes`, the places among one family's `clusters` of its start and best rivals.

    The block model's log likelihood is added to their `odds`.
    """

    def of_span(span: slice) -> Groups:
        parts = parts_of(edges)
        return _leading(parts, groups, nodes[span], starts, clusters, rates, odds[span], width)

    return by_spans(of_span, len(nodes), THREAD_CELLS // len(clusters))


@compiled
def _leading(
    edges: Parts,
    groups: Groups,
    nodes: Groups,
    starts: Groups,
    clusters: Groups,
    rates: tuple[Floats, Floats, Floats],
    odds: Floats,
    width: int,
) -> Groups:
    (firsts, ends, weights), (gains, costs, trust) = edges, rates
    places, found = np.full(len(gains) + 1, -1), np.zeros((len(nodes), width + 1), np.int64)
    own_costs, merits = costs[clusters], np.empty(len(clusters), np.float32)
    for place in range(len(clusters)):
        places[clusters[place]] = place
    for row, node in enumerate(nodes):
        degree, best, size = np.float32(0), found[row], 0
        for place in range(len(clusters)):
            merits[place] = odds[row, place]
        for edge in range(firsts[node], firsts[node + 1]):
            group, weight = groups[ends[edge]], trust[node] * weights[edge]
            if places[group] >= 0:
                merits[places[group]] += weight * gains[group]
                degree += weight
        for place in range(len(clusters)):
            merits[place] -= degree * own_costs[place]
        merits[places[starts[node]]], least = np.inf, np.float32(-np.inf)
        for place in range(len(clusters)):
            if merits[place] > least:
                at = size
                while at and merits[best[at - 1]] < merits[place]:
                    best[at], at = best[at - 1], at - 1
                best[at], size = place, min(size + 1, width)
                least = merits[best[width - 1]] if size == width else least
    return found[:, :width]


@compiled
def _sweep(
    groups: Groups,
    rates: tuple[np.ndarray, Floats, np.ndarray],
    edges: Parts,
    nodes: tuple[Groups, Floats, Floats, Floats, Floats],
    links: Parts | None,
    affinity: Parts | None,
) -> tuple[Floats, Floats]:
    (volumes, gains, costs), (starts, ends, weights) = rates, edges
    options, odds, degrees, trust, coins = nodes
    probabilities, inside = np.zeros_like(odds), np.zeros_like(degrees)
    heard, width = np.zeros(len(gains), np.float32), options.shape[1]
    linked = np.zeros_like(heard)
    for node in range(len(groups)):
        if groups[node] < 0:
            continue
        own, row, best, total = options[node], probabilities[node], -np.inf, 0.0
        volumes[groups[node]] -= degrees[node]
        for at in range(width):
            heard[own[at]] = linked[own[at]] = 0
        for edge in range(starts[node], starts[node + 1]):
            heard[groups[ends[edge]]] += weights[edge]
        if links is not None and affinity is not None:
            for link in range(links[0][node], links[0][node + 1]):
                kind, other = divmod(links[1][link], len(groups))
                far = kind * len(gains) + groups[other]
                for rate in range(affinity[0][far], affinity[0][far + 1] * (groups[other] >= 0)):
                    linked[affinity[1][rate]] += links[2][link] * affinity[2][rate]
        for at in range(width):
            option = own[at]
            fit = heard[option] * gains[option] - degrees[node] * volumes[option] * costs[option]
            row[at] = odds[node, at] + trust[node] * (fit + linked[option])
            best = max(best, row[at])
        for at in range(width):
            row[at] = np.exp(row[at] - best) if row[at] - best > NEGLIGIBLE else 0
            total += row[at]
        left, chosen = coins[node], own[0]
        for at in range(width):
            row[at] /= total
            if 0 <= left < row[at]:
                chosen = own[at]
            left -= row[at]
        groups[node], inside[node] = chosen, heard[chosen]
        volumes[chosen] += degrees[node]
    return probabilities, inside
