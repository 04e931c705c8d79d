"""Node features that come apart from the edges: a table with ids, or a bare matrix."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.files import File, open_file
from nodesure.reading.formats import matrices
from nodesure.reading.ids import prefixed, row_numbers
from nodesure.reading.libraries import as_array
from nodesure.reading.limits import check_declared_nodes
from nodesure.reading.node_types import side_of, with_types
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import NodeRows, RawGraph, node_matrix
from nodesure.reading.tables.delimited import split_text
from nodesure.reading.tables.nodes import read_node_table
from nodesure.reading.tables.sources import NODE_SHEETS, file_table
from nodesure.reading.tables.syntax import SAMPLE_LINES, lines_of
from nodesure.reading.tables.table import Table, frame_table

_NO_EDGES = np.empty(0, dtype=np.intp)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def unlinked_points(source: Any, options: ReadOptions, log: Log) -> RawGraph:
    """Nodes with features and no edges yet."""
    name = source.name if isinstance(source, File) else f"the {type(source).__name__}"
    matrix = _feature_matrix(source)
    if matrix is None:
        rows = read_node_table(_table(source, None, log), None, options, log)
    else:
        check_declared_nodes(name, matrix.shape[0], matrix.size)
        rows = node_matrix(name, matrix, row_numbers(matrix.shape[0]))
    return RawGraph(name, rows.ids, _NO_EDGES, _NO_EDGES, own=(rows,), numbered=matrix is not None)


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


def _table(source: Any, ids: pa.Array | None, log: Log) -> Table:
    if not isinstance(source, File):
        return frame_table("the node table", pd.DataFrame(source))
    if source.kind == "text" and ids is not None and _lists_ids(source.utf8(), ids):
        return split_text(source.name, source.utf8(), log, separator="\t")
    return file_table(source, log, NODE_SHEETS)


def _lists_ids(text: bytes, ids: pa.Array) -> bool:
    """Whether whole lines are the graph's ids, so that a space or comma in one parts nothing."""
    lines = [line.strip() for line in islice(lines_of(text), SAMPLE_LINES)] or [""]
    starts = [re.split(r"[\s,;|]", line)[0] for line in lines]
    n_whole, n_begun = (pc.sum(pc.is_in(ids, pa.array(each))).as_py() for each in (lines, starts))
    return bool(n_whole and n_whole >= n_begun)


def node_rows(
    nodes: Any, raw: RawGraph, has_order: bool, options: ReadOptions, log: Log
) -> list[NodeRows]:
    """`nodes` is a table or a matrix, a list of them, or a mapping from each type to its own."""
    if nodes is None:
        return []
    by_type = isinstance(nodes, Mapping)
    is_list = isinstance(nodes, list | tuple) and len(nodes) and all(map(_is_source, nodes))
    sources = list(nodes.values()) if by_type else nodes if is_list else [nodes]
    titles = (
        [str(key) for key in nodes] if by_type else [_title(*each) for each in enumerate(sources)]
    )
    parts = []
    for at, (source, title) in enumerate(zip(sources, titles, strict=True)):
        place = at if len(sources) > 1 else None
        parts.append(_rows(source, title, place, raw, has_order, options, log))
    if len(parts) > 1:
        log.require_matched("--id", [options.id] if options.id else [])
    return parts if options.node_type else with_types(parts, titles, raw, by_type)


def _title(at: int, source: Any) -> str:
    return PurePath(source).name.partition(".")[0] if is_path(source) else f"table {at + 1}"


def _is_source(item: object) -> bool:
    """As opposed to a row of a matrix that is given as a list."""
    return is_path(item) or getattr(item, "ndim", None) == 2


def _rows(
    nodes: Any,
    title: str,
    place: int | None,
    raw: RawGraph,
    has_order: bool,
    options: ReadOptions,
    log: Log,
) -> NodeRows:
    """`place` is the table's among several."""
    if is_path(nodes):
        nodes = open_file(nodes)
        log.paths.add(nodes.name)
    matrix = _feature_matrix(nodes)
    if matrix is None:
        sides = {
            kind: pc.utf8_slice_codeunits(raw.ids.filter(raw.tags["types"] == kind), len(prefix))
            for kind, prefix in raw.prefixes.items()
        }
        ids = pc.unique(pa.concat_arrays([raw.ids, *sides.values()])) if sides else raw.ids
        rows = read_node_table(_table(nodes, ids, log), ids, options, log, place is not None)
        if not sides or pc.any(pc.is_in(rows.ids, raw.ids)).as_py():
            return rows
        side = side_of(rows, sides, title, place)
        log.note(f"The rows of {title} are nodes of type {side!r}.")
        return replace(rows, ids=prefixed(rows.ids, raw.prefixes[side]))
    name = nodes.name if isinstance(nodes, File) else "the node matrix"
    if has_order or (raw.is_matrix and raw.own):
        return node_matrix(name, matrix, raw.ids)
    check_declared_nodes(name, matrix.shape[0], matrix.size)
    ids = row_numbers(matrix.shape[0])
    if not set(raw.ids.to_pylist()) <= set(ids.to_pylist()):
        raise InputError(
            f"{name} has no ids, so its rows stand for the nodes 0 to {len(ids) - 1:,}, but the "
            "graph has other ids. Give a table with an id column."
        )
    return node_matrix(name, matrix, ids)
