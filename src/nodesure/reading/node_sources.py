"""Node features that come apart from the edges: a table with ids, or a bare matrix."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.files import File, is_path
from nodesure.reading.formats import matrices
from nodesure.reading.ids import prefixed, row_numbers
from nodesure.reading.libraries import as_array
from nodesure.reading.limits import check_declared_nodes
from nodesure.reading.node_types import side_of, with_types
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import NodeRows, RawGraph, node_matrix
from nodesure.reading.tables.arrow_files import parquet_parts
from nodesure.reading.tables.delimited import split_text
from nodesure.reading.tables.nodes import read_node_table
from nodesure.reading.tables.sources import NODE_SHEETS, file_table, parts_table
from nodesure.reading.tables.syntax import SAMPLE_LINES, lines_of
from nodesure.reading.tables.table import Table, frame_table

_NO_EDGES = np.empty(0, dtype=np.intp)


def unlinked_points(source: Any, options: ReadOptions, log: Log) -> RawGraph:
    """Nodes with features and no edges yet."""
    name, held = _table_or_matrix(source, None, log)
    name = name if isinstance(source, File) else f"the {type(source).__name__}"
    is_table = isinstance(held, Table)
    rows = read_node_table(held, None, options, log) if is_table else _numbered(name, held)
    return RawGraph(name, rows.ids, _NO_EDGES, _NO_EDGES, own=(rows,), numbered=not is_table)


def _numbered(name: str, matrix: Any) -> NodeRows:
    check_declared_nodes(name, matrix.shape[0], matrix.size)
    return node_matrix(name, matrix, row_numbers(matrix.shape[0]))


def _table_or_matrix(source: Any, ids: pa.Array | None, log: Log) -> tuple[str, Any]:
    """With its name."""
    if is_path(source) and (parts := parquet_parts(Path(source).expanduser())):
        log.paths.add(str(source))
        return str(source), parts_table(str(source), parts)
    source = matrices.loaded(source, log) if is_path(source) else as_array(source)
    if isinstance(source, pd.DataFrame | pd.Series):
        return "the node table", frame_table("the node table", pd.DataFrame(source))
    if not isinstance(source, File):
        return "the node matrix", source if sp.issparse(source) else np.atleast_1d(
            np.asarray(source)
        )
    if source.arrays is not None:
        return source.name, matrices.feature_array(source.name, source.arrays)
    if matrices.MATRIX_MARKET.match(source.data):
        return source.name, matrices.matrix_market(source.name, source.data)
    if source.kind == "text" and ids is not None and _lists_ids(source.utf8(), ids):
        return source.name, split_text(source.name, source.utf8(), log, separator="\t")
    return source.name, file_table(source, log, NODE_SHEETS)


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
    titles = [*map(str, nodes)] if by_type else [_title(*each) for each in enumerate(sources)]
    parts = [
        _rows(source, titles[at], at if sources[1:] else None, raw, has_order, options, log)
        for at, source in enumerate(sources)
    ]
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
    sides = {
        kind: pc.utf8_slice_codeunits(raw.ids.filter(raw.tags["types"] == kind), len(prefix))
        for kind, prefix in raw.prefixes.items()
    }
    ids = pc.unique(pa.concat_arrays([raw.ids, *sides.values()])) if sides else raw.ids
    name, held = _table_or_matrix(nodes, ids, log)
    if isinstance(held, Table):
        rows = read_node_table(held, ids, options, log, place is not None)
        if not sides or pc.any(pc.is_in(rows.ids, raw.ids)).as_py():
            return rows
        side = side_of(rows, sides, title, place)
        log.note(f"The rows of {title} are nodes of type {side!r}.")
        return replace(rows, ids=prefixed(rows.ids, raw.prefixes[side]))
    if has_order or (raw.is_matrix and raw.own):
        return node_matrix(name, held, raw.ids)
    rows = _numbered(name, held)
    if not pc.all(pc.is_in(raw.ids, rows.ids)).as_py():
        raise InputError(
            f"{name} has no ids, so its rows stand for the nodes 0 to {len(rows.ids) - 1:,}, but "
            "the graph has other ids. Give a table with an id column."
        )
    return rows
