"""Node rows from several sources as one table."""

from collections import Counter
from collections.abc import Sequence
from itertools import count, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from nodesure.arrays import Matrix
from nodesure.errors import InputError
from nodesure.preprocessing.columns.values import dense, side_by_side, stored_by_values
from nodesure.reading.options import Log
from nodesure.reading.raw import NodeRows
from nodesure.wording import quoted


def joined(
    parts: Sequence[NodeRows], places: Sequence[np.ndarray], ids: pa.Array, log: Log
) -> NodeRows:
    """A row for each of `ids`; `places` has each part's rows among them.

    A node is blank in the columns of a part that lacks it, and zero if every part does. Columns of
    one name become one column, unless they disagree about some node.
    """
    rowless = np.ones(len(ids), dtype=bool)
    for part, rows in zip(parts, places, strict=True):
        if part.has_features:
            rowless[rows if part.rowless is None else rows[~part.rowless]] = False
    taken = Counter(name for part in parts for name in part.feature_names or ())
    free_names = (name for at in count() if (name := f"feature {at}") not in taken)
    matrices: list[Matrix] = []
    names: list[str] = []
    columns: dict[str, np.ndarray] = {}
    tags: dict[str, np.ndarray] = {}
    for part, rows in zip(parts, places, strict=True):
        own = part.feature_names or ()
        named = {} if part.table is None else {str(k): v.to_numpy() for k, v in part.table.items()}
        if part.features is not None and any(taken[name] > 1 for name in own):
            named |= zip(own, dense(part.features).T, strict=True)
        elif part.features is not None:
            matrices.append(_placed_matrix(part.features, rows, rowless))
            names += own or islice(free_names, part.features.shape[1])
        for name, values in named.items():
            _add(columns, name, _placed(values, rows, len(ids)), log)
        for key, values in part.tags.items():
            later = _placed(values, rows, len(ids))
            if key == "labels" and key in tags:
                _refuse_two_labels(tags[key], later, ids)
            tags[key] = np.where(pd.isna(later), tags[key], later) if key in tags else later
    if numeric := [name for name, values in columns.items() if values.dtype.kind == "f"]:
        matrices.append(stored_by_values(np.where(rowless, 0, [*map(columns.pop, numeric)]).T))
    features = stored_by_values(side_by_side(matrices)) if matrices[1:] else [*matrices, None][0]
    others = {name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()}
    return NodeRows(
        ids,
        features,
        (*names, *numeric) if taken or matrices[1:] else None,
        pd.DataFrame(others) if others else None,
        rowless if rowless.any() and not rowless.all() else None,
        tags,
    )


def _placed(values: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    placed = np.full((size, *values.shape[1:]), None, dtype=values.dtype)
    placed[rows] = values
    return placed


def _placed_matrix(matrix: Matrix, rows: np.ndarray, rowless: np.ndarray) -> Matrix:
    """A sparse matrix has zeros for blanks, which is what a blank counts as among counts."""
    if np.array_equal(rows, np.arange(len(rowless))):
        return matrix
    if isinstance(matrix, np.ndarray):
        placed = _placed(matrix, rows, len(rowless))
        placed[rowless] = 0
        return stored_by_values(placed)
    entries, shape = matrix.tocoo(), (len(rowless), matrix.shape[1])
    return stored_by_values(sp.coo_array((entries.data, (rows[entries.row], entries.col)), shape))


def _conflicts(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    return np.flatnonzero((earlier != later) & pd.notna(earlier) & pd.notna(later))


def _add(columns: dict[str, np.ndarray], name: str, values: np.ndarray, log: Log) -> None:
    earlier = columns.get(name)
    if earlier is None or pd.isna(earlier).all():
        columns[name] = values
    elif earlier.dtype == values.dtype and not len(_conflicts(earlier, values)):
        columns[name] = np.where(pd.isna(earlier), values, earlier)
    elif pd.notna(values).any():
        other = next(each for at in count(2) if (each := f"{name} ({at})") not in columns)
        log.note(f"The node tables differ in {quoted(name)}, so the later one is {quoted(other)}.")
        columns[other] = values


def _refuse_two_labels(earlier: np.ndarray, later: np.ndarray, ids: pa.Array) -> None:
    for row in _conflicts(earlier, later):
        raise InputError(
            f"The node tables label {quoted(ids[row])} both {quoted(earlier[row])} and "
            f"{quoted(later[row])}. Correct one of them."
        )
