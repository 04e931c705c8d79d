"""CSV that a spreadsheet can open without running any of it."""

from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Leading apostrophes are matched too, so that removing one always restores the text.
_FORMULA = r"^'*(?:[\t\r]| *[=+\-@])"
_HARMLESS = r"^'*(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|@[\pL\pN_.]+|[+-])$"


def _is_formula(text: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(text, _FORMULA)
    if not pc.any(risky).as_py():
        return risky
    return pc.and_not(risky, pc.match_substring_regex(text, _HARMLESS))


def unescape_formulas(text: pa.Array) -> pa.Array:
    marked = pc.starts_with(text, "'")
    if not pc.any(marked).as_py():
        return text
    return pc.if_else(pc.and_(marked, _is_formula(text)), pc.utf8_slice_codeunits(text, 1), text)


def write_csv(frame: pd.DataFrame, path: str | Path) -> int:
    """Write UTF-8 without the index, with an apostrophe before each formula. Returns how many."""
    with Path(path).open("wb") as file:
        return write_rows(frame, file)


def write_rows(frame: pd.DataFrame, file: BinaryIO) -> int:
    header, n_escaped = _cells(pa.array([str(name) for name in frame.columns], pa.string()))
    columns = [pa.chunked_array(pa.array(values, from_pandas=True)) for _, values in frame.items()]
    file.write(",".join(header.to_pylist()).encode() + b"\n")
    for batch in pa.table(columns, names=header.to_pylist()).to_batches(100_000):
        cells, n_formulas = zip(*map(_cells, batch.columns), strict=True)
        n_escaped += sum(n_formulas)
        lines = pc.binary_join_element_wise(*cells, ",")
        if len(lines):
            joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
            file.write(joined[0].as_buffer())
            file.write(b"\n")
    return n_escaped


def _cells(column: pa.Array) -> tuple[pa.Array, int]:
    """Quoted only where needed; Arrow's own writer quotes all text or none."""
    text = column.cast(pa.string()).fill_null("")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return text, 0
    formulas = _is_formula(text)
    n_formulas = pc.sum(formulas).as_py() or 0
    if n_formulas:
        text = pc.if_else(formulas, pc.binary_join_element_wise("'", text, ""), text)
    # Semicolons and tabs too: a spreadsheet that splits there would start a new cell.
    needs_quotes = pc.match_substring_regex(text, r'[,;"\t\r\n]|^[ #%/`]| $')
    if pc.any(needs_quotes).as_py():
        in_quotes = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        text = pc.if_else(needs_quotes, in_quotes, text)
    return text, n_formulas
