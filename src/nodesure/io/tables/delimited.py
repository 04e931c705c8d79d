"""Delimited text as a table of text cells, without its comments, titles and empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nodesure.errors import InputError
from nodesure.io.options import Log
from nodesure.io.tables.cells import is_number
from nodesure.io.tables.table import Table
from nodesure.io.tables.vocabulary import header_score, named_ends
from nodesure.io.wording import counted, quoted

SAMPLE_LINES = 60
LARGE_BYTES = 100_000
_MARKS = ("#", "%", "//", "```")
_SURE_COMMENT = re.compile(r"\s*([#%]([ \t#%!=*-]|$)|//|```|sep=.$|\x1a$)")
_NUMBERS_IN_SPACES = re.compile(r"[-+.\deE \t]*\d \d[-+.\deE \t]*")
_SPACED_EDGE = re.compile(r"[^\s,;]+ +[^\s,;]+ +(\d+(,\d+)?|\{.*\}|[a-zA-Z]+)")
_BARE_QUOTES = re.compile(rb'\t"[^"\t\r\n]*"[^"\t\r\n]')

Record = tuple[int, list[str]]  # a line number and its cells


@dataclass(frozen=True)
class _Syntax:
    name: str
    text: bytes
    separator: str
    quoting: bool
    hashtags: bool  # a line such as `#news,#sport` is data

    def is_comment(self, line: str) -> bool:
        if not line.lstrip().startswith(_MARKS):
            return bool(_SURE_COMMENT.match(line))
        has_cells = self.separator in line.strip()
        return not (self.hashtags and has_cells) or bool(_SURE_COMMENT.match(line))

    def records(self, first_line: int = 1) -> Iterator[Record]:
        """The rows that hold anything, from this line on."""
        start = 0  # the line on which the row being read began

        def data_lines() -> Iterator[str]:
            nonlocal start
            for number, line in islice(enumerate(_lines(self.text), 1), first_line - 1, None):
                if start or not self.is_comment(line):
                    start = start or number
                    yield line

        try:
            for cells in self.split(data_lines()):
                if any(map(str.strip, cells)):
                    yield start, cells
                start = 0
        except csv.Error as error:
            raise InputError(
                f"{self.name}, line {start}: a quoted cell is not closed properly ({error}). "
                'Close the quote, and write a quote inside a cell as "".'
            ) from error

    def split(self, lines: Iterator[str], strict: bool = True) -> Iterator[list[str]]:
        if self.separator == " ":
            lines = (line.replace("\t", " ").partition(" # ")[0].strip() for line in lines)
        elif self.quoting:
            padding = re.compile(
                rf'(?<=[^"{self.separator}]") +(?=[{self.separator}]"|[{self.separator}] +"|$)'
            )
            lines = (padding.sub("", line) if '" ' in line else line for line in lines)
        quoting = csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.separator, skipinitialspace=True, quoting=quoting, strict=strict
        )


def _lines(text: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")


def split_text(name: str, text: bytes, log: Log, separator: str | None = None) -> Table:
    """Every row from the header or first data row on. Which of the two it is remains open."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**27))
    syntax = _syntax_of(name, text, separator)
    head = list(islice(syntax.records(), SAMPLE_LINES))
    if not head:
        raise InputError(f"{name} is empty, or holds only comments. Check the export.")
    start = _first_row(head, syntax.separator)
    if start:
        log.note(
            f"Skipped {counted(start, 'title line')} at the top of {name}: "
            f"{quoted(' '.join(head[0][1]).strip())}."
        )
    first_line = head[start][0]
    above = [
        line for line in islice(_lines(text), first_line - 1) if line.lstrip().startswith(_MARKS)
    ]
    comment = (
        next(syntax.split(iter([above[-1].lstrip("#%/ ")]), strict=False), []) if above else []
    )
    columns = _read_regular(syntax, first_line) if len(text) > LARGE_BYTES else None
    if columns is None:
        columns = _read_any(syntax, first_line)

    def locate(row: int) -> str:
        return f"line {next(islice(syntax.records(first_line), row, None))[0]}"

    return Table(name, columns, locate, None, syntax.separator, [cell.strip() for cell in comment])


