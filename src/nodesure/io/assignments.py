"""A class or cluster for some or all nodes, and columns that merely repeat it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from nodesure.arrays import Texts, membership
from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.io.assemble import refuse_shifted, without_columns
from nodesure.io.blocks.values import dense, text_of
from nodesure.io.files import open_file
from nodesure.io.formats.matrices import ARRAY_KINDS, load_arrays, stored_labels
from nodesure.io.ids import find_rows, row_numbers
from nodesure.io.objects import as_array
from nodesure.io.options import Log
from nodesure.io.tables.header import settle_header
from nodesure.io.tables.keys import keyed_rows
from nodesure.io.tables.nodes import read_classes
from nodesure.io.tables.sources import LABEL_SHEETS, file_table
from nodesure.io.tables.table import Table, arrow_column, frame_table, row_number
from nodesure.io.tables.vocabulary import is_class_name, is_row_counter
from nodesure.io.wording import counted, listed

LEAST_AGREEMENT = 0.95  # a copy of the labels may have a few typos
LEAST_EVIDENCE = 7.0  # nats: a match that chance gives once in a thousand tables


@dataclass(frozen=True, eq=False)
class Assignments:
    values: Texts  # per node of the graph; None where there is none
    n_unknown_ids: int  # rows for ids that the graph lacks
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
        _class_column(table, id_column, are_labels)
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
    return Assignments(values, len(unknown), tuple(log.notes))


def _as_table(source: Any, graph: Graph, node_ids: pa.Array, what: str, log: Log) -> Table:
    name = f"the {what}"
    if isinstance(source, str | os.PathLike):
        inside = Path(source, "nodes.parquet")
        file = open_file(inside if os.path.isfile(inside) else source)  # noqa: PTH113
        if file.kind not in ARRAY_KINDS:
            return settle_header(file_table(file, log, LABEL_SHEETS), log, node_ids=node_ids)
        arrays = load_arrays(file)
        name, source = file.name, arrays.get("array", stored_labels(arrays))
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


def _class_column(table: Table, id_column: int | None, are_labels: bool) -> int:
    names, header = table.names, table.header or ()
    counters = [at for at, name in enumerate(header) if is_row_counter(name)]
    others = [at for at in range(len(names)) if at not in (id_column, *counters)]
    if len(others) == 1:
        return others[0]
    if "cluster" in names and "confidence" in names:  # a result of ours
        return names.index("label" if are_labels and "label" in names else "cluster")
    named = [at for at in others if is_class_name(names[at])]
    if len(named) > 1:  # Gephi's Label is the node's name, so it differs on every row
        named = [at for at in named if len(table.columns[at].unique()) < table.n_rows]
    if len(named) == 1 and len(table.columns[named[0]].unique()) < table.n_rows:
        return named[0]
    raise InputError(
        f"{table.name} has the columns {listed(names, 12)}. "
        "Give a table with an id column and one more."
    )


def without_label_copies(graph: Graph, labels: Texts) -> Graph:
    """The graph without the columns that repeat `labels`: as they are, recoded, or one-hot."""
    classes, distinct = pd.factorize(labels)
    known = np.flatnonzero(classes >= 0)
    if len(distinct) < 2 or not graph.columns:
        return graph
    # A match on few labels may be chance. The commonest class and one node of each are free.
    sizes = np.bincount(classes[known])
    evidence = -np.sum((sizes - 1) * np.log(sizes / sizes.sum())) - np.log(len(graph.columns))
    suspects = [] if graph.table is None else list(graph.table.columns)
    numeric, one_hot = _numeric_suspects(graph, classes, sizes)
    copies = one_hot if evidence >= LEAST_EVIDENCE else []
    for name in suspects + numeric:
        values = text_of(graph, name)
        filled = known[pd.notna(values[known])]
        if len(filled) < max(2, len(known) / 2):
            continue
        is_verbatim = np.mean(values[filled] == labels[filled]) >= LEAST_AGREEMENT
        is_spelled_out = name in suspects or evidence >= 0
        if (is_verbatim and is_spelled_out) or (
            evidence >= LEAST_EVIDENCE and _is_recoding(values[filled], classes[filled])
        ):
            copies.append(name)
    if not copies:
        return graph
    note = f"Not used as features, because they repeat the labels: {listed(copies)}."
    return without_columns(graph, set(copies)).with_notes(note)


def _is_recoding(values: Texts, classes: np.ndarray) -> bool:
    """Each value stands for one class, and each class has one value."""
    pairs = sp.csr_array((np.ones(len(classes)), (pd.factorize(values)[0], classes)))
    agreeing = min(pairs.max(axis=0).sum(), pairs.max(axis=1).sum())
    by_chance = pairs.sum(axis=0).max()
    return bool(agreeing - by_chance >= LEAST_AGREEMENT * (len(classes) - by_chance) > 0)


def _numeric_suspects(
    graph: Graph, classes: np.ndarray, sizes: np.ndarray
) -> tuple[list[str], list[str]]:
    """Columns that the class mostly explains, and any full set of class indicators."""
    if graph.features is None:
        return [], []
    known = np.flatnonzero(classes >= 0)[:50_000]
    values = graph.features[known].astype(np.float64)
    if isinstance(values, np.ndarray):
        values = np.nan_to_num(values)
    else:
        values.data = np.nan_to_num(values.data)
    members = membership(classes[known], len(sizes), np.float64).T
    counts = np.maximum(members.sum(axis=1), 1)
    sums = sp.csr_array(members @ values)
    overall = sums.sum(axis=0) ** 2 / len(known)
    total = (values * values).sum(axis=0) - overall
    between = (sums * sums).T @ (1 / counts) - overall
    explained = np.flatnonzero((total > 1e-9) & (between > 0.5 * total))
    names = np.array(graph.numeric_columns, dtype=object)[explained]
    means = dense(sums[:, explained]) / counts[:, None]
    is_indicator = (between[explained] > 0.9999 * total[explained]) & (
        (means != 0).sum(axis=0) == 1
    )
    n_covered = (means[:, is_indicator] != 0).any(axis=1).sum()
    one_hot = is_indicator & (n_covered >= len(sizes) - 1)
    return list(names[~one_hot]), list(names[one_hot])
