"""Numeric columns as counts, coordinates or measurements."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats, Matrix, compact
from nodesure.graph import Graph
from nodesure.preprocessing.columns.values import dense, numbers_of

MOST_DEVIATIONS = 5.0


def unit_tfidf(counts: sp.csr_array, idf: Floats | None) -> sp.csr_array:
    values = np.nan_to_num(counts.data).clip(min=0).astype(np.float64)
    if idf is not None:
        values = np.minimum(values, 1) + np.log(np.maximum(values, 1))
        values *= idf[counts.indices]
    else:  # fractions are weighted already, often by tf-idf, and only their peaks need damping
        values = np.sqrt(values)
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    lengths = np.sqrt(np.bincount(rows, values**2, minlength=counts.shape[0]))
    values /= np.where(lengths > 0, lengths, 1)[rows]
    parts = (values.astype(np.float32), counts.indices.copy(), counts.indptr.copy())
    weighted = sp.csr_array(parts, shape=counts.shape)
    weighted.eliminate_zeros()
    return weighted


def inverse_frequency(counts: sp.csr_array) -> Floats:
    holders = np.bincount(counts.indices[counts.data > 0], minlength=counts.shape[1])
    return np.asarray(np.log((1 + counts.shape[0]) / (1 + holders)) + 1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Counts:
    """Many non-negative, mostly zero columns, such as words: tf-idf with unit rows."""

    columns: tuple[str, ...]
    idf: Floats | None  # None for fractions

    @classmethod
    def fit(cls, columns: tuple[str, ...], values: Matrix) -> Self:
        counts = compact(values)
        return cls(columns, None if (counts.data % 1 > 0).any() else inverse_frequency(counts))

    def transform(self, graph: Graph) -> Matrix:
        counts = compact(numbers_of(graph, self.columns, sparse=True))
        return unit_tfidf(counts, self.idf)

    def describe(self, column: int) -> str:
        return "weights, as square roots" if self.idf is None else "counts, as tf-idf"


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Columns in one unit, such as pixels or an embedding: scaled together, never one by one."""

    columns: tuple[str, ...]
    centre: Floats | None  # None keeps a mostly zero block sparse
    scale: float

    @classmethod
    def fit(cls, columns: tuple[str, ...], values: Matrix) -> Self:
        profile = Profile.of(values)
        centre = None if sp.issparse(values) else profile.mean.astype(np.float32)
        return cls(columns, centre, float(np.sqrt(np.sum(profile.deviation**2))))

    def transform(self, graph: Graph) -> Matrix:
        values = numbers_of(graph, self.columns, sparse=self.centre is None)
        if self.centre is not None:
            scaled = dense(values) - self.centre
            scaled /= self.scale
            return _finite(scaled)
        scaled = compact(values) / self.scale
        scaled.data = np.nan_to_num(scaled.data)
        return scaled

    def describe(self, column: int) -> str:
        return "coordinates, on one shared scale"


@dataclass(frozen=True, eq=False)
class Measurements:
    """Columns in units of their own: each standardised, with outliers capped."""

    columns: tuple[str, ...]
    log_unit: Floats  # a skewed column becomes asinh(value / log_unit); 0 for the others
    centre: Floats
    scale: Floats

    @classmethod
    def fit(cls, columns: tuple[str, ...], values: Matrix) -> Self:
        fits = [_standardise(column[~np.isnan(column)]) for column in dense(values).T]
        return cls(columns, *np.array(fits, dtype=np.float32).T.copy())

    def transform(self, graph: Graph) -> Matrix:
        values = np.array(dense(numbers_of(graph, self.columns)), order="C")
        skewed = self.log_unit > 0
        with np.errstate(over="ignore"):
            values[:, skewed] = np.arcsinh(values[:, skewed] / self.log_unit[skewed].astype(float))
            values -= self.centre
            values /= self.scale
        return _finite(values.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS, out=values))

    def describe(self, column: int) -> str:
        return "skewed amount, logged" if self.log_unit[column] else "number, standardised"


def _finite(values: Floats) -> Floats:
    """In place. Looking is several times quicker than replacing."""
    return values if np.isfinite(values).all() else np.nan_to_num(values, copy=False)


def _standardise(column: np.ndarray) -> tuple[float, float, float]:
    column = column.astype(np.float64)
    low, high = column.min(), column.max()
    if np.isin(column, (low, high)).all():
        return 0, column.mean(), (high - low) / 2  # a rare flag must not become a huge value
    log_unit = 0.0
    if _is_skewed(column):
        log_unit = float(np.quantile(np.abs(column[column != 0]), 0.05))
        column = np.arcsinh(column / log_unit)
    first, third = np.quantile(column, [0.25, 0.75])
    reach = 3 * (third - first) or np.inf
    capped = column.clip(first - reach, third + reach)
    return log_unit, capped.mean(), capped.std()


def _is_skewed(column: np.ndarray) -> bool:
    """A long right tail, judged by quantiles so that one wild value does not decide."""
    low, middle, high = np.quantile(column, [0.05, 0.5, 0.95])
    return bool(low >= 0 and high - middle > 3 * (middle - low) and high > 3 * middle)


@dataclass(frozen=True)
class Profile:
    """Statistics per column, blanks left out."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    filled: np.ndarray  # the share of values that are not zero

    @classmethod
    def of(cls, values: Matrix) -> Self:
        n_rows, width = values.shape
        if isinstance(values, np.ndarray):
            known = ~np.isnan(values)
            count = np.maximum(known.sum(axis=0), 1)
            mean = values.sum(axis=0, where=known, dtype=np.float64) / count
            centred = np.where(known, values - mean.astype(np.float32), 0)
            variance = np.einsum("ij,ij->j", centred, centred, dtype=np.float64) / count
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
            return cls(low, high, mean, np.sqrt(variance), (known & (values != 0)).sum(0) / count)
        known = ~np.isnan(values.data)
        columns, data = values.indices[known], values.data[known].astype(np.float64)
        count = np.maximum(n_rows - np.bincount(values.indices[~known], minlength=width), 1)
        mean = np.bincount(columns, data, width) / count
        variance = (np.bincount(columns, data**2, width) / count - mean**2).clip(min=0)
        filled = np.bincount(columns, minlength=width) / count
        low, high = np.where(filled < 1, 0, np.inf), np.where(filled < 1, 0, -np.inf)
        np.minimum.at(low, columns, data)
        np.maximum.at(high, columns, data)
        return cls(low, high, mean, np.sqrt(variance), filled)