def _syntax_of(name: str, text: bytes, separator: str | None) -> _Syntax:
    filled = (line.strip("\n ") for line in _lines(text) if line.strip())
    sample = list(islice((line for line in filled if not _SURE_COMMENT.match(line)), SAMPLE_LINES))
    unmarked = [line for line in sample if not line.startswith(_MARKS)]
    separator = separator or _separator(unmarked[len(unmarked) // 4 :] or sample)
    first_cells = [line.split(separator)[0].strip('"') for line in unmarked[1:] or unmarked]
    hashtags = not first_cells or not all(map(is_number, first_cells))
    quoting = not (separator == "\t" and b'"' in text and _BARE_QUOTES.search(text))
    return _Syntax(name, text, separator, quoting, hashtags)


def _separator(lines: list[str]) -> str:
    """Spaces occur inside names, so they separate only where nothing else does."""
    if any(map(_NUMBERS_IN_SPACES.fullmatch, lines)) and not any("\t\t" in line for line in lines):
        return " "
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines]
    marks = [mark for mark in "\t;,|" if sum(mark in line for line in bare) > len(lines) / 2]
    if not marks or all(map(_SPACED_EDGE.fullmatch, lines)):
        return " "
    if len(marks) == 1:
        return marks[0]
    import clevercsv

    dialect = clevercsv.Detector().detect("\n".join(line[:2000] for line in bare), marks)
    return str(dialect and dialect.delimiter) if dialect and dialect.delimiter else marks[0]


def _first_row(head: list[Record], separator: str) -> int:
    """How many rows of titles and export details stand above the table."""
    rows = [[cell.strip() for cell in cells] for _, cells in head]
    filled = [sum(map(bool, row)) for row in rows]
    width, n_usual = Counter(filled[::-1]).most_common(1)[0]
    best, best_score = None, 0
    for at, row in enumerate(rows[: min(20, len(rows) - 1)]):
        score = header_score(row) if filled[at] >= max(width - 1, min(width, 2)) else 0
        after_gap = at > 0 and head[at][0] > head[at - 1][0] + 1
        after_titles = best is None and (score > 1 or all(n < filled[at] for n in filled[:at]))
        if score > best_score and (after_gap or after_titles) and _stands_out(row, rows[at + 1 :]):
            best, best_score = at, score
    if best is not None:
        return best
    if width < 2 or (separator == " " and n_usual < 0.75 * len(rows[3:])):
        return 0  # ragged by nature, as an adjacency list is
    for at, row in enumerate(rows[:-1]):
        is_prose = separator == " " and filled[at] != width and not any(map(is_number, row[:2]))
        is_title = filled[at] == 1 or row[0].endswith(":") or (is_prose and filled[at] != width - 1)
        if not is_title or named_ends(row) or (row[0].endswith(":") and is_number(row[0][:-1])):
            return at
    return 0


def _stands_out(row: list[str], later: list[list[str]]) -> bool:
    """No cell recurs in its column, as the words of a data row would."""
    pairs = (pair for other in later if other != row for pair in zip(row, other, strict=False))
    return not any(cell == below and header_score([cell]) for cell, below in pairs)


def _read_any(syntax: _Syntax, first_line: int) -> list[pa.ChunkedArray]:
    rows = (cells for _, cells in syntax.records(first_line))
    batches = []
    while batch := list(islice(rows, 20_000)):
        batches.append([pa.array(column, pa.string()) for column in zip_longest(*batch)])
    return [
        pa.chunked_array(
            [
                each[at] if at < len(each) else pa.nulls(len(each[0]), pa.string())
                for each in batches
            ]
        )
        for at in range(max(map(len, batches)))
    ]


def _read_regular(syntax: _Syntax, first_line: int) -> list[pa.ChunkedArray] | None:
    """What `_read_any` gives, many times faster; None unless every line is a plain, full row."""
    text, separator = syntax.text, syntax.separator
    ends = islice(re.finditer(rb"\r\n|\r|\n", text), first_line - 1)
    start = max((end.end() for end in ends), default=0)

    def has(part: str) -> bool:
        return text.find(part[-1:].encode(), start) >= 0 and text.find(part.encode(), start) >= 0

    if has(' "') and (separator != " " and has(f'{separator} "')):
        return None
    if separator == " " and (has("\t") or has(" #")):
        return None
    width = len(next(syntax.records(first_line))[1])
    names = [str(at) for at in range(width + (separator == " " and _ends_in_space(text, start)))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)[start:]),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**22, 2**12 * width)),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=syntax.quoting and '"'),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns: list[pa.ChunkedArray] = table.columns[:width]
    if has('"') and table.num_rows != text.count(b"\n", start) + (not text.endswith(b"\n")):
        return None  # a quote may have swallowed lines
    if len(names) > width and pc.max(pc.binary_length(table.columns[-1])).as_py():
        return None
    if any(has(mark[0]) and pc.any(pc.starts_with(columns[0], mark)).as_py() for mark in _MARKS):
        return None
    must_be_filled = columns if separator == " " else [columns[0][1:]]
    has_gaps = any(pc.min(pc.binary_length(each)).as_py() == 0 for each in must_be_filled)
    return None if has_gaps else columns


def _ends_in_space(text: bytes, start: int) -> bool:
    return bool(re.compile(rb"[^\r\n]* [\r\n]").match(text, start))
