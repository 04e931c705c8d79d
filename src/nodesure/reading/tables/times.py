"""An edge table's times, and when each node was active."""

import numpy as np
import pandas as pd

from nodesure.errors import InputError
from nodesure.reading.raw import RawGraph
from nodesure.reading.tables.cells import NUMBERS, read_dates
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import TIME, TIME_WORDS, is_named, words

_YEARS, _YYYYMMDD = (1900, 2100), (19_000_101, 21_001_231)
_SERIAL_DAYS = (25_569, 73_051)  # a spreadsheet's numbers for 1970 and 2100
_UNIX_TIMES = (10**8, 10**19)  # from seconds to nanoseconds


def holds_times(table: Table, column: int) -> bool:
    """Dates; numbers under a name for a time; else years, Unix times or a clock that only rises."""
    name, kind = table.heads[column], table.kind(column)
    if kind not in NUMBERS or not is_named(name, f"{TIME} ?") or table.is_counter(column):
        return kind == "dates"
    if is_named(name, TIME) and set(words(name)) <= {*TIME_WORDS, "step", "stamp", "at"}:
        return True  # unlike travel_time, which may be a duration
    sample = table.take_columns([column]).take_rows(
        np.arange(0, table.n_rows, 1 + table.n_rows // 4000)
    )
    values = sample.numbers(0).values
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    low, high = values.min(), values.max()
    if _UNIX_TIMES[0] <= np.quantile(values, 0.1) <= _UNIX_TIMES[1]:
        return True
    if (values % 1).any():
        return False
    rises = np.mean(np.diff(values) >= 0) > 0.99 if len(values) > 20 else False
    is_clock = rises and high > 10_000 and len(np.unique(values)) > len(values) / 2
    return bool(is_clock or any(a <= low and high <= b for a, b in (_YEARS, _YYYYMMDD)))


def activity(raw: RawGraph, table: Table, column: int) -> np.ndarray:
    seconds = _seconds(table, column)
    first, last = np.full((2, len(raw.ids)), np.nan)
    for nodes in (raw.sources, raw.targets):
        np.fmin.at(first, nodes, seconds)
        np.fmax.at(last, nodes, seconds)
    return np.stack([first, last], axis=1)


def _seconds(table: Table, column: int) -> np.ndarray:
    """Since 1970, where the unit is evident. Other numbers, such as steps, stay as they are."""
    if table.kind(column) == "dates":
        dates, _ = read_dates(table.columns[column])
        return np.asarray((dates - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    values = table.numbers(column).values
    values = np.where(np.isfinite(values), values, np.nan)
    if np.isnan(values).all():
        raise InputError(
            f"--time: {table.title(column)} of {table.name} holds no dates or numbers."
        )
    low, high = np.nanmin(values), np.nanmax(values)
    if _YEARS[0] <= low <= high <= _YEARS[1]:
        return np.asarray((values - 1970) * 365.2425 * 86_400)
    if "date" in words(table.names[column]) and _SERIAL_DAYS[0] <= low <= high <= _SERIAL_DAYS[1]:
        return np.asarray((values - _SERIAL_DAYS[0]) * 86_400)
    if _YYYYMMDD[0] <= low <= high <= _YYYYMMDD[1]:
        days = pd.to_datetime(pd.Series(values), format="%Y%m%d", errors="coerce")
        return np.asarray((days - pd.Timestamp(0)).dt.total_seconds())
    return np.asarray(values / 1000 ** np.searchsorted([1e11, 1e14, 1e17], high))
