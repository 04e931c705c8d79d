"""A class or cluster for some or all nodes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nodesure.arrays import Texts
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.reading.assemble import refuse_shifted
from nodesure.reading.class_column import class_column
from nodesure.reading.files import is_path
from nodesure.reading.formats.matrices import loaded, stored_labels
from nodesure.reading.ids import find_rows, row_numbers
from nodesure.reading.libraries import as_array
from nodesure.reading.options import Log
from nodesure.reading.tables.header import settle_header
from nodesure.reading.tables.keys import keyed_rows
from nodesure.reading.tables.nodes import read_classes
from nodesure.reading.tables.sources import LABEL_SHEETS, file_table
from nodesure.reading.tables.table import Table, arrow_column, frame_table, row_number
from nodesure.wording import counted, listed


@dataclass(frozen=True, eq=False)
class Assignments:
    values: Texts  # per node of the graph; None where there is none
    notes: tuple[str, ...]


def read_assignments(
    source: Any, graph: Graph, *, are_labels: bool = False, column: str | None = None
) -> Assignments:
    """Classes from a file, result folder, table, Series or mapping (by id), or from an array.

    An array follows the node order of the object that the graph was read from, else `graph.ids`.
    """
    log, node_ids = Log(), pa.array(graph.ids, pa.string())
    table = _as_table(source, graph, node_ids, "labels" if are_labels else "clustering", log)
    table, ids, id_column = keyed_rows(table, node_ids, None, Log())
    at = (
        class_column(table, id_column, are_labels, log)
        if column is None
        else table.column_for("column", column)
    )
    classes = read_classes(table, at, log, are_labels)
    rows = find_rows(ids, node_ids)
    if any(node_ids.equals(row_numbers(graph.n_nodes, first)) for first in (0, 1)):
        refuse_shifted(table.name, ids, rows, node_ids)
    values = np.full(graph.n_nodes, None, dtype=object)
    values[rows[rows >= 0]] = classes[rows >= 0]
    if pd.isna(values).all():
        raise InputError(
            f"{table.name} gives no node of the graph a class. Fill in {table.title(at)}."
        )
    if unknown := ids.filter(rows < 0).to_pylist():
        log.note(
            f"Left out {counted(len(unknown), 'id')} in {table.name} that the graph lacks: "
            f"{listed(unknown, 3)}."
        )
    return Assignments(values, tuple(log.notes))


def _as_table(source: Any, graph: Graph, node_ids: pa.Array, what: str, log: Log) -> Table:
    name = f"the {what}"
    if is_path(source):
        inside = Path(source, "nodes.parquet")
        file = loaded(inside if os.path.isfile(inside) else source, log)  # noqa: PTH113
        if file.arrays is None:
            return settle_header(file_table(file, log, LABEL_SHEETS), log, node_ids=node_ids)
        name, source = file.name, file.arrays.get("array", stored_labels(file.arrays))
    if isinstance(source, pd.DataFrame):
        return frame_table(name, source)
    if isinstance(source, Mapping | pd.Series):
        ids = [str(node) for node in source.keys()]  # noqa: SIM118
        values = source if isinstance(source, pd.Series) else list(source.values())
    else:
        ids = list(graph.ids if graph.caller_rows is None else graph.ids[graph.caller_rows])
        values = np.asarray(as_array(source), dtype=object).squeeze()
        if values.shape != (len(ids),):
            raise InputError(
                f"{name}: expected one value for each of the {len(ids):,} nodes, not shape "
                f"{values.shape}. For some nodes only, give a mapping from id to class."
            )
    return Table(name, [arrow_column(ids), arrow_column(values)], row_number, ["id", "class"])
