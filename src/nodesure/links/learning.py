"""Hide a tenth of the edges, and learn to find them. One tenth is kept for the test."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Groups
from nodesure.errors import InputError
from nodesure.links.edges import Edges, ends_of, holds
from nodesure.links.scorer import HIDDEN_SHARE, Examples, Scorer, hidden_chances
from nodesure.links.search import Search, highest
from nodesure.maths.ranking import roc_area
from nodesure.runtime.run import Run
from nodesure.wording import counted

N_FOLDS = round(1 / HIDDEN_SHARE)
ENOUGH_HIDDEN = 30_000  # more edges than this teach the network nothing new
MOST_SOURCES, TESTED_SOURCES, TESTED_PER_NODE = 30_000, 1500, 10
NEAR_PER_HIDDEN, FAR_PER_HIDDEN = 10, 6  # non-edges: candidates, and pairs at random
BASELINES = {"common neighbours": "2 steps, even", "walks of three steps": "3 steps, even"}


@dataclass(frozen=True, eq=False)
class LinkModel:
    scorer: Scorer
    quality: dict[str, Any]  # how well it found hidden edges that it had not learned from

    @classmethod
    def fit(cls, search: Search, run: Run) -> Self:
        edges, random = search.edges, run.random("Links")
        if edges.count < N_FOLDS:
            raise InputError(
                f"The graph has only {counted(edges.count, 'positive edge')}. Links are learned "
                f"from its own edges, which takes at least {N_FOLDS}."
            )
        n_rounds = min(math.ceil(ENOUGH_HIDDEN / HIDDEN_SHARE / edges.arcs.nnz), N_FOLDS - 1)
        folds = hidden_in_turn(search)
        parts = [
            _examples(*next(folds), edges, ENOUGH_HIDDEN / n_rounds, random)
            for _ in run.progress.track("Hiding edges", range(n_rounds), n_rounds)
        ]
        examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
        scorer = Scorer.fit(examples, run.generator("Links"), run.progress)
        with run.timed("Testing on hidden edges"):
            chosen = np.sort(random.permutation(edges.n_nodes)[:TESTED_SOURCES])
            quality, reached = _tested(scorer, chosen, *next(folds), edges, random)
            # Every count is a little higher in the whole graph than in those that were learned
            # from. Its missing edges are no more for that: a ninth of those that it has.
            pairs = search.candidates(chosen, search.n_candidates)[:2]
            probabilities = scorer(search.clues(*pairs).values())
            n_missing = edges.arcs[chosen].nnz * HIDDEN_SHARE / (1 - HIDDEN_SHARE)
            return cls(scorer.with_total(probabilities, reached * n_missing), quality)


def hidden_in_turn(search: Search) -> Iterator[tuple[Search, sp.csr_array]]:
    """For each fold, a search of the other edges, and the fold's own."""
    folds = search.edges.dealt(N_FOLDS, Run(search.seed).random("Folds"))
    for fold in range(N_FOLDS):
        kept, hidden = search.edges.split(folds == fold)
        yield replace(search, edges=kept), hidden


def _examples(
    search: Search, hidden: sp.csr_array, whole: Edges, enough: float, random: np.random.Generator
) -> Examples:
    """The hidden edges of some sources, and a sample of their non-edges.

    The best candidates are the hardest to tell from edges, and are sampled most.
    """
    size = whole.n_nodes
    count = min(size, MOST_SOURCES, math.ceil(1.5 * size * enough / hidden.nnz))
    chosen = np.sort(random.permutation(size)[:count])
    rows, targets = ends_of(hidden[chosen])
    n_hidden = max(len(rows), N_FOLDS)
    *near, ranks = search.candidates(chosen, search.n_candidates)
    rates = 1 / (ranks + 2)
    rates = (rates * NEAR_PER_HIDDEN * n_hidden / max(rates.sum(), 1)).clip(max=1)
    far = (
        random.choice(chosen, FAR_PER_HIDDEN * n_hidden),
        random.integers(size, size=FAR_PER_HIDDEN * n_hidden),
    )
    is_taken = random.random(len(rates)) < rates
    sources, targets = (
        np.concatenate([edge, candidate[is_taken], other])
        for edge, candidate, other in zip((chosen[rows], targets), near, far, strict=True)
    )
    is_hidden = np.arange(len(sources)) < len(rows)
    kept = np.flatnonzero(is_hidden | whole.are_open(sources, targets))
    kept = kept[np.argsort(sources[kept], kind="stable")]
    sources, targets = sources[kept], targets[kept]
    rates = sp.csr_array((rates, near), (size, size))[sources, targets] + len(far[0]) / count / size
    clues = np.stack(list(search.clues(sources, targets).values()), axis=1)
    return Examples(clues, is_hidden[kept], rates.astype(np.float32))


def _tested(
    scorer: Scorer,
    chosen: Groups,
    search: Search,
    hidden: sp.csr_array,
    whole: Edges,
    random: np.random.Generator,
) -> tuple[dict[str, Any], float]:
    """The figures for these sources, and the share of hidden edges that are candidates."""
    sources, targets, _ = search.candidates(chosen, search.n_candidates)
    clues, is_hidden = search.clues(sources, targets), holds(hidden, sources, targets)
    n_hidden, probabilities = int(hidden[chosen].nnz), scorer(clues.values())

    def found(scores: np.ndarray) -> int:
        return int(is_hidden[highest(sources, scores, TESTED_PER_NODE)].sum())

    # For one source, these rank as the chance that a walk from it ends at the target.
    roots = np.sqrt(np.diff(search.edges.undirected.indptr))[targets]
    peers = {name: found(np.expm1(clues[clue]) * roots) for name, clue in BASELINES.items()}
    expected = hidden_chances(probabilities[highest(sources, probabilities, TESTED_PER_NODE)]).sum()
    quality = {
        "hidden": n_hidden,
        "per_node": TESTED_PER_NODE,
        "found": found(probabilities),
        "expected": round(float(expected), 1),
        "baselines": peers,
        "auc": _area(scorer, search, hidden, whole, random),
    }
    return quality, float(is_hidden.sum() + 1) / (n_hidden + 1)


def _area(
    scorer: Scorer, search: Search, hidden: sp.csr_array, whole: Edges, random: np.random.Generator
) -> float | None:
    """Hidden edges against pairs at random that could be edges."""
    some = random.permutation(hidden.nnz)[: 2 * TESTED_SOURCES]
    pairs: Groups = random.integers(whole.n_nodes, size=(2, 4 * TESTED_SOURCES))
    pairs = np.hstack([np.stack(ends_of(hidden))[:, some], pairs[:, whole.are_open(*pairs)]])
    scores = search.scored(scorer, *pairs).probabilities
    return roc_area(np.arange(len(scores)) < len(some), scores)
