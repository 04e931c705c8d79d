"""Cells as people type them: text, numbers in either decimal style, and dates."""

import re
import unicodedata
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.arrays import Texts
from nodesure.storage.csv_output import unescape_formulas

Kind = Literal["blank", "whole", "fractions", "dates", "clock", "words"]
NUMBERS = ("whole", "fractions")
SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!")
_PADDING = " \t\r\n\0\x1a\xa0\u200b\ufeff"
_NO_BREAK_SPACES = "\xa0\u202f"
_BLANK_TEXT = ("", "na", "n/a", "nan", "null", "#n/a", "<na>", "\\n")
_BLANK_NUMBER = re.compile(
    r"|n\.?/?a\.?|<na>|nan|null|none|nil|\\n|[-\u2013\u2014?.]+|#[\w/]+[!?]?"
)
_TRUTH = {"true": 1.0, "false": 0.0}
_UNITS = re.compile(r"[$€£¥₹%]|(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_LEDGER_NEGATIVE = re.compile(r"^\(([\d.,]+)\)$|^([\d.,]+)-$")
_STYLES = {
    decimal: re.compile(
        rf"[+-]?(([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d+)(\{decimal}\d*)?|\{decimal}\d+)(e[+-]?\d+)?"
        r"|[+-]?inf(inity)?"
    )
    for decimal, group in (".,", ",.")
}
_EITHER_STYLE = r"^\s*([+-]?[1-9]\d{0,2}(\.\d{3})?|0|)\s*$"
_SURE_DECIMAL_COMMA = r"^-?(0,\d+|\d+,(\d\d?|\d{4,}))$"
_CLOCK = r"\d\d?:\d\d(:\d\d[.\d]*)?( ?[aApP][mM])?$"
_DATE = re.compile(
    r"(?i)(\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}-[01]\d|(?P<either>\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d))"
    r"|\d\d?[- ][a-z]{3,9}[- ,]+\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4})([ T,]+\d\d?:\d\d.*)?"
)


def as_text(cells: pa.Array, typed: bool = False) -> pa.Array:
    """Any cells as text. Those `typed` into a file lose padding, odd spaces and formula escapes."""
    if pa.types.is_floating(cells.type):
        numbers = cells.to_numpy(zero_copy_only=False)
        cells = pa.array(numbers, from_pandas=True)
        if (np.nan_to_num(numbers, posinf=0.5, neginf=0.5) % 1 == 0).all():
            is_small = (np.abs(np.nan_to_num(numbers)) < 2**62).all()
            cells = cells.cast(pa.int64(), safe=False) if is_small else cells
    if pa.types.is_nested(cells.type) or isinstance(cells.type, pa.BaseExtensionType):
        cells = pa.array([None if cell is None else str(cell) for cell in cells.to_pylist()])
    elif pa.types.is_boolean(cells.type):
        cells = pc.if_else(cells, "True", "False")
    elif pa.types.is_binary(cells.type):
        cells = pa.array([c and c.decode(errors="backslashreplace") for c in cells.to_pylist()])
    text = cells.cast(pa.string())
    if not typed:
        return text
    for space in _NO_BREAK_SPACES:
        text = pc.replace_substring(text, space, " ")
    return unescape_formulas(pc.utf8_trim(text, _PADDING))


def without_zero_fraction(text: pa.Array) -> pa.Array:
    """Undo 7 -> 7.0 or 7.0e+00, as pandas and NumPy write, if every value suffered it."""
    pattern = r"^-?((0|[1-9]\d{0,14})\.0+|\d(\.\d+)?[eE]\+(0\d|1[0-4]))$"
    if not all(
        pc.all(pc.match_substring_regex(each, pattern)).as_py() for each in (text[:9], text)
    ):
        return text
    whole = as_text(text.cast(pa.float64()))
    is_faithful = pc.count_distinct(whole) == pc.count_distinct(text)
    return whole if is_faithful and not pc.any(pc.match_substring(whole, ".")).as_py() else text


def read_text(column: pa.ChunkedArray, typed: bool) -> Texts:
    """Text, with None for a blank or for a usual spelling of "missing"."""
    text = as_text(column.combine_chunks(), typed)
    blanks = list(_BLANK_TEXT)
    if pc.all(pc.match_substring_regex(pc.unique(text), r"^([A-Z]{2})?$")).as_py():
        blanks.remove("na")  # among two-letter codes it is Namibia or North America
    blank = pc.is_in(pc.ascii_lower(text), value_set=pa.array(blanks))
    text = without_zero_fraction(pc.if_else(blank, None, text))
    values: Texts = text.to_numpy(zero_copy_only=False, writable=True)
    return values


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # float64; NaN where blank or unreadable
    unreadable: np.ndarray  # the rows that hold something other than a number or a blank
    doubt: str | None = None  # a value that both decimal styles read, differently

    @property
    def has_fractions(self) -> bool:
        return bool((np.abs(np.modf(self.values)[0]) > 0).any())

    @property
    def n_known(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.values)))


def is_number(cell: str) -> bool:
    spelled = _bare(cell)
    return any(style.fullmatch(spelled) for style in _STYLES.values())


