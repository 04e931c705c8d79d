"""A graph's columns as one matrix, by rules that are fitted once and then kept."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Integers, Mask, Matrix
from nodesure.graph import Genes, Graph
from nodesure.lazy_rows import LazyRows, in_memory
from nodesure.preprocessing.columns.balance import ColumnBlocks
from nodesure.preprocessing.columns.text import Categories
from nodesure.preprocessing.columns.typed import TypedBlocks
from nodesure.preprocessing.columns.values import columns_of, stored_by_values
from nodesure.preprocessing.components import Components
from nodesure.preprocessing.correction import Correction
from nodesure.preprocessing.encoded_rows import EncodedRows
from nodesure.wording import counted, listed, quoted

MOST_KEPT_CELLS = 2**25  # a larger dense matrix is encoded again for each of its few uses


@dataclass(frozen=True, eq=False)
class EncodedColumns:
    matrix: Matrix  # float32 and finite; CSR where it is wide and mostly zero; LazyRows if asked
    names: tuple[str, ...]  # per column of `named`: a word, `column=category`, or a column's name
    missing: Mask  # per node: it has no feature value, so its row is zero
    notices: tuple[str, ...]
    n_values: int = 0  # in `named`, that are not zero
    uncorrected: Matrix | None = None  # where `matrix` was cleared of batches or types

    @property
    def named(self) -> Matrix:
        return self.matrix if self.uncorrected is None else self.uncorrected

    @property
    def values_per_row(self) -> float:
        """Of the nodes with features. A title of two words says little, however wide the matrix."""
        return float(self.n_values / max((~self.missing).sum(), 1))


@dataclass(frozen=True, eq=False)
class ColumnEncoder:
    """Fitted preprocessing. It finds its columns by name in any later graph."""

    blocks: ColumnBlocks | TypedBlocks
    order: Integers  # of the output columns
    correction: Correction | None = None
    components: Components | None = None

    @classmethod
    def fit_transform(
        cls, graph: Graph, lazily: bool = False
    ) -> tuple[Self, EncodedColumns] | tuple[None, None]:
        """None if no column tells nodes apart. `lazily` allows rows that are encoded on demand."""
        blocks = _fit_blocks(graph)
        if not blocks.blocks:
            return None, None
        # Ordered by their values, so that neither the names nor the order of the user's
        # columns can change what a randomised decomposition finds.
        probe = np.random.default_rng(0).random(graph.n_nodes, dtype=np.float32)
        matrix = _encoded(blocks, graph, lazily)
        if isinstance(matrix, LazyRows):
            sums = sum(probe[rows].astype(float) @ block for rows, block in matrix.blocks())
        else:
            sums = matrix.T @ probe
        encoder = cls(blocks, np.argsort(sums, kind="stable").astype(np.int64))
        columns = encoder._in_order(matrix, graph, lazily)
        correction = Correction.fit(columns.matrix, graph, np.flatnonzero(~columns.missing))
        encoder = replace(encoder, correction=correction, components=Components.fit(graph))
        return encoder, encoder._corrected(columns, graph)

    @property
    def columns(self) -> tuple[str, ...]:
        """The input columns that are used."""
        return tuple({name: None for block in self.blocks.blocks for name in block.columns})

    @property
    def names(self) -> tuple[str, ...]:
        """The output columns."""
        names = self.blocks.names
        return tuple(names[column] for column in self.order)

    def with_own_columns(self, graph: Graph) -> Graph:
        """Cells get the columns of the fit, from their genes, in place of others that they have."""
        genes = graph.genes
        if self.components and (found := self.components.of(graph)) is not None:
            graph = replace(graph, genes=Genes.of(graph))
            graph = replace(graph, features=found, feature_names=self.components.names)
            return graph.with_notes("Computed the model's components from these cells' genes.")
        if genes is None or genes.values is None or set(self.columns).isdisjoint(genes.names):
            return graph
        features = stored_by_values(genes.values[genes.rows_of(graph.ids)])
        return replace(graph, features=features, feature_names=genes.names, genes=Genes(graph.ids))

    def finds_columns_in(self, graph: Graph) -> bool:
        return not set(self.columns).isdisjoint(graph.columns)

    def transform(self, graph: Graph, lazily: bool = False) -> EncodedColumns:
        """Absent columns and unseen categories count as blanks; extra columns are left out."""
        lazily = lazily and self.correction is None
        columns = self._in_order(_encoded(self.blocks, graph, lazily), graph, lazily)
        return self._corrected(columns, graph)

    def _corrected(self, columns: EncodedColumns, graph: Graph) -> EncodedColumns:
        if self.correction is None:
            return columns
        matrix = self.correction.transform(columns.matrix, graph, np.flatnonzero(~columns.missing))
        return replace(columns, matrix=matrix, uncorrected=columns.matrix)

    def _in_order(self, matrix: Matrix, graph: Graph, lazily: bool) -> EncodedColumns:
        if isinstance(matrix, EncodedRows):
            matrix = replace(matrix, order=self.order)
        else:
            matrix = columns_of(matrix, self.order)
        if isinstance(matrix, sp.csr_array):
            matrix.sort_indices()
        missing = (n_filled := _n_filled(matrix)) == 0
        if missing.any() and isinstance(graph.features, np.ndarray | LazyRows):
            # A row of exactly average measurements is zero too, but not for lack of values.
            used = np.isin(graph.numeric_columns, self.columns)
            values = graph.features[missing][:, used]
            missing[missing] = ~np.nan_to_num(values).any(axis=1)
        if isinstance(self.blocks, TypedBlocks):
            missing |= ~self.blocks.covers(graph)
        if lazily and isinstance(matrix, np.ndarray) and matrix.size > MOST_KEPT_CELLS:
            matrix = EncodedRows.of(self.blocks, self.order, graph) or matrix
        notices = tuple(self._notices(graph))
        return EncodedColumns(matrix, self.names, missing, notices, int(n_filled.sum()))

    def _notices(self, graph: Graph) -> list[str]:
        present, used = set(graph.columns), self.columns
        known = {*used, *self.blocks.left_out}
        notices = []
        if absent := [name for name in used if name not in present]:
            notices.append(
                f"This graph lacks {counted(len(absent), 'column')} that the model uses, "
                f"taken as blank: {listed(absent)}."
            )
        if extra := [name for name in graph.columns if name not in known]:
            notices.append(
                f"Left out {counted(len(extra), 'column')} that the model was not fitted on: "
                f"{listed(extra)}."
            )
        if self.correction and self.correction.alignment and graph.batches is None:
            notices.append(
                "The model was fitted with batches, and these nodes were taken for one new batch. "
                "If they are not, give --batch."
            )
        for block, nodes in self.blocks.with_nodes(graph):
            if isinstance(block, Categories) and (unseen := block.unseen(nodes)):
                notices.append(
                    f"Column {quoted(block.columns[0])} has {counted(len(unseen), 'value')} "
                    f"that the model does not know, taken as blank: {listed(unseen)}."
                )
        return notices


def _encoded(blocks: ColumnBlocks | TypedBlocks, graph: Graph, lazily: bool) -> Matrix:
    if lazily and isinstance(graph.features, LazyRows):
        rows = EncodedRows.of(blocks, np.arange(len(blocks.names)), graph)
        if rows is not None:
            return rows
    return blocks.transform(replace(graph, features=in_memory(graph.features)))


def _n_filled(matrix: Matrix) -> np.ndarray:
    if isinstance(matrix, LazyRows):
        return np.concatenate([_n_filled(block) for _, block in matrix.blocks()])
    return np.asarray((matrix != 0).sum(axis=1))


def _fit_blocks(graph: Graph) -> ColumnBlocks | TypedBlocks:
    is_typed = graph.types is not None and (graph.types != graph.types[:1]).any()
    return TypedBlocks.fit(graph) if is_typed else ColumnBlocks.fit(graph)


def describe_columns(graph: Graph, encoder: ColumnEncoder | None = None) -> dict[str, str]:
    """How each of the graph's columns is read. Pass the encoder if one is already fitted."""
    blocks = encoder.blocks if encoder else _fit_blocks(graph)
    found = {name: f"left out: {reason}" for name, reason in blocks.left_out.items()}
    dates = () if graph.table is None else graph.table.select_dtypes("datetime").columns
    for block in blocks.blocks:
        for column, name in enumerate(block.columns):
            found[name] = "date" if name in dates else block.describe(column)
    return {name: found.get(name, "left out: unknown to the model") for name in graph.columns}
