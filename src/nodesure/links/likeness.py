"""How alike nodes' features are. None of it rests on the edges, so hiding some changes nothing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp
import torch

from nodesure.arrays import Floats, Groups, compact
from nodesure.embedding.reduction import Reduction
from nodesure.links.edges import ends_of
from nodesure.links.products import dense_dots, sparse_dots
from nodesure.maths.propagation import CPU
from nodesure.maths.rows import as_array, unit_rows
from nodesure.preprocessing.encoding import EncodedColumns
from nodesure.preprocessing.neighbours import neighbour_graph

CELLS, WIDTHS = 2**26, (32, 256)
N_ALIKE, N_SEARCHED = 10, 2000


@dataclass(frozen=True, eq=False)
class Likeness:
    reduced: Floats  # rows of length 1, or 0 for a node without features
    words: sp.csr_array | None  # sparse features in full, whose rare columns the reduction loses
    alike: sp.csr_array  # near neighbours

    @classmethod
    def of(cls, columns: EncodedColumns | None, generator: torch.Generator) -> Self | None:
        if columns is None or (~columns.missing).sum() <= N_ALIKE:
            return None
        matrix, present = columns.matrix, ~columns.missing
        width = int(np.clip(CELLS // len(present), *WIDTHS))
        reduction = Reduction.fit(matrix, present, width, generator, CPU)
        reduced = as_array(unit_rows(reduction.transform(matrix, present, CPU), in_place=True))
        words = None
        if isinstance(matrix, sp.csr_array):
            lengths = np.sqrt(matrix.power(2).sum(axis=1)).clip(min=1e-20)
            words = compact(sp.diags_array(1 / lengths) @ matrix).astype(np.float32)
        rows = np.flatnonzero(present)
        near = neighbour_graph(reduced[rows, :128], N_ALIKE, n_candidates=N_SEARCHED).tocoo()
        alike = sp.csr_array((near.data, (rows[near.row], rows[near.col])), (len(present),) * 2)
        return cls(reduced, words, compact(alike))

    @cached_property
    def of_nodes(self) -> list[np.ndarray]:
        """How crowded each node's features are, which says how much a given cosine means."""
        (rows, others), counts = ends_of(self.alike), np.diff(self.alike.indptr)
        cosines = np.bincount(rows, self(rows, others), len(counts)) / counts.clip(min=1)
        lengths = [] if self.words is None else [np.log1p(np.diff(self.words.indptr))]
        return [np.log1p(counts), cosines, *lengths]

    @cached_property
    def notable(self) -> float:
        """The cosine that one random pair in a hundred exceeds."""
        rows = np.random.default_rng(0).choice(np.unique(self.alike.indices), (2, 10_000))
        return float(np.quantile(self(*rows.astype(np.int64)), 0.99))

    def __call__(self, sources: Groups, targets: Groups) -> Floats:
        """The cosine of each pair's features."""
        if self.words is None:
            return dense_dots(self.reduced, self.reduced, sources, targets)
        return sparse_dots(self.words, self.words, sources, targets)
