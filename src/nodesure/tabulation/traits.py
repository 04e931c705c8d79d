"""The columns that set clusters apart."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Groups, membership
from nodesure.graph import Graph
from nodesure.preprocessing.encoding import EncodedColumns
from nodesure.record import LIST_SEPARATOR

MOST_NAMED = 8
MOST_SAMPLED = 100_000
CHUNK_CELLS = 2**22


class Traits:
    """The sums of the columns over each piece, from which any level's means follow."""

    def __init__(self, graph: Graph, columns: EncodedColumns, pieces: Groups, count: int) -> None:
        rows = np.flatnonzero(~columns.missing & (pieces >= 0))
        if len(rows) > MOST_SAMPLED:
            rows = np.sort(np.random.default_rng(0).choice(rows, MOST_SAMPLED, replace=False))
        matrix, members = columns.named[rows], sp.csr_array(membership(pieces[rows], count).T)
        self._sums, self._sizes = sp.csr_array(members @ matrix), members.sum(axis=1)
        self._is_signed, self._names = (matrix < 0).sum(axis=0) > 0, columns.names
        self._dates = set() if graph.table is None else set(graph.table.select_dtypes("datetime"))

    def of(self, groups: Groups, families: Groups) -> list[str]:
        """For each group of pieces, the columns whose mean is farthest from its family's."""
        of_pieces = membership(groups, len(families)).T
        sums, sizes = sp.csr_array(of_pieces @ self._sums), of_pieces @ self._sizes
        of_groups = membership(families, families.max() + 1).T
        wholes, totals = sp.csr_array(of_groups @ sums), (of_groups @ sizes).clip(min=1)
        words: list[str] = []
        n_chunks = 1 + len(families) * len(self._names) // CHUNK_CELLS
        for rows in np.array_split(np.arange(len(families)), min(n_chunks, len(families))):
            gaps = sums[rows].toarray() / sizes[rows, None].clip(min=1)
            gaps -= wholes[families[rows]].toarray() / totals[families[rows], None]
            words += map(self._described, gaps * (sizes[rows, None] > 0))
        return words

    def _described(self, gaps: np.ndarray) -> str:
        strengths = np.where(self._is_signed, np.abs(gaps), gaps)
        strong = np.flatnonzero(strengths > max(strengths.max() / 4, 1e-6))
        words = []
        for column in strong[np.argsort(-strengths[strong], kind="stable")[:MOST_NAMED]]:
            name = self._names[column]
            low, high = ("early", "late") if name in self._dates else ("low", "high")
            side = f"{high if gaps[column] > 0 else low} " if self._is_signed[column] else ""
            words.append(side + name)
        return LIST_SEPARATOR.join(words)
