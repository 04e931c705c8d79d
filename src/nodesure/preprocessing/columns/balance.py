"""All of a graph's blocks, weighted so that no kind of column swamps the others."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Matrix
from nodesure.graph import Graph
from nodesure.lazy_rows import LazyRows
from nodesure.preprocessing.columns.kinds import fit_numbers
from nodesure.preprocessing.columns.numbers import Coordinates, Counts, Measurements
from nodesure.preprocessing.columns.text import Categories, Words, fit_text
from nodesure.preprocessing.columns.values import sample_of, side_by_side, stored_by_values

Block = Counts | Coordinates | Measurements | Categories | Words

MOST_FITTED_ROWS = 200_000
# A block's say is the variance that it is given, in units of one plain column.
SAY_OF_FREE_TEXT = 4
MOST_SAY_PER_KIND = 8


@dataclass(frozen=True, eq=False)
class ColumnBlocks:
    blocks: tuple[Block, ...]
    weights: tuple[float, ...]
    left_out: dict[str, str]  # column: reason

    @classmethod
    def fit(cls, graph: Graph) -> Self:
        rows = np.arange(graph.n_nodes) if graph.rowless is None else np.flatnonzero(~graph.rowless)
        rows = sample_of(rows, MOST_FITTED_ROWS)
        graph, rows = _only(graph, rows), np.arange(len(rows))
        kinds = {} if graph.table is None else dict(graph.table.dtypes)
        dates = [name for name, dtype in kinds.items() if dtype.kind == "M"]
        numeric, left_out = fit_numbers(graph, rows, dates)
        blocks: list[Block] = [*numeric]
        for name in sorted(kinds.keys() - set(dates)):
            fitted = fit_text(graph, rows, name)
            if isinstance(fitted, str):
                left_out[name] = fitted
            else:
                blocks.append(fitted)
        if len(blocks) == 1:
            return cls(tuple(blocks), (1.0,), left_out)
        variances = [total_variance(block.transform(graph)) for block in blocks]
        weights = np.sqrt(_shares(blocks) / np.maximum(variances, _least_variance(blocks)))
        return cls(tuple(blocks), tuple(weights.tolist()), left_out)

    @property
    def names(self) -> list[str]:
        """A name for each column that `transform` gives."""
        return [name for block in self.blocks for name in _output_names(block)]

    def with_nodes(self, graph: Graph) -> Iterator[tuple[Block, Graph]]:
        """Each block, with the nodes that it is for."""
        return ((block, graph) for block in self.blocks)

    def transform(self, graph: Graph) -> Matrix:
        pairs = zip(self.blocks, self.weights, strict=True)
        matrix = side_by_side([block.transform(graph) * weight for block, weight in pairs])
        if graph.rowless is not None:
            matrix = sp.diags_array((~graph.rowless).astype(np.float32)) @ matrix
        return stored_by_values(matrix)


def _only(graph: Graph, rows: np.ndarray) -> Graph:
    """These nodes' columns. The edges no longer match them."""
    if len(rows) == graph.n_nodes and not isinstance(graph.features, LazyRows):
        return graph
    return replace(
        graph,
        ids=graph.ids[rows],
        features=None if graph.features is None else graph.features[rows],
        table=None if graph.table is None else graph.table.iloc[rows],
        rowless=None,
    )


def _output_names(block: Block) -> tuple[str, ...]:
    if isinstance(block, Categories):
        return tuple(f"{block.columns[0]}={term}" for term in block.terms)
    return block.terms if isinstance(block, Words) else block.columns


def _shares(blocks: list[Block]) -> np.ndarray:
    says = [SAY_OF_FREE_TEXT if isinstance(each, Words) else len(each.columns) for each in blocks]
    per_kind: Counter[type] = Counter()
    for block, say in zip(blocks, says, strict=True):
        per_kind[type(block)] += say
    totals = np.array([per_kind[type(block)] for block in blocks])
    capped = np.array(says) * np.minimum(1, MOST_SAY_PER_KIND / totals)
    return np.asarray(capped / capped.sum())


def _least_variance(blocks: list[Block]) -> np.ndarray:
    """A floor, so that a nearly constant or nearly blank block is not blown up to its share."""
    return np.array([len(b.columns) / 2 if isinstance(b, Measurements) else 0.5 for b in blocks])


def total_variance(matrix: Matrix) -> float:
    return float((matrix * matrix).sum() / matrix.shape[0] - np.sum(matrix.mean(axis=0) ** 2))
