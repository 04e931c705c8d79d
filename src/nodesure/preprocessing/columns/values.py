"""A graph's columns by name, in the form that a block needs, however they were typed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Matrix, Texts, compact
from nodesure.graph import Graph


def dense(matrix: Matrix) -> np.ndarray:
    return np.asarray(matrix.toarray() if isinstance(matrix, sp.csr_array) else matrix)


def stored_by_values(matrix: Matrix) -> Matrix:
    """float32; CSR if wide and mostly zero, else dense. Infinities become blanks."""
    with np.errstate(over="ignore"):
        if sp.issparse(matrix):
            matrix = sp.csr_array(matrix, dtype=np.float32, copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            values = matrix.data
        else:
            matrix = values = np.array(matrix, dtype=np.float32, order="C")
    values[np.isinf(values)] = np.nan
    n_rows, width = matrix.shape
    if width < 16 or np.count_nonzero(values) > 0.4 * n_rows * width:
        return dense(matrix)
    return compact(matrix)


def sample_of(rows: np.ndarray, most: int) -> np.ndarray:
    """At most this many, in their order, and the same ones each time."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def rows_by_value(values: Texts) -> dict[str, np.ndarray]:
    """Blanks are a value too, the empty text."""
    codes, names = pd.factorize(np.where(pd.isna(values), "", values), sort=True)
    parts = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum())
    return dict(zip(names, parts[:-1], strict=True))


def columns_of(matrix: Matrix, places: np.ndarray) -> Matrix:
    """The matrix itself if that is all of them, in order. A dense one stays in row order."""
    if np.array_equal(places, np.arange(matrix.shape[1])):
        return matrix
    return matrix.take(places, axis=1) if isinstance(matrix, np.ndarray) else matrix[:, places]


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    if len(parts) == 1:
        return parts[0]
    if any(sp.issparse(part) for part in parts):
        return sp.hstack([sp.csr_array(part) for part in parts], format="csr")
    return np.hstack(parts)


def numbers_of(graph: Graph, names: Sequence[str], sparse: bool = False) -> Matrix:
    """The named columns as numbers, dates as days. Absent ones are blank, or zero if `sparse`."""
    places = pd.Index(graph.numeric_columns).get_indexer(pd.Index(names))
    found = places >= 0
    if graph.features is not None and found.all():
        return columns_of(graph.features, places)
    absent = np.flatnonzero(~found)
    if sparse:
        others = sp.csr_array((graph.n_nodes, len(absent)), dtype=np.float32)
    else:
        others = np.column_stack([_from_table(graph, names[at]) for at in absent.tolist()])
    if graph.features is None:
        return others
    joined = side_by_side([graph.features[:, places[found]], others])
    return joined[:, np.argsort(np.concatenate([np.flatnonzero(found), absent]))]


def _from_table(graph: Graph, name: str) -> np.ndarray:
    if graph.table is None or name not in graph.table:
        return np.full(graph.n_nodes, np.nan, dtype=np.float32)
    column = graph.table[name]
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp("2020-01-01")) / pd.Timedelta(days=1)
    return np.asarray(pd.to_numeric(column, errors="coerce"), dtype=np.float32)


def text_of(graph: Graph, name: str) -> Texts:
    """The named column as text, None where blank or absent."""
    if graph.table is not None and name in graph.table:
        column = graph.table[name]
        return np.where(column.isna(), np.array(None), column.astype(str).to_numpy(dtype=object))
    numbers = dense(numbers_of(graph, [name]))[:, 0]
    blank = np.isnan(numbers) if graph.rowless is None else np.isnan(numbers) | graph.rowless
    distinct, codes = np.unique(numbers, return_inverse=True)
    spelled = [np.format_float_positional(number, trim="-") for number in distinct]
    return np.where(blank, np.array(None), np.array(spelled, dtype=object)[codes])
