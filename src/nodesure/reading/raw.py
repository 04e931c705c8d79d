"""What a reader hands over: nodes and edges as the source lists them, not yet cleaned."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from nodesure.arrays import Matrix
from nodesure.errors import InputError
from nodesure.graph import Genes, Knn
from nodesure.preprocessing.columns.values import stored_by_values
from nodesure.reading.ids import prefixed, row_numbers
from nodesure.reading.limits import check_declared_columns, check_declared_nodes
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.tables.table import Table

OTHER = "other"  # the type of a node or an edge that is given none
Edges = tuple[np.ndarray, np.ndarray, np.ndarray | None]  # sources, targets and weights


@dataclass(frozen=True, eq=False)
class NodeRows:
    """Features and tags, a row for each of `ids`."""

    ids: pa.Array
    features: Matrix | None = None
    feature_names: tuple[str, ...] | None = None
    table: pd.DataFrame | None = None
    rowless: np.ndarray | None = None
    # By Graph's names: labels, types, names, batches, activity. The edges judge `proposed_types`.
    tags: dict[str, Any] = field(default_factory=dict)
    key: str = ""  # the name of the column that held the ids

    @property
    def has_features(self) -> bool:
        return self.features is not None or self.table is not None


@dataclass(frozen=True, eq=False)
class RawGraph:
    name: str
    ids: pa.Array  # distinct text
    sources: np.ndarray  # rows of `ids`
    targets: np.ndarray
    weights: np.ndarray | None = None
    own: tuple[NodeRows, ...] = ()  # features that the source holds as such
    attributes: Table | None = None  # named node attributes, a row for each of `ids`
    numbers: pa.Array | None = None  # the source's own ids, where its labels replace them
    is_matrix: bool = False  # so both directions are expected, and need no remark
    numbered: bool = False  # the ids are row numbers that the source never spelled out
    knn: Knn | None = None
    genes: Genes | None = None
    directed: bool | np.ndarray | None = None  # as declared, for all edges or for each
    relations: dict[str, Edges] = field(default_factory=dict)
    tags: dict[str, Any] = field(default_factory=dict)  # as in NodeRows
    prefixes: dict[str, str] = field(default_factory=dict)  # by type, where it is part of the ids
    end_names: tuple[str, ...] = ()  # of two columns that may hold different types of node

    def edges_at(self, at: Any) -> Edges:
        return (
            self.sources[at],
            self.targets[at],
            None if self.weights is None else self.weights[at],
        )


def two_sided(
    raw: RawGraph, targets: pa.Array, log: Log, types: Sequence[str] = ("source", "target")
) -> RawGraph:
    """`raw.targets` are rows of `targets`. The sides keep their ids unless they share one."""
    sides, prefixes = [raw.ids, targets], {}
    if pc.any(pc.is_in(raw.ids, value_set=targets)).as_py():
        log.note("The two sides share ids, so nodes are named 'source:ID' and 'target:ID'.")
        prefixes = dict(zip(types, ("source:", "target:"), strict=True))
        sides = list(map(prefixed, sides, prefixes.values()))
    return replace(
        raw,
        ids=pa.concat_arrays(sides),
        targets=raw.targets + len(raw.ids),
        tags={"types": np.array(types, dtype=object).repeat([len(side) for side in sides])},
        prefixes=prefixes,
        numbered=False,
    )


def node_matrix(name: str, matrix: Any, ids: pa.Array, names: Any = None) -> NodeRows:
    """A bare feature matrix, a row for each of `ids`."""
    if not sp.issparse(matrix):
        matrix = np.asarray(matrix)
        matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or matrix.shape[0] != len(ids):
        raise InputError(
            f"{name}: the features have shape {matrix.shape} and type {matrix.dtype}. Give real "
            f"numbers, a row for each of the {len(ids):,} nodes, or a table with an id column."
        )
    check_declared_columns(name, matrix.shape[1])
    if matrix.shape[1] == 0:
        return NodeRows(ids)
    return NodeRows(ids, stored_by_values(matrix), None if names is None else tuple(names))


def matrix_graph(
    name: str,
    matrix: Any,
    options: ReadOptions,
    log: Log,
    labels: tuple[pa.Array, pa.Array] | None = None,
    first_id: int = 0,
) -> RawGraph:
    """An adjacency matrix; with --bipartite, its rows and columns are different nodes."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name} has shape {matrix.shape} and type {matrix.dtype}. "
            "An adjacency matrix has two dimensions and real numbers."
        )
    n_rows, n_columns = matrix.shape
    if n_rows != n_columns and not options.bipartite:
        raise InputError(
            f"{name} is a {n_rows:,} by {n_columns:,} matrix, but an adjacency matrix is square. "
            "Add --bipartite if rows and columns are two kinds of node, or --knn K if the rows "
            "are features."
        )
    if not sp.issparse(matrix):
        matrix = np.asarray(matrix, np.promote_types(matrix.dtype, np.float32))
    entries = sp.coo_array(matrix)
    check_declared_nodes(name, max(matrix.shape), entries.nnz)
    ids, others = labels or (row_numbers(size, first_id) for size in matrix.shape)
    weights = entries.data != 0 if options.unweighted else entries.data
    raw = RawGraph(
        name, ids, entries.row, entries.col, weights, is_matrix=True, numbered=not labels
    )
    return two_sided(raw, others, log) if options.bipartite else raw


def indexed_graph(name: str, ends: np.ndarray, n_nodes: int) -> RawGraph:
    """Edges as row numbers, two rows of them."""
    check_declared_nodes(name, n_nodes, ends.size)
    if len(ends) != 2 or ends.dtype.kind not in "iu" or ((ends < 0) | (ends >= n_nodes)).any():
        raise InputError(f"{name}: the edges must be pairs of row numbers below {n_nodes:,}.")
    return RawGraph(name, row_numbers(n_nodes), ends[0], ends[1], is_matrix=True, numbered=True)
