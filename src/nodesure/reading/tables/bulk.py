"""Large, regular delimited text through Arrow, many times faster than row by row.

Each reader gives None unless it is sure to agree with the careful one.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import weight_rank

Columns = list[pa.ChunkedArray]
_MINUS_ZERO = re.compile(rb"-0(?![.\d])")
_CHUNK = 2**17


@dataclass(frozen=True)
class Body:
    text: bytes
    start: int  # of the first row
    separator: str
    quoting: bool
    comment_marks: tuple[str, ...]

    def text_columns(self, width: int) -> Columns | None:
        separator, is_spaced = self.separator, self.separator == " "
        irregular = ("\t", " #") if is_spaced else (f'{separator} "', f'" {separator}')
        if any(map(self._has, irregular)):
            return None
        is_padded = is_spaced and re.compile(rb"[^\r\n]* [\r\n]").match(self.text, self.start)
        columns = self._parse([pa.string()] * (width + bool(is_padded)))
        if columns is None or (is_padded and pc.max(pc.binary_length(columns.pop())).as_py()):
            return None
        for mark in filter(self._has, self.comment_marks):
            if pc.any(pc.starts_with(columns[0], mark)).as_py():
                return None
        must_be_filled = columns if is_spaced else [columns[0][1:]]
        has_gaps = any(pc.min(pc.binary_length(each)).as_py() == 0 for each in must_be_filled)
        return None if has_gaps else columns

    def number_columns(self, sample: Table) -> Columns | None:
        """Integers where the sample has them, and floats for its weights."""
        types = [_number_type(sample, column) for column in range(len(sample.columns))]
        if None in types or self._has_other_spellings():
            return None
        return self._parse(types)

    def _has(self, part: str) -> bool:
        rarest = part.strip(" ,;\t0")[:1]  # looking for one byte is much faster
        return all(self.text.find(each.encode(), self.start) >= 0 for each in (rarest, part))

    def _has_other_spellings(self) -> bool:
        """007, -0 and 0x7 are ids of their own, which parsing would merge with 7 and 0."""
        if any(map(self._has, ("x", "X"))) or (self._has("-0") and _MINUS_ZERO.search(self.text)):
            return True
        data = np.frombuffer(self.text, dtype=np.uint8)
        for start in range(self.start, len(data), _CHUNK):
            part = data[max(start - 1, 0) : start + _CHUNK + 1]
            in_number = part - np.uint8(ord(".")) <= ord("9") - ord(".")
            is_leading = (part[1:-1] == ord("0")) & ~in_number[:-2]
            if (is_leading & in_number[2:] & (part[2:] != ord("."))).any():
                return True
        return False

    def _parse(self, types: list[pa.DataType]) -> Columns | None:
        named = {str(at): kind for at, kind in enumerate(types)}
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.text)[self.start :]),
                pyarrow.csv.ReadOptions(
                    column_names=list(named), block_size=max(2**20, 2**12 * len(types))
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator, quote_char=self.quoting and '"'),
                pyarrow.csv.ConvertOptions(check_utf8=False, column_types=named, null_values=[]),
            )
        except pa.ArrowInvalid:
            return None
        if self._has('"'):
            n_lines = self.text.count(b"\n", self.start) + (not self.text.endswith(b"\n"))
            if table.num_rows != n_lines:
                return None  # a quote may have swallowed lines
        return list(table.columns)


def _number_type(sample: Table, column: int) -> pa.DataType | None:
    def all_match(pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(sample.columns[column], pattern)).as_py())

    is_weight = column > 1 and (not sample.header or weight_rank(sample.header[column]) is not None)
    if is_weight and sample.separator != ";":
        return pa.float64() if all_match(r"^[\d.eE+-]+$") else None
    if all_match(r"^(0|[1-9]\d{0,7})$"):
        return pa.int32()
    return pa.int64() if all_match(r"^(0|[1-9]\d{0,17})$") else None