def kind_of(cell: str) -> Kind:
    """Any number counts as whole: it takes a column to tell its decimal style."""
    if is_number(cell):
        return "whole"
    if _BLANK_NUMBER.fullmatch(_bare(cell)) or cell in ("->", "<->", "=>"):
        return "blank"
    return "dates" if _DATE.fullmatch(cell) else "clock" if re.match(_CLOCK, cell) else "words"


def column_kind(column: pa.ChunkedArray, separator: str | None) -> Kind:
    """What four in five of the first filled cells are. Any mixture is words."""
    sample = column.drop_null()[:2000]
    cells = filter(None, as_text(sample.combine_chunks(), typed=True).to_pylist())
    kinds = Counter(islice((kind for kind in map(kind_of, cells) if kind != "blank"), 100))
    if not kinds:
        return "blank"
    kind, count = kinds.most_common(1)[0]
    if count < 0.8 * kinds.total():
        return "words"
    return (
        "fractions" if kind == "whole" and read_numbers(sample, separator).has_fractions else kind
    )


def _bare(cell: str) -> str:
    plain = unicodedata.normalize("NFKC", cell).strip(_PADDING).lower().replace("\u2212", "-")
    bare = _UNITS.sub("", plain).strip()
    return _LEDGER_NEGATIVE.sub(r"-\1\2", bare)


def read_numbers(column: pa.ChunkedArray, separator: str | None) -> Numbers:
    """One decimal style serves the whole column. If both fit, a semicolon file has commas."""
    prefers_comma = separator == ";"
    in_doubt = (
        prefers_comma
        and pa.types.is_string(column.type)
        and pc.all(pc.match_substring_regex(column[:100], _EITHER_STYLE)).as_py()
    )
    if not in_doubt and (values := _plain_numbers(column)) is not None:
        return Numbers(values, np.empty(0, dtype=np.intp))
    encoded = pc.dictionary_encode(as_text(column.combine_chunks()).fill_null(""))
    cells = [_bare(cell) for cell in encoded.dictionary.to_pylist()]
    point, comma = (np.array([_number(cell, mark) for cell in cells], dtype=float) for mark in ".,")
    lead = np.isnan(point).sum() - np.isnan(comma).sum()
    values = comma if lead > 0 or (lead == 0 and prefers_comma) else point
    differs = np.flatnonzero(np.nan_to_num(point) != np.nan_to_num(comma))
    is_doubtful = lead == 0 and len(differs) and (prefers_comma or "," in cells[differs[0]])
    doubt = cells[differs[0]] if is_doubtful else None
    blank = np.array([bool(_BLANK_NUMBER.fullmatch(cell)) for cell in cells], dtype=bool)
    codes: np.ndarray = encoded.indices.to_numpy()
    return Numbers(values[codes], np.flatnonzero(np.isnan(values[codes]) & ~blank[codes]), doubt)


def _plain_numbers(column: pa.ChunkedArray) -> np.ndarray | None:
    """The quick way, for columns with nothing odder than blanks or decimal commas."""
    values = _cast(column)
    if values is not None or not pa.types.is_string(column.type):
        return values
    text = pc.utf8_trim_whitespace(column)
    text = pc.if_else(pc.is_in(text, value_set=pa.array(["", "NA"])), None, text)
    has_commas = pc.any(pc.match_substring_regex(text[:1000], _SURE_DECIMAL_COMMA)).as_py()
    if has_commas and not pc.any(pc.match_substring(text, ".")).as_py():
        text = pc.replace_substring(text, ",", ".")
    return _cast(text)


def _cast(column: pa.ChunkedArray) -> np.ndarray | None:
    try:
        column[:100].cast(pa.float64(), safe=False)  # a cast that fails on every cell is slow
        return np.asarray(column.cast(pa.float64(), safe=False))
    except pa.ArrowException:
        return None


def _number(cell: str, decimal: str) -> float:
    if not _STYLES[decimal].fullmatch(cell):
        return _TRUTH.get(cell, np.nan)
    return float(cell.replace("," if decimal == "." else ".", "").replace(",", "."))


def read_dates(column: pa.ChunkedArray) -> tuple[np.ndarray, str | None]:
    """UTC datetimes to the second, NaT where unreadable; and a value whose order is in doubt."""
    for unit in (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
        with suppress(pa.ArrowException):  # many times faster, where all are in ISO 8601
            column[:100].cast(unit)
            return np.asarray(column.cast(unit)).astype("datetime64[s]"), None
    codes, cells = pd.factorize(
        as_text(column.combine_chunks(), typed=True).fill_null("").to_pandas()
    )
    unordered = [cell for cell in cells if (match := _DATE.fullmatch(cell)) and match["either"]]
    leading = np.array([re.findall(r"\d+", cell)[:2] for cell in unordered], int).reshape(-1, 2)
    is_day = np.asarray((leading > 12).any(axis=0))
    day_first = bool(is_day[0] or (not is_day[1] and any("." in cell[:3] for cell in unordered)))
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        values = dates.tz_localize(None).to_numpy(dtype="datetime64[s]", copy=True)
        rest = np.isnat(values)
        dates = pd.to_datetime(
            cells[rest], format="mixed", dayfirst=day_first, errors="coerce", utc=True
        )
    values[rest] = dates.tz_localize(None).to_numpy(dtype="datetime64[s]")
    return values[codes], unordered[0] if unordered and not is_day.any() else None
