"""The edges to learn from, and which pairs of nodes could be one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Groups, Mask, compact, positive_part, rows_of_entries, with_values
from nodesure.graph import Graph


@dataclass(frozen=True, eq=False)
class Edges:
    arcs: sp.csr_array  # the positive edges, a row per source; without direction, both ways
    against: sp.csr_array | None  # the negative ones, both ways
    is_directed: bool
    types: Groups
    type_pairs: np.ndarray  # (types, types): how many arcs lead from each to each

    @classmethod
    def of(cls, graph: Graph) -> Self:
        arcs, against = graph.adjacency, graph.against
        if graph.arcs is not None:
            arcs, negative = positive_part(graph.arcs), positive_part(-graph.arcs)
            against = compact(negative + negative.T) if negative.count_nonzero() else None
        arcs = _tidy(arcs.copy())
        if arcs.nnz:  # damped, so that no one edge outweighs a neighbourhood
            arcs.data = np.log1p(arcs.data / np.median(arcs.data).astype(float)).astype(np.float32)
        types = np.zeros(graph.n_nodes, np.int32)
        if graph.types is not None:
            types = pd.factorize(graph.types, sort=True, use_na_sentinel=False)[0].astype(np.int32)
        ends = types[rows_of_entries(arcs)], types[arcs.indices]
        type_pairs = sp.coo_array((np.ones(arcs.nnz), ends), (types.max() + 1,) * 2).toarray()
        return cls(arcs, against, graph.arcs is not None, types, type_pairs)

    @property
    def n_nodes(self) -> int:
        return len(self.types)

    @property
    def count(self) -> int:
        return int(self.arcs.nnz) // (1 if self.is_directed else 2)

    @cached_property
    def undirected(self) -> sp.csr_array:
        return _tidy(self.arcs.maximum(self.arcs.T)) if self.is_directed else self.arcs

    @cached_property
    def taken(self) -> sp.csr_array:
        """The pairs that are not missing: they are an edge, of either sign."""
        return self.arcs if self.against is None else _tidy(self.arcs + self.against)

    def are_possible(self, sources: Groups, targets: Groups) -> Mask:
        """Whether any edge leads from the one's type to the other's."""
        are_seen = self.type_pairs[self.types[sources], self.types[targets]] > 0
        return np.asarray(are_seen & (sources != targets))

    def are_open(self, sources: Groups, targets: Groups) -> Mask:
        """Whether they could be a missing edge."""
        return self.are_possible(sources, targets) & ~holds(self.taken, sources, targets)

    def dealt(self, n_folds: int, random: np.random.Generator) -> Groups:
        """A fold for each entry of `arcs`. Without direction, an edge's two entries share one."""
        folds = (random.permutation(self.count) % n_folds).astype(np.int16)
        if self.is_directed:
            return folds
        upper = with_values(sp.triu(self.arcs, format="csr"), folds + 1)
        return np.asarray(_tidy(upper + upper.T).data - 1)

    def split(self, is_hidden: Mask) -> tuple[Self, sp.csr_array]:
        """Without these entries of `arcs`, and a matrix of them."""
        kept, hidden = (
            _tidy(with_values(self.arcs, self.arcs.data * mask).copy())
            for mask in (~is_hidden, is_hidden)
        )
        return replace(self, arcs=kept), hidden


def ends_of(matrix: sp.csr_array) -> tuple[Groups, Groups]:
    """The row and the column of each entry, in the one type that the kernels are compiled for."""
    return rows_of_entries(matrix).astype(np.int64), matrix.indices.astype(np.int64)


def holds(matrix: sp.csr_array, rows: Groups, columns: Groups) -> Mask:
    """Whether each of these cells is filled."""
    return np.asarray(matrix[rows, columns] != 0) if len(rows) else np.zeros(0, bool)


def _tidy(matrix: sp.csr_array) -> sp.csr_array:
    matrix = compact(matrix)
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix
