"""The few nodes that are worth scoring as a node's missing neighbours: where short walks end."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats, Groups, Mask, compact, rows_of_entries, with_values
from nodesure.links.edges import Edges
from nodesure.maths.compiled import by_spans, compiled
from nodesure.maths.sparse_kernels import parts_of

VISITS_PER_CANDIDATE = 12
THREAD_SOURCES = 1000  # more than a batch of the search, which has its thread already
# What each step of a walk adds to the even score and to the odd. Each fills half the list, since
# in a graph of two sides only odd walks end on the other side.
STEP_SCORES = np.array([[1, 0], [1, 0], [0.3, 1], [0.2, 0]], np.float32)


@dataclass(frozen=True, eq=False)
class Candidates:
    edges: Edges
    moves: sp.csr_array  # a walk's chances, with the best linked neighbours first in each row
    popular: Groups  # the nodes by type, and then by falling degree
    type_starts: Groups

    @classmethod
    def of(cls, edges: Edges, alike: sp.csr_array | None) -> Self:
        """Walks follow the edges, and the pairs of nodes whose features are `alike`."""
        moves, degrees = _chances(edges.undirected), np.diff(edges.undirected.indptr)
        if alike is not None:
            shares = (2 / (degrees + 3)).astype(np.float32)
            moves = compact(_chances(moves + sp.diags_array(shares) @ _chances(alike)))
        rows = rows_of_entries(moves).astype(np.int64)
        order = np.argsort(rows * edges.n_nodes - degrees[moves.indices], kind="stable")
        moves = sp.csr_array((moves.data[order], moves.indices[order], moves.indptr), moves.shape)
        type_starts = np.r_[0, np.bincount(edges.types).cumsum()]
        return cls(edges, moves, np.lexsort((-degrees, edges.types)), type_starts)

    def __call__(self, sources: Groups, count: int) -> tuple[Groups, Groups, Groups]:
        """Pairs that could be edges and are not, `count` for each source if there are so many.

        With them comes a rough rank of each among its source's, from 0.
        """
        edges, moves = self.edges, self.moves
        graph = (
            parts_of(moves),
            (edges.taken.indptr, edges.taken.indices),
            (edges.types, edges.type_pairs > 0, self.popular, self.type_starts),
        )
        found = by_spans(
            lambda span: _walk_ends(*graph, sources[span], count), len(sources), THREAD_SOURCES
        )
        rows, places = np.nonzero(found >= 0)
        return sources[rows], found[rows, places], places % (count // 2)


def _chances(weights: sp.csr_array) -> sp.csr_array:
    sums = weights.sum(axis=1)[rows_of_entries(weights)]
    return with_values(weights, (weights.data / sums.clip(min=1e-30)).astype(np.float32))


@compiled
def _walk_ends(
    moves: tuple[Groups, Groups, Floats],
    taken: tuple[Groups, Groups],
    kinds: tuple[Groups, Mask, Groups, Groups],
    sources: Groups,
    count: int,
) -> Groups:
    """A row for each source, padded with -1. A step's work is shared out by the walk's mass."""
    (starts, columns, chances), (types, are_linked, popular, type_starts) = moves, kinds
    size, budget = len(types), VISITS_PER_CANDIDATE * count
    found = np.full((len(sources), count), -1, np.int64)
    scores, masses = np.zeros((size, 2), np.float32), np.zeros(size, np.float32)
    seen_by, barred_for = np.full(size, -1, np.int32), np.full(size, -1, np.int32)
    seen, front, ahead = (
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
    )
    carried, best = np.empty(size, np.float32), np.empty(count, np.float32)
    for row in range(len(sources)):
        source, mine = sources[row], found[row]
        is_wanted, barred_for[source] = are_linked[types[source]], row
        for at in range(taken[0][source], taken[0][source + 1]):
            barred_for[taken[1][at]] = row
        front[0], carried[0], n_front, n_seen = source, 1, 1, 0
        for step in range(len(STEP_SCORES)):
            n_ahead, allowance = 0, budget / max(carried[:n_front].sum(), 1e-30)
            for place in range(n_front):
                start, mass = starts[front[place]], carried[place]
                for at in range(
                    start, min(starts[front[place] + 1], start + int(mass * allowance))
                ):
                    if masses[columns[at]] == 0:
                        ahead[n_ahead] = columns[at]
                        n_ahead += 1
                    masses[columns[at]] += mass * chances[at] + np.float32(1e-30)
            for place in range(n_ahead):
                node = ahead[place]
                front[place], carried[place], masses[node] = node, masses[node], 0
                if barred_for[node] != row and is_wanted[types[node]]:
                    if seen_by[node] != row:
                        seen_by[node], seen[n_seen], scores[node, 0], scores[node, 1] = (
                            row,
                            node,
                            0,
                            0,
                        )
                        n_seen += 1
                    for parity in range(2):
                        scores[node, parity] += STEP_SCORES[step, parity] * carried[place]
            n_front = n_ahead

        for parity, first, end in ((0, 0, count // 2), (1, count // 2, count)):
            n_found = first
            for node in seen[:n_seen]:
                score = scores[node, parity]
                if barred_for[node] == row or score == 0:
                    continue
                if n_found < end:
                    n_found += 1
                elif score <= best[end - 1]:
                    continue
                at = n_found - 1
                while at > first and best[at - 1] < score:
                    best[at], mine[at] = best[at - 1], mine[at - 1]
                    at -= 1
                best[at], mine[at] = score, node
            for node in mine[first:n_found]:
                barred_for[node] = row
        # Where the walks reach too few, the best linked nodes of each type fill the list.
        free, n_filled, n_wanted = np.flatnonzero(mine < 0), 0, is_wanted.sum()
        for kind in range(len(is_wanted)):
            if is_wanted[kind]:
                end, n_wanted = n_filled + (len(free) - n_filled) // n_wanted, n_wanted - 1
                for node in popular[type_starts[kind] : type_starts[kind + 1]]:
                    if n_filled == end:
                        break
                    if barred_for[node] != row:
                        mine[free[n_filled]] = node
                        n_filled += 1
    return found
