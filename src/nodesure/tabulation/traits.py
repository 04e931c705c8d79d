"""The columns that set clusters apart."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Groups, looked_up, membership
from nodesure.graph import Genes, Graph
from nodesure.preprocessing.columns.stop_words import STOP_WORDS
from nodesure.preprocessing.columns.values import dense, sample_of
from nodesure.preprocessing.encoding import EncodedColumns
from nodesure.record import LIST_SEPARATOR
from nodesure.tabulation.markers import MOST_NAMED, Markers

MOST_SAMPLED = 100_000
CHUNK_CELLS = 2**22
# A word that the others use nearly as much says nothing, whatever its language.
LEAST_LIFT = 1.3


class Traits:
    """The sums of the columns over each piece, from which any level's means follow."""

    def __init__(self, graph: Graph, columns: EncodedColumns, pieces: Groups, count: int) -> None:
        rows = sample_of(np.flatnonzero(~columns.missing & (pieces >= 0)), MOST_SAMPLED)
        matrix, members = columns.named[rows], sp.csr_array(membership(pieces[rows], count).T)
        codes = (
            np.zeros(len(rows), int) if graph.types is None else pd.factorize(graph.types[rows])[0]
        )
        types = membership(codes, codes.max(initial=0) + 1)
        self._sums, self._sizes = sp.csr_array(members @ matrix), dense(members @ types)
        self._usual = dense(sp.csr_array(types.T) @ matrix) / types.sum(axis=0).clip(min=1)[:, None]
        self._is_signed, self._names = (matrix < 0).sum(axis=0) > 0, columns.names
        self._is_telling = np.array([name.casefold() not in STOP_WORDS for name in self._names])
        self._dates = set() if graph.table is None else set(graph.table.select_dtypes("datetime"))

    def of(self, groups: Groups, families: Groups) -> list[str]:
        """For each group of pieces, the columns farthest from those of the rest of its family."""
        of_pieces = membership(groups, len(families)).T
        sums, sizes = sp.csr_array(of_pieces @ self._sums), of_pieces @ self._sizes
        of_groups = membership(families, families.max() + 1).T
        wholes, others = sp.csr_array(of_groups @ sums), (of_groups @ sizes)[families] - sizes
        words: list[str] = []
        n_chunks = 1 + len(families) * len(self._names) // CHUNK_CELLS
        for rows in np.array_split(np.arange(len(families)), min(n_chunks, len(families))):
            own = sums[rows].toarray()
            means, expected = self._means(own, sizes[rows])
            rest, of_rest = self._means(wholes[families[rows]].toarray() - own, others[rows])
            gaps = (means - expected) - (rest - of_rest)
            is_lifted = self._is_telling & (means > LEAST_LIFT * (means - gaps))
            has_both = (sizes[rows].any(axis=1) & others[rows].any(axis=1))[:, None]
            words += map(self._described, gaps * (has_both & (self._is_signed | is_lifted)))
        return words

    def _means(self, sums: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As they are, and as the mix of types alone would make them."""
        totals = sizes.sum(axis=1, keepdims=True).clip(min=1)
        return sums / totals, sizes / totals @ self._usual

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


def traits_of(
    graph: Graph, columns: EncodedColumns | None, pieces: Groups, count: int
) -> Traits | Markers | None:
    """Cells are described by their genes, and other nodes by their columns."""
    if genes := Genes.of(graph):
        return Markers(genes, looked_up(pieces, graph.rows_of(genes.ids)), count)
    return Traits(graph, columns, pieces, count) if columns else None
