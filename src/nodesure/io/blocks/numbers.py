"""Numeric columns as counts, coordinates or measurements, told apart by their values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp

from nodesure.arrays import Floats, Mask, Matrix
from nodesure.graph import Graph
from nodesure.io.blocks.values import compact, dense, numbers_of

WIDE = 16  # fewer columns than this are never words or pixels
MOST_DEVIATIONS = 5.0
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|key|uid|no|nr|code|phone|zip)$)|[a-z]I[dD]$")


def unit_tfidf(counts: sp.csr_array, idf: Floats, sublinear: bool) -> sp.csr_array:
    values = np.nan_to_num(counts.data).clip(min=0).astype(np.float64)
    if sublinear:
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
    idf: Floats
    sublinear: bool

    @classmethod
    def fit(cls, columns: tuple[str, ...], values: Matrix) -> Self:
        counts = compact(values)
        return cls(columns, inverse_frequency(counts), not (counts.data % 1 > 0).any())

    def transform(self, graph: Graph) -> Matrix:
        counts = compact(numbers_of(graph, self.columns, sparse=True))
        return unit_tfidf(counts, self.idf, self.sublinear)

    def describe(self, column: int) -> str:
        return "counts, as tf-idf" if self.sublinear else "weights, as square roots"


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Columns in one unit, such as pixels or an embedding: scaled together, never one by one."""

    columns: tuple[str, ...]
    centre: Floats | None  # None keeps a mostly zero block sparse
    scale: float

    @classmethod
    def fit(cls, columns: tuple[str, ...], values: Matrix) -> Self:
        profile = _Profile.of(values)
        centre = None if sp.issparse(values) else profile.mean.astype(np.float32)
        return cls(columns, centre, float(np.sqrt(np.sum(profile.deviation**2))))

    def transform(self, graph: Graph) -> Matrix:
        values = numbers_of(graph, self.columns, sparse=self.centre is None)
        if self.centre is not None:
            scaled = dense(values) - self.centre
            scaled /= self.scale
            return np.nan_to_num(scaled, copy=False)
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
        return np.nan_to_num(values.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS), copy=False)

    def describe(self, column: int) -> str:
        return "skewed amount, logged" if self.log_unit[column] else "number, standardised"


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
class _Profile:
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


NumberBlock = Counts | Coordinates | Measurements


def fit_numbers(
    graph: Graph, rows: npt.NDArray[np.intp], dates: Sequence[str]
) -> tuple[list[NumberBlock], dict[str, str]]:
    """Blocks for the numeric and date columns, fitted on `rows`; why each other was left out."""
    names = np.array([*graph.numeric_columns, *dates], dtype=object)
    if not len(names):
        return [], {}
    values = numbers_of(graph, list(names))[rows]
    profile = _Profile.of(values)
    varies = profile.high > profile.low
    is_date = np.arange(len(names)) >= len(graph.numeric_columns)
    is_id = np.zeros(len(names), dtype=bool)
    for column in np.flatnonzero(varies & ~is_date & (profile.high >= len(rows) / 2)):
        is_id[column] = _is_id_like(names[column], dense(values[:, [column]])[:, 0])
    free = varies & ~is_id & ~is_date
    counts = _count_columns(profile, free)
    coordinates = _coordinate_columns(profile, free & ~counts)
    measurements = varies & ~is_id & ~counts & ~coordinates
    blocks: list[NumberBlock] = []
    if counts.any():
        blocks.append(Counts.fit(tuple(names[counts]), values[:, counts]))
    if coordinates.any():
        chosen = values[:, coordinates]
        is_sparse = profile.filled[coordinates].mean() <= 0.4
        stored = compact(chosen) if is_sparse else dense(chosen)
        blocks.append(Coordinates.fit(tuple(names[coordinates]), stored))
    if measurements.any():
        blocks.append(Measurements.fit(tuple(names[measurements]), values[:, measurements]))
    left_out = dict.fromkeys(names[~varies], "constant") | dict.fromkeys(names[is_id], "id-like")
    return blocks, left_out


def _is_id_like(name: str, column: np.ndarray) -> bool:
    """Whole numbers that do not repeat, and either count up or are named like an id."""
    column = column[~np.isnan(column)]
    if len(column) < 3 or (column % 1 != 0).any():
        return False
    n_distinct = len(np.unique(column))
    counts_up = n_distinct == len(column) >= 10 and np.ptp(column) < 1.2 * len(column)
    return bool(counts_up or (_ID_NAME.search(name) and n_distinct >= 0.9 * len(column)))


def _count_columns(profile: _Profile, free: Mask) -> Mask:
    chosen: Mask = free & (profile.low >= 0)
    rare = chosen & (profile.filled <= 0.5)
    if rare.sum() < WIDE:
        return np.zeros_like(free)
    # An age or an income beside the words: far larger than they are, and one of only a few.
    usual_high, common = np.quantile(profile.high[rare], 0.9), chosen & ~rare
    foreign = common & (profile.mean > 2 * usual_high) & (common.sum() < 2 * WIDE)
    chosen = chosen & ~foreign & (profile.mean <= 100 * usual_high * profile.filled)
    highs = profile.high[chosen]
    saturates = highs.max() >= 8 and np.mean(highs >= 0.95 * highs.max()) > 0.5  # as pixels do
    most_filled = 0.4 if chosen.sum() < 8 * WIDE else 0.6
    is_counts = profile.filled[chosen].mean() <= most_filled and not saturates
    return chosen if is_counts else np.zeros_like(free)


def _coordinate_columns(profile: _Profile, free: Mask) -> Mask:
    deviation = profile.deviation[free]
    if len(deviation) >= 5 and _are_components(profile.mean[free], deviation):
        return free
    if len(deviation) < WIDE:
        return np.zeros_like(free)
    if len(deviation) > 256 and profile.filled[free].mean() < 0.1:
        return free  # standardising would make a large sparse matrix dense
    middle, upper = np.quantile(deviation, [0.5, 0.75])
    family: Mask = free & (profile.deviation <= 4 * upper)
    spans = (profile.high - profile.low)[family] / profile.deviation[family]
    long_tailed = np.median((profile.high - profile.mean)[family] / profile.deviation[family]) > (
        0.85 * np.median(spans)
    )
    is_sparse = profile.filled[family].mean() <= 0.4
    return family & bool(upper <= 2 * middle and (is_sparse or not long_tailed))


def _are_components(mean: np.ndarray, deviation: np.ndarray) -> bool:
    """Principal components are centred, and their spread falls gently from first to last."""
    steps = deviation[1:] / deviation[:-1]
    in_order = (steps < 1.1).all() or (steps > 1 / 1.1).all()
    gentle = deviation.max() <= 30 * np.median(deviation)
    # A few measurements can be in order by chance, but are not then centred exactly.
    most_offset = 0.25 if len(deviation) >= WIDE else 0.001
    return bool(in_order and gentle and np.median(np.abs(mean) / deviation) < most_offset)
