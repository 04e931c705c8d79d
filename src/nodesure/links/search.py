"""Scores for pairs of one graph, and each node's best."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nodesure.arrays import Floats, Groups
from nodesure.links.candidates import Candidates
from nodesure.links.clues import Clues
from nodesure.links.edges import Edges
from nodesure.links.likeness import Likeness
from nodesure.links.reasons import reason_codes
from nodesure.links.scorer import Scorer
from nodesure.maths.compiled import in_threads
from nodesure.progress import SILENT, Progress
from nodesure.runtime.run import Run

ALL_CANDIDATES, CANDIDATES_PER_NODE = 2**24, (48, 200)  # a small graph can afford more
LEAST_BATCH, BATCHES_AT_ONCE = 2**16, 16


class Scored(NamedTuple):
    sources: Groups
    targets: Groups
    probabilities: Floats
    reasons: Groups

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def at(self, places: np.ndarray) -> Self:
        return type(self)(*(column[places] for column in self))


@dataclass(frozen=True, eq=False)
class Search:
    edges: Edges
    likeness: Likeness | None
    seed: int

    @cached_property
    def clues(self) -> Clues:
        return Clues.of(self.edges, self.likeness, Run(self.seed).generator("Positions"))

    @cached_property
    def candidates(self) -> Candidates:
        return Candidates.of(self.edges, self.likeness.alike if self.likeness else None)

    @property
    def n_candidates(self) -> int:
        return int(np.clip(ALL_CANDIDATES // self.edges.n_nodes, *CANDIDATES_PER_NODE))

    def scored(self, scorer: Scorer, sources: Groups, targets: Groups) -> Scored:
        """These pairs, in their order."""
        order, find_clues = np.argsort(sources, kind="stable"), self.clues

        def work(places: Groups) -> Scored:
            clues = find_clues(sources[places], targets[places])
            reasons = reason_codes(clues, self.likeness)
            return Scored(sources[places], targets[places], scorer(clues.values()), reasons)

        return self._in_batches(work, order, 1, SILENT).at(np.argsort(order))

    def best(self, scorer: Scorer, sources: Groups, count: int, progress: Progress) -> Scored:
        """For each of these distinct nodes, the `count` likeliest of its candidates."""
        find_clues, find_candidates = self.clues, self.candidates
        n_candidates = max(self.n_candidates, 4 * min(count, self.edges.n_nodes))

        def work(batch: Groups) -> Scored:
            starts, ends, _ = find_candidates(batch, n_candidates)
            clues = find_clues(starts, ends)
            probabilities = scorer(clues.values())
            kept = highest(starts, probabilities, count)
            reasons = reason_codes(clues, self.likeness, kept)
            return Scored(starts[kept], ends[kept], probabilities[kept], reasons)

        return self._in_batches(work, sources, n_candidates, progress)

    def _in_batches(
        self, work: Callable[[Groups], Scored], items: Groups, n_pairs: int, progress: Progress
    ) -> Scored:
        """Each item stands for `n_pairs`. A kernel's call costs a pass over the nodes."""
        size = max(LEAST_BATCH, self.edges.n_nodes // 4) // n_pairs + 1
        rounds = list(_pieces(items, size * BATCHES_AT_ONCE))
        tracked = progress.track("Scoring pairs", rounds, len(rounds))
        return Scored.joined(
            [part for each in tracked for part in in_threads(work, _pieces(each, size))]
        )


def highest(sources: Groups, scores: Floats, count: int) -> Groups:
    """The places of the `count` highest scores in each run of one source, best first."""
    starts = np.flatnonzero(np.diff(sources, prepend=-1))
    lengths = np.diff(starts, append=len(sources))
    is_filled = np.arange(lengths.max(initial=0)) < lengths[:, None]
    table = np.full(is_filled.shape, np.inf, np.float32)
    table[is_filled] = -scores
    places = table.argsort(axis=1)[:, :count]
    return np.asarray((starts[:, None] + places)[places < lengths[:, None]])


def _pieces(items: Groups, size: int) -> Iterator[Groups]:
    return (items[start : start + size] for start in range(0, max(len(items), 1), size))
