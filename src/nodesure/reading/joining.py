"""Several node tables as one, joined by id."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
import pandas as pd
import pyarrow as pa

from nodesure.arrays import Matrix, Texts
from nodesure.errors import InputError
from nodesure.preprocessing.columns.values import dense, side_by_side, stored_by_values
from nodesure.reading.assemble import take_rows
from nodesure.reading.ids import extended
from nodesure.reading.options import Log
from nodesure.reading.raw import NodeRows
from nodesure.wording import quoted


def joined(parts: Sequence[NodeRows], log: Log) -> NodeRows:
    """A row for each id of any part, blank in the columns of a table that lacks it.

    Columns of one name become one column, unless they disagree about some node.
    """
    ids, places = parts[0].ids, [np.arange(len(parts[0].ids))]
    for part in parts[1:]:
        ids, rows = extended(ids, part.ids)
        places.append(rows)
    columns: dict[str, np.ndarray] = {}
    matrices: list[Matrix] = []  # bare ones, which have no names to meet by and may be very wide
    labels, rowless = None, np.ones(len(ids), dtype=bool)
    for part, rows in zip(parts, places, strict=True):
        source_rows = np.full(len(ids), -1)
        source_rows[rows] = np.arange(len(rows))
        rowless[rows] &= not part.has_features
        for name, values in _named_columns(part):
            _add(columns, name, _placed(values, source_rows), log)
        if part.features is not None and part.feature_names is None:
            matrices.append(take_rows(part.features, source_rows))
        if part.labels is not None:
            labels = _merged_labels(labels, _placed(part.labels, source_rows), ids)
    numeric = [name for name, values in columns.items() if values.dtype.kind == "f"]
    free_names = (name for at in count() if (name := f"feature {at}") not in columns)
    names = [next(free_names) for matrix in matrices for _ in range(matrix.shape[1])] + numeric
    if numeric:
        # As with one table, a node that has no row at all gets zeros.
        matrices.append(np.where(rowless, 0, [columns.pop(name) for name in numeric]).T)
    others = {name: pd.Series(values, dtype=values.dtype) for name, values in columns.items()}
    return NodeRows(
        ids,
        stored_by_values(side_by_side(matrices)) if matrices else None,
        tuple(names) or None,
        pd.DataFrame(others) if others else None,
        labels,
        rowless,
    )


def _named_columns(part: NodeRows) -> Iterator[tuple[str, np.ndarray]]:
    if part.features is not None and part.feature_names is not None:
        yield from zip(part.feature_names, dense(part.features).T, strict=True)
    if part.table is not None:
        yield from ((str(name), column.to_numpy()) for name, column in part.table.items())


def _placed(values: np.ndarray, source_rows: np.ndarray) -> np.ndarray:
    placed: np.ndarray = values[source_rows]
    placed[source_rows < 0] = None
    return placed


def _conflicts(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    return np.flatnonzero((earlier != later) & pd.notna(earlier) & pd.notna(later))


def _add(columns: dict[str, np.ndarray], name: str, values: np.ndarray, log: Log) -> None:
    earlier = columns.get(name)
    if earlier is None or pd.isna(earlier).all():
        columns[name] = values
    elif pd.isna(values).all():
        return
    elif earlier.dtype == values.dtype and not len(_conflicts(earlier, values)):
        columns[name] = np.where(pd.isna(earlier), values, earlier)
    else:
        other = next(each for at in count(2) if (each := f"{name} ({at})") not in columns)
        log.note(f"The node tables differ in {quoted(name)}, so the later one is {quoted(other)}.")
        columns[other] = values


def _merged_labels(earlier: Texts | None, later: Texts, ids: pa.Array) -> Texts:
    if earlier is None:
        return later
    for row in _conflicts(earlier, later):
        raise InputError(
            f"The node tables label {quoted(ids[row])} both {quoted(earlier[row])} and "
            f"{quoted(later[row])}. Correct one of them."
        )
    return np.where(pd.isna(earlier), later, earlier)
