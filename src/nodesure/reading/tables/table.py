"""Columns of cells that remember where each row came from."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.reading.class_names import spelled_alike
from nodesure.reading.options import Log, find_column
from nodesure.reading.tables.cells import (
    Kind,
    Numbers,
    as_text,
    column_kind,
    read_numbers,
    read_text,
)
from nodesure.reading.tables.vocabulary import is_row_counter
from nodesure.wording import listed, quoted

SAMPLE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: Sequence[pa.ChunkedArray]  # in text, a null is a cell that a short row lacks
    locate: Callable[[int], str]  # a row as "line 7"
    header: Sequence[str] | None = None
    separator: str | None = None  # of a text file; " " is any run of white space
    comment: Sequence[str] = ()  # the last comment above the rows, split like them
    n_index: int = 0  # leading columns that were a DataFrame's index

    @property
    def from_text(self) -> bool:
        return self.separator is not None

    @property
    def n_rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def heads(self) -> list[str]:
        return list(self.header or [""] * len(self.columns))

    @cached_property
    def names(self) -> list[str]:
        """A distinct name for each column."""
        seen: Counter[str] = Counter()
        names = []
        for at, name in enumerate(self.heads, start=1):
            seen[name] += 1
            names.append(name if name and seen[name] == 1 else f"{name or 'column'} {at}")
        return names

    def title(self, column: int) -> str:
        has_name = self.heads[column]
        if column < self.n_index and not has_name:
            return "its index"
        return f"column {quoted(self.names[column]) if has_name else column + 1}"

    def place(self, row: int) -> str:
        return f"{self.name}, {self.locate(row)}"

    def row(self, row: int) -> list[str]:
        cells = (column[row].as_py() for column in self.columns)
        return ["" if cell is None else str(cell).strip() for cell in cells]

    def text(self, column: int) -> pa.Array:
        return as_text(self.columns[column].combine_chunks(), self.from_text).fill_null("")

    def numbers(self, column: int, n_rows: int | None = None) -> Numbers:
        return read_numbers(self.columns[column][:n_rows], self.separator)

    @cached_property
    def kind(self) -> Callable[[int], Kind]:
        columns, separator = self.columns, self.separator
        return cache(lambda at: column_kind(columns[at], separator))

    @cached_property
    def distinct(self) -> Callable[[int], set[str]]:
        """The values that a column has in the first rows."""
        top = replace(self, columns=[column[:SAMPLE_ROWS] for column in self.columns])
        return cache(lambda at: set(pc.unique(top.text(at)).to_pylist()) - {""})

    def classes(self, column: int) -> tuple[pd.Series, np.ndarray]:
        """The column's distinct cells, spelled alike, and each row's place among them."""
        encoded = pc.dictionary_encode(self.columns[column], "encode").combine_chunks()
        values = read_text(pa.chunked_array([encoded.dictionary]), self.from_text)
        return pd.Series(spelled_alike(values), dtype=object), encoded.indices.to_numpy()

    def is_counter(self, column: int) -> bool:
        """Whether it is named as row numbers are. A blank or a # must also stand in front."""
        name, is_in_front = self.heads[column], column < max(2, self.n_index)
        return bool(self.header) and is_row_counter(name) and (is_in_front or len(name) > 1)

    def is_distinct(self, column: int) -> bool:
        cells = self.columns[column]
        return all(pc.count_distinct(each).as_py() == len(each) for each in (cells[:1000], cells))

    def rises(self, column: int) -> bool:
        return self.kind(column) == "whole" and bool(
            (np.diff(self.numbers(column).values) > 0).all()
        )

    def first_filled(self, column: int) -> int:
        """The first row with anything in this column of text, or -1."""
        cells = self.columns[column]
        found = (
            pc.index(pc.not_equal(pc.utf8_trim_whitespace(each), ""), True).as_py()
            for each in (cells[:9], cells)
        )
        return next((row for row in found if row >= 0), -1)

    def require_even_rows(self, remedy: str = "") -> None:
        """Without a header, text that holds the separator would shift the cells after it."""
        if self.from_text and self.columns[-1].null_count:
            widths = np.sum([column.is_valid().to_numpy() for column in self.columns], axis=0)
            usual = np.bincount(widths).argmax()
            row = int(np.argmax(widths != usual))
            raise InputError(
                f"{self.place(row)} has {widths[row]} cells where most lines have {usual}. Fill in "
                f"what is missing, or put quotes around text that holds the separator.{remedy}"
            )

    def column_for(self, option: str, wanted: str) -> int:
        column = find_column(self.names, wanted, self.n_index)
        if column is None:
            raise InputError(
                f"{option} {quoted(wanted)}: {self.name} has no such column. Choose from "
                f"{listed(self.names, 12) or 'none'}, or give a position counted from 1."
            )
        return column

    def choose(self, wanted: Sequence[str | None], log: Log) -> list[int]:
        """Those of the wanted columns that this table has."""
        log.offered += self.names[self.n_index :]
        return log.choose(self.names, [each for each in wanted if each], self.n_index)

    def take_rows(self, rows: np.ndarray) -> Self:
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, locate=lambda row: self.locate(int(rows[row])))

    def slice_rows(self, start: int, stop: int | None = None) -> Self:
        columns = [column[start:stop] for column in self.columns]
        return replace(self, columns=columns, locate=lambda row: self.locate(row + start))

    def take_columns(self, columns: Sequence[int]) -> Self:
        header = self.header and [self.header[column] for column in columns]
        return replace(
            self, columns=[self.columns[column] for column in columns], header=header, n_index=0
        )


def row_number(row: int) -> str:
    return f"row {row + 1}"


def frame_table(name: str, frame: pd.DataFrame) -> Table:
    """The index becomes the first columns, unnamed unless it has names."""
    index = frame.index
    header = [str(level or "") for level in index.names] + [str(each).strip() for each in frame]
    values = [index.get_level_values(level) for level in range(index.nlevels)]
    values += [column for _, column in frame.items()]
    return Table(
        name, [arrow_column(each) for each in values], row_number, header, n_index=index.nlevels
    )


def records_table(
    name: str, records: Sequence[Mapping[Any, Any]], locate: Callable[[int], str] = row_number
) -> Table:
    """Attribute dictionaries, a row for each."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    columns = [arrow_column([record.get(key) for record in records]) for key in keys]
    return Table(name, columns, locate, [str(key) for key in keys])


def arrow_column(values: Any) -> pa.ChunkedArray:
    """Values of mixed or foreign types become text."""
    if isinstance(getattr(values, "dtype", None), pd.SparseDtype):
        values = np.asarray(values)
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        blank = pd.isna(pd.Series(list(values), dtype=object))
        cells = [None if gap else str(cell) for cell, gap in zip(values, blank, strict=True)]
        column = pa.array(cells, pa.string())
    return plain_column(
        column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
    )


def plain_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """One type for text, however it was stored."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    is_text = column.type in (pa.large_string(), pa.string_view(), pa.null())
    return column.cast(pa.string()) if is_text else column
