"""The one graph type that every stage works on."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import numpy.typing as npt
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Mask, Matrix, Texts


@dataclass(frozen=True)
class Reading:
    """What was read, and what reading changed."""

    source: str = ""  # a file's name, without its folder
    counts: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()  # named node attributes that were not taken as features


@dataclass(frozen=True, eq=False)
class Knn:
    """How edges were made from features, so that they can be made again without some column."""

    k: int
    points: "Graph"  # the nodes and the columns that were compared, with no edges


@dataclass(frozen=True, eq=False)
class Genes:
    """An AnnData's `X`, in its own order. It describes the clusters, whatever they rest on."""

    ids: Texts
    values: Matrix | None = None  # None if the genes are the graph's features
    names: tuple[str, ...] = ()
    telling: npt.NDArray[np.intp] = field(default_factory=lambda: np.arange(0))  # columns to keep

    @classmethod
    def of(cls, graph: "Graph") -> "Genes | None":
        """With their values, wherever the graph keeps those."""
        if graph.genes is None or graph.genes.values is not None:
            return graph.genes
        names = graph.numeric_columns
        return cls(graph.ids, graph.features, names, np.arange(len(names))) if names else None

    def rows_of(self, ids: Texts) -> npt.NDArray[np.intp]:
        return np.asarray(pd.Index(self.ids, dtype=object).get_indexer(pd.Index(ids, dtype=object)))


@dataclass(frozen=True, eq=False)
class Graph:
    """A weighted graph with the user's ids as text.

    Readers sort the nodes: plain integers by value, then other text by code point.
    """

    ids: Texts
    adjacency: sp.csr_array  # float32, positive, symmetric, sorted indices, empty diagonal
    features: Matrix | None = None  # the numeric columns as read; NaN is a blank. Ranks: FileRows
    feature_names: tuple[str, ...] | None = None  # None for a bare matrix
    table: pd.DataFrame | None = None  # the other columns: text (None is a blank) and datetimes
    rowless: Mask | None = None  # nodes that the node table lacks: zero features
    labels: Texts | None = None  # from the label column; None where unknown
    caller_rows: npt.NDArray[np.intp] | None = None  # ids[caller_rows] is an object's own order
    reading: Reading = field(default_factory=Reading)
    knn: Knn | None = None  # None if the edges were given
    # What `adjacency` leaves out. Each is None unless the input has it.
    against: sp.csr_array | None = None  # like it, for the pairs of negative weight: their sizes
    arcs: sp.csr_array | None = None  # a row per source, with signed weights
    relations: dict[str, sp.csr_array] | None = None  # like it, for each type of edge
    activity: np.ndarray | None = None  # (nodes, 2): its first and last edge's time, or NaN
    types: Texts | None = None  # of the nodes
    proposed_types: Texts | None = None  # evident by name, but not borne out by these edges
    names: Texts | None = None  # to show beside the ids; None is a blank
    batches: Texts | None = None
    genes: Genes | None = None

    @property
    def n_nodes(self) -> int:
        return len(self.ids)

    @property
    def n_edges(self) -> int:
        return int(self.adjacency.nnz + (0 if self.against is None else self.against.nnz)) // 2

    @property
    def weighted(self) -> bool:
        return bool((self.adjacency.data != 1).any())

    @property
    def numeric_columns(self) -> tuple[str, ...]:
        """A name for each column of `features`."""
        width = 0 if self.features is None else self.features.shape[1]
        return self.feature_names or tuple(f"feature {column}" for column in range(width))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the numeric columns, then of the others."""
        return (*self.numeric_columns, *(() if self.table is None else self.table.columns))

    def rows_of(self, ids: Iterable[object]) -> npt.NDArray[np.intp]:
        """The row of each id, or -1 where the graph has no such node."""
        wanted = pd.Index([str(node) for node in ids], dtype=object)
        return np.asarray(pd.Index(self.ids, dtype=object).get_indexer(wanted), dtype=np.intp)

    def without_features(self) -> Self:
        return replace(self, features=None, feature_names=None, table=None, rowless=None)

    def with_proposed_types(self) -> Self:
        """For a model that has types: a small graph may have too few edges to confirm its own."""
        return replace(self, types=self.proposed_types) if self.types is None else self

    def with_notes(self, *notes: str) -> Self:
        return replace(self, reading=replace(self.reading, notes=(*self.reading.notes, *notes)))
