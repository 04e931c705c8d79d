"""Which numeric columns are counts, coordinates or measurements, judged by their values."""

import re
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from nodesure.arrays import Mask, compact
from nodesure.graph import Graph
from nodesure.preprocessing.columns.numbers import Coordinates, Counts, Measurements, Profile
from nodesure.preprocessing.columns.values import dense, numbers_of

WIDE = 16  # fewer columns than this are never words or pixels
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|key|uid|no|nr|code|phone|zip)$)|[a-z]I[dD]$")
NumberBlock = Counts | Coordinates | Measurements


def fit_numbers(
    graph: Graph, rows: npt.NDArray[np.intp], dates: Sequence[str]
) -> tuple[list[NumberBlock], dict[str, str]]:
    """Blocks for the numeric and date columns, fitted on `rows`; why each other was left out."""
    names = np.array([*graph.numeric_columns, *dates], dtype=object)
    if not len(names):
        return [], {}
    values = numbers_of(graph, list(names))[rows]
    profile = Profile.of(values)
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


def _count_columns(profile: Profile, free: Mask) -> Mask:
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


def _coordinate_columns(profile: Profile, free: Mask) -> Mask:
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
