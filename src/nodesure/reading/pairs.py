"""Nodes, and pairs of nodes, that a user asks about."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nodesure.arrays import Integers
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.reading.files import open_file
from nodesure.reading.options import Log
from nodesure.reading.tables.cells import read_text
from nodesure.reading.tables.header import settle_header
from nodesure.reading.tables.sources import EDGE_SHEETS, file_table
from nodesure.reading.tables.table import Table, frame_table
from nodesure.wording import listed, quoted


def rows_of_ids(ids: Iterable[object], graph: Graph) -> Integers:
    wanted = [str(node) for node in ids]
    rows = graph.rows_of(wanted).astype(np.int64)
    if (rows < 0).any():
        unknown = list(dict.fromkeys(wanted[at] for at in np.flatnonzero(rows < 0)))
        raise InputError(
            f"There is no node {listed(unknown, 3)}. Ids are exact text, such as "
            f"{quoted(graph.ids[0])}; nodes.csv lists them."
        )
    return rows


def read_pairs(source: Any, graph: Graph) -> tuple[Integers, Integers]:
    """The rows of each pair's two nodes, from a file, a DataFrame or a list of pairs of ids.

    They are in the columns `source` and `target`, or else in the first two that hold ids.
    """
    table = _as_table(source, graph)
    if not table.n_rows:
        raise InputError(f"{table.name} holds no pair. Give two ids in each row.")
    cells = [read_text(column, table.from_text) for column in table.columns]
    names = [name.casefold() for name in table.names]
    # A column with no heading under a header is a counter of rows, which may look like ids.
    ends = [at for at in range(table.n_index, len(names)) if not table.header or table.header[at]]
    if {"source", "target"} <= set(names):
        ends = [names.index("source"), names.index("target")]
    elif len(ends) > 2:
        ends.sort(key=lambda at: (graph.rows_of(cells[at]) >= 0).mean() < 0.5)
    if len(ends) < 2:
        raise InputError(f"{table.name} has only one column. Give two ids in each row.")
    for at in ends[:2]:
        if (is_blank := pd.isna(cells[at])).any():
            raise InputError(f"{table.place(int(is_blank.argmax()))} lacks an id. Give two.")
    return rows_of_ids(cells[ends[0]], graph), rows_of_ids(cells[ends[1]], graph)


def _as_table(source: Any, graph: Graph) -> Table:
    if isinstance(source, str | os.PathLike):
        table = file_table(open_file(source), Log(), EDGE_SHEETS)
        if not table.from_text or not table.n_rows:
            return table
        has_header = bool((graph.rows_of(table.row(0)) >= 0).sum() == 0)
        node_ids = pa.array(graph.ids, pa.string())
        return settle_header(table, Log(), forced=has_header, node_ids=node_ids)
    frame = source if isinstance(source, pd.DataFrame) else pd.DataFrame(list(source), dtype=object)
    return frame_table("the pairs", frame)
