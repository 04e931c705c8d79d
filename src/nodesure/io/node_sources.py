"""Node features that come apart from the edges: a table with ids, or a bare matrix."""

import os
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.io.files import File, open_file
from nodesure.io.formats import matrices
from nodesure.io.ids import row_numbers
from nodesure.io.limits import check_declared_nodes
from nodesure.io.objects import as_array
from nodesure.io.options import Log, ReadOptions
from nodesure.io.raw import NodeRows, RawGraph, node_matrix
from nodesure.io.tables.nodes import read_node_table
from nodesure.io.tables.sources import NODE_SHEETS, file_table
from nodesure.io.tables.table import frame_table

_NO_EDGES = np.empty(0, dtype=np.intp)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def unlinked_points(source: Any, options: ReadOptions, log: Log) -> RawGraph:
    """Nodes with features and no edges yet."""
    name = source.name if isinstance(source, File) else f"the {type(source).__name__}"
    matrix = _feature_matrix(source)
    if matrix is None:
        rows = _node_table(source, None, options, log)
    else:
        check_declared_nodes(name, matrix.shape[0], matrix.size)
        rows = node_matrix(name, matrix, row_numbers(matrix.shape[0]))
    return RawGraph(name, rows.ids, _NO_EDGES, _NO_EDGES, own=rows, numbered=matrix is not None)


def _feature_matrix(source: Any) -> Any:
    """The bare matrix that `source` holds, or None if it is a table."""
    if isinstance(source, pd.DataFrame | pd.Series):
        return None
    if not isinstance(source, File):
        matrix = as_array(source)
        return matrix if sp.issparse(matrix) else np.atleast_1d(np.asarray(matrix))
    if source.kind in matrices.ARRAY_KINDS:
        return matrices.feature_array(source.name, matrices.load_arrays(source))
    if matrices.MATRIX_MARKET.match(source.data):
        return matrices.matrix_market(source.name, source.data)
    return None


def _node_table(source: Any, ids: pa.Array | None, options: ReadOptions, log: Log) -> NodeRows:
    if isinstance(source, File):
        return read_node_table(file_table(source, log, NODE_SHEETS), ids, options, log)
    return read_node_table(frame_table("the node table", pd.DataFrame(source)), ids, options, log)


def node_rows(
    nodes: Any, raw: RawGraph, has_order: bool, options: ReadOptions, log: Log
) -> NodeRows:
    nodes = open_file(nodes) if is_path(nodes) else nodes
    matrix = _feature_matrix(nodes)
    if matrix is None:
        return _node_table(nodes, raw.ids, options, log)
    name = nodes.name if isinstance(nodes, File) else "the node matrix"
    if has_order or (raw.is_matrix and raw.own is not None):
        return node_matrix(name, matrix, raw.ids)
    check_declared_nodes(name, matrix.shape[0], matrix.size)
    ids = row_numbers(matrix.shape[0])
    if not set(raw.ids.to_pylist()) <= set(ids.to_pylist()):
        raise InputError(
            f"{name} has no ids, so its rows stand for the nodes 0 to {len(ids) - 1:,}, but the "
            "graph has other ids. Give a table with an id column."
        )
    return node_matrix(name, matrix, ids)
