"""Numeric columns that are encoded as their rows are asked for."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats, Integers
from nodesure.graph import Graph
from nodesure.lazy_rows import LazyRows
from nodesure.preprocessing.columns.balance import ColumnBlocks
from nodesure.preprocessing.columns.typed import TypedBlocks
from nodesure.preprocessing.columns.values import columns_of, dense


@dataclass(frozen=True, eq=False)
class EncodedRows(LazyRows):
    """Over features in a file it is small, so any rank can be sent it and encode its own rows."""

    encoding: ColumnBlocks
    order: Integers
    features: Floats | LazyRows
    feature_names: tuple[str, ...]

    @classmethod
    def of(
        cls, encoding: ColumnBlocks | TypedBlocks, order: Integers, graph: Graph
    ) -> "EncodedRows | None":
        """None if a row needs more than its own dense numbers."""
        others = graph.table, graph.rowless, graph.types, graph.batches
        if isinstance(encoding, TypedBlocks) or any(each is not None for each in others):
            return None
        if not isinstance(graph.features, np.ndarray | LazyRows):
            return None
        return cls(encoding, order, graph.features, graph.numeric_columns)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.features), len(self.order)

    @property
    def block_size(self) -> int:
        if isinstance(self.features, LazyRows):
            return self.features.block_size
        return super().block_size

    def _within_block(self, rows: np.ndarray) -> Floats:
        no_ids, no_edges = np.empty(len(rows), object), sp.csr_array((len(rows), len(rows)))
        nodes = Graph(no_ids, no_edges, self.features[rows], self.feature_names)
        return columns_of(dense(self.encoding.transform(nodes)), self.order)
