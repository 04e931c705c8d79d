"""A graph's edges, with the weights that the clusters rest on."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Texts, compact, rows_of_entries, with_values
from nodesure.clusters.louvain import by_modularity
from nodesure.graph import Graph
from nodesure.recipe import Recipe

ACROSS, FLOW = "across", "flow"  # the patterns in which groups may link
WEIGHING_ROUNDS = 4
HIDDEN_SHARE = 0.2
LEAST_WEIGHT = 0.02  # beside 1: a node that has only such edges can still be placed


class Edges(NamedTuple):
    positive: sp.csr_array  # symmetric, at a mean of 1
    against: sp.csr_array | None  # the sizes of the negative weights, on the same scale
    arcs: sp.csr_array | None  # as the graph has them
    relation_weights: dict[str, float]
    repeat_features: bool  # they were made from them

    @classmethod
    def of(cls, graph: Graph, recipe: Recipe, weights: dict[str, float] | None = None) -> Self:
        """`weights` are those of an earlier fit's relations."""
        positive, against = graph.adjacency, graph.against
        if against is not None:
            both = np.r_[positive.data, against.data]
            positive, against = _damped(positive, both), _damped(against, both)
        elif recipe.damps_weights:
            positive = _damped(positive)
        relations = _relations(graph, positive)
        if weights is None:
            weights = _by_evidence(relations) if len(relations) > 1 else {}
        if weights and relations:
            positive = _summed(relations, weights)
        if graph.batches is not None and graph.knn is None:  # neighbours are found across them
            positive = _across_batches(positive, graph.batches)
        mean = np.float32(positive.data.mean(dtype=float) if positive.nnz else 1)
        if mean != 1:
            positive = with_values(positive, positive.data / mean)
        against = None if against is None else against / mean
        return cls(positive, against, graph.arcs, weights, graph.knn is not None)

    @property
    def net(self) -> sp.csr_array:
        """The part of each edge's weight that runs from the row to the column, less the rest."""
        if self.arcs is None:
            return sp.csr_array(self.positive.shape, dtype=np.float32)
        there = with_values(self.arcs, np.abs(self.arcs.data))
        back = sp.csr_array(there.T)
        shares = there + back
        np.reciprocal(shares.data, out=shares.data)
        shares = shares * (there - back)
        del there, back  # each is as large as the graph
        return compact(self.positive * shares)

    def links(self, pattern: str | None, is_signed: bool) -> sp.csr_array | None:
        """The kinds of link that an affinity hears, side by side."""
        kinds = [self.positive] * (pattern == ACROSS)
        if pattern == FLOW:
            kinds = [forward := (self.positive + self.net) / 2, forward.T]
        if is_signed:
            kinds.append(
                sp.csr_array(self.positive.shape) if self.against is None else self.against
            )
        return compact(sp.hstack(kinds, format="csr", dtype=np.float32)) if kinds else None


def _damped(edges: sp.csr_array, all_weights: np.ndarray | None = None) -> sp.csr_array:
    """Each weight w becomes log2(1 + w / median), so that none outweighs a group."""
    all_weights = edges.data if all_weights is None else all_weights
    if (all_weights == 1).all():
        return edges
    weights = np.log2(1 + edges.data.astype(np.float64) / np.median(all_weights))
    return with_values(edges, weights.clip(min=1e-9).astype(np.float32))


def _relations(graph: Graph, edges: sp.csr_array) -> dict[str, sp.csr_array]:
    """By the types of the edges, or else by those of their ends. Each has its own unit."""
    if graph.relations is not None:
        found = {name: each * (edges > 0) for name, each in graph.relations.items()}
    elif graph.types is not None:
        codes, names = pd.factorize(pd.Series(graph.types).fillna(""), sort=True)
        ends = codes[rows_of_entries(edges)], codes[edges.indices]
        pairs = np.minimum(*ends) * len(names) + np.maximum(*ends)
        found = {
            " - ".join(names[list(divmod(pair, len(names)))]): graph.adjacency
            * with_values(edges, pairs == pair)
            for pair in np.unique(pairs)
        }
    else:
        return {}
    return {name: _damped(compact(each)) for name, each in found.items() if each.nnz}


def _summed(relations: dict[str, sp.csr_array], weights: dict[str, float]) -> sp.csr_array:
    usual = np.mean(list(weights.values()))
    parts = [each * np.float32(weights.get(name, usual)) for name, each in relations.items()]
    return compact(sum(parts[1:], parts[0]))


def _by_evidence(relations: dict[str, sp.csr_array]) -> dict[str, float]:
    """The log odds ratio of a relation's hidden edges staying within a community of the rest.

    That is a relation's weight in the likelihood of a planted partition. Relations start at equal
    totals, and each round weighs them for the next.
    """
    random, uppers = (
        np.random.default_rng(0),
        [sp.triu(each, format="csr") for each in relations.values()],
    )
    weights = 1 / np.array([each.sum() for each in uppers])
    counts = np.ones((len(uppers), 2, 2))  # hidden or by chance; inside or not
    for _ in range(WEIGHING_ROUNDS):
        is_hidden = [random.random(each.nnz) < HIDDEN_SHARE for each in uppers]
        kept = {
            name: with_values(upper, upper.data * ~hidden)
            for name, upper, hidden in zip(relations, uppers, is_hidden, strict=True)
        }
        ties = _summed(kept, dict(zip(relations, weights / weights.max(), strict=True)))
        degrees = (ties := compact(ties + ties.T)).sum(axis=1)
        groups = by_modularity(ties, degrees, 1.0, random)
        counts = (counts + 1) / 2  # earlier rounds had worse weights
        for count, upper, hidden in zip(counts, uppers, is_hidden, strict=True):
            ends = np.stack([rows_of_entries(upper)[hidden], upper.indices[hidden]])
            first, second = groups[ends[:, (degrees[ends] > 0).all(axis=0)]]
            chance = np.bincount(second, minlength=len(groups))[first].sum() / max(len(first), 1)
            inside = np.array([(first == second).sum(), chance])
            count += np.c_[inside, len(first) - inside]
        odds = np.log(counts[..., 0] / counts[..., 1])
        gains = (odds[:, 0] - odds[:, 1]).clip(min=LEAST_WEIGHT)
        weights = (gains / gains.max()).clip(min=LEAST_WEIGHT)
    return dict(zip(relations, weights.round(3).tolist(), strict=True))


def _across_batches(edges: sp.csr_array, batches: Texts) -> sp.csr_array:
    """Edges within a batch count for less, as far as they are more than chance would give."""
    codes = pd.factorize(batches, use_na_sentinel=False)[0]
    own = codes[rows_of_entries(edges)]
    is_inner = own == codes[edges.indices]
    inner, outer = (
        np.bincount(own, edges.data * x, codes.max() + 1) for x in (is_inner, ~is_inner)
    )
    if not outer.any():
        return edges
    shares = (inner + outer) / edges.data.sum(dtype=float)
    factors = (outer * shares / (inner * (1 - shares) + 1e-9)).clip(LEAST_WEIGHT, 1)
    return with_values(edges, edges.data * np.where(is_inner, factors[own], 1).astype(np.float32))
