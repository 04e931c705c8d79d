"""What a reader hands over: nodes and edges as the source lists them, not yet cleaned."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from nodesure.arrays import Matrix, Texts
from nodesure.errors import InputError
from nodesure.graph import Knn
from nodesure.preprocessing.columns.values import stored_by_values
from nodesure.reading.ids import bipartite_ids, row_numbers
from nodesure.reading.limits import check_declared_columns, check_declared_nodes
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.tables.table import Table


@dataclass(frozen=True, eq=False)
class NodeRows:
    """Features and labels, a row for each of `ids`."""

    ids: pa.Array
    features: Matrix | None = None
    feature_names: tuple[str, ...] | None = None
    table: pd.DataFrame | None = None
    labels: Texts | None = None
    rowless: np.ndarray | None = None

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
    place: Callable[[int], str] | None = None  # where an edge stands in the source
    own: NodeRows | None = None  # features that the source holds as such
    attributes: Table | None = None  # named node attributes, a row for each of `ids`
    numbers: pa.Array | None = None  # the source's own ids, where its labels replace them
    is_matrix: bool = False  # so both directions are expected, and need no remark
    numbered: bool = False  # the ids are row numbers that the source never spelled out
    knn: Knn | None = None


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
    entries = sp.coo_array(matrix if sp.issparse(matrix) else np.asarray(matrix, dtype=float))
    check_declared_nodes(name, max(matrix.shape), entries.nnz)
    ids, targets = labels[0] if labels else row_numbers(n_rows, first_id), entries.col
    if options.bipartite:
        ids = bipartite_ids(ids, labels[1] if labels else row_numbers(n_columns, first_id), log)
        targets = targets + n_rows
    weights = entries.data != 0 if options.unweighted else entries.data
    return RawGraph(
        name,
        ids,
        entries.row,
        targets,
        weights.astype(np.float64),
        is_matrix=True,
        numbered=labels is None and not options.bipartite,
    )
