"""The columns of a graph with several types of node, each type's encoded among its own nodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Integers, Mask, Matrix, compact, membership
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.preprocessing.columns.balance import Block, ColumnBlocks, total_variance
from nodesure.preprocessing.columns.values import rows_by_value, stored_by_values


@dataclass(frozen=True, eq=False)
class TypedBlocks:
    """Types share an output column where it has the same name, as a word or an age does."""

    types: tuple[str, ...]  # those that have a column in use
    by_type: tuple[ColumnBlocks, ...]
    scales: tuple[float, ...]  # which give every type's rows the same spread
    places: tuple[Integers, ...]  # of each type's output columns among `names`
    names: list[str]
    left_out: dict[str, str]

    @classmethod
    def fit(cls, graph: Graph) -> Self:
        fitted, scales, left_out = {}, [], dict.fromkeys(graph.columns, "constant")
        for name, rows in _rows_by_type(graph).items():
            own = _nodes(graph, rows)
            blocks = ColumnBlocks.fit(own)
            left_out |= {key: why for key, why in blocks.left_out.items() if why != "constant"}
            if blocks.blocks:
                fitted[name] = blocks
                scales.append(max(total_variance(blocks.transform(own)), 1e-12) ** -0.5)
        for blocks in fitted.values():
            for column in (column for block in blocks.blocks for column in block.columns):
                left_out.pop(column, None)
        names = pd.Index([name for each in fitted.values() for name in each.names]).unique()
        places = tuple(names.get_indexer(pd.Index(each.names)) for each in fitted.values())
        by_type = tuple(fitted.values())
        return cls(tuple(fitted), by_type, tuple(scales), places, list(names), left_out)

    @property
    def blocks(self) -> tuple[Block, ...]:
        return tuple(block for each in self.by_type for block in each.blocks)

    def covers(self, graph: Graph) -> Mask:
        is_covered = np.zeros(graph.n_nodes, bool)
        is_covered[np.concatenate(self._rows(graph))] = True
        return is_covered

    def with_nodes(self, graph: Graph) -> Iterator[tuple[Block, Graph]]:
        """Each block, with the nodes that it is for."""
        for rows, blocks in zip(self._rows(graph), self.by_type, strict=True):
            yield from blocks.with_nodes(_nodes(graph, rows))

    def transform(self, graph: Graph) -> Matrix:
        """The rows of any other type are zero."""
        rows, parts = self._rows(graph), []
        for own, blocks, scale, places in zip(
            rows, self.by_type, self.scales, self.places, strict=True
        ):
            matrix = compact(blocks.transform(_nodes(graph, own)))
            parts.append(matrix @ (membership(places, len(self.names)) * scale))
        to_nodes = compact(membership(np.concatenate(rows), graph.n_nodes).T)
        return stored_by_values(to_nodes @ sp.vstack(parts, format="csr"))

    def _rows(self, graph: Graph) -> list[np.ndarray]:
        found = _rows_by_type(graph)
        return [found.get(name, np.empty(0, np.intp)) for name in self.types]


def _rows_by_type(graph: Graph) -> dict[str, np.ndarray]:
    if graph.types is None:
        raise InputError(
            "The model reads each type of node on its own, and this graph has no types. Give them "
            "as for the fit, with --node-type or --bipartite."
        )
    has_row = np.ones(graph.n_nodes, bool) if graph.rowless is None else ~graph.rowless
    rows = np.flatnonzero(has_row)
    return {name: rows[own] for name, own in rows_by_value(graph.types[rows]).items()}


def _nodes(graph: Graph, rows: np.ndarray) -> Graph:
    return Graph(
        graph.ids[rows],
        sp.csr_array((len(rows), len(rows)), dtype=np.float32),
        None if graph.features is None else stored_by_values(graph.features[rows]),
        graph.feature_names,
        None if graph.table is None else graph.table.iloc[rows],
    )
