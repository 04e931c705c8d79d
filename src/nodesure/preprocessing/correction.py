"""Encoded columns without what only tells a node's type or its batch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nodesure.arrays import Floats, Matrix, Texts
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.preprocessing.axes import leading_axes, on_axes
from nodesure.preprocessing.batches import Alignment
from nodesure.preprocessing.columns.values import rows_by_value

LEAST_BATCH_SIZE = 2  # on average


@dataclass(frozen=True, eq=False)
class Correction:
    """Shifted rows are dense, so a wide matrix is first cut to its leading axes."""

    axes: Floats | None
    alignment: Alignment | None
    centres: dict[str, Floats]  # by type

    @classmethod
    def fit(cls, matrix: Matrix, graph: Graph, rows: np.ndarray) -> Self | None:
        """None if these `rows`, which have features, are of one type and one batch."""
        if graph.types is None and graph.batches is None:
            return None
        types, batches = _values(graph.types, rows), _values(graph.batches, rows)
        n_batches = len(rows_by_value(batches))
        if n_batches <= 1 and len(rows_by_value(types)) <= 1:
            return None
        if n_batches > 1 and n_batches * LEAST_BATCH_SIZE > len(rows):
            raise InputError(
                f"--batch gives {n_batches:,} batches for {len(rows):,} nodes, and aligning them "
                "would leave nothing. Give a column of groups, such as the donor or the day."
            )
        axes = leading_axes(matrix, rows)
        points = on_axes(matrix[rows], axes)
        alignment = Alignment.fit(points, batches) if n_batches > 1 else None
        points = alignment.transform(points, batches) if alignment else points
        centres = {name: points[own].mean(axis=0) for name, own in rows_by_value(types).items()}
        return cls(axes, alignment, centres)

    def transform(self, matrix: Matrix, graph: Graph, rows: np.ndarray) -> Floats:
        """Other rows than `rows` are zero."""
        points = on_axes(matrix[rows], self.axes)
        if self.alignment:
            points = self.alignment.transform(points, _values(graph.batches, rows))
        corrected = np.zeros((graph.n_nodes, points.shape[1]), np.float32)
        usual = np.mean(list(self.centres.values()), axis=0)
        for name, own in rows_by_value(_values(graph.types, rows)).items():
            corrected[rows[own]] = points[own] - self.centres.get(name, usual)
        return corrected


def _values(column: Texts | None, rows: np.ndarray) -> Texts:
    return np.full(len(rows), None) if column is None else column[rows]
