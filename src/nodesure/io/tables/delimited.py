"""Delimited text as a table of text cells, without its comments, titles and empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.io.options import Log, ReadOptions
from nodesure.io.tables.bulk import Body
from nodesure.io.tables.cells import SPREADSHEET_ERRORS, holds_numbers, is_number
from nodesure.io.tables.header import settle_header
from nodesure.io.tables.table import Table
from nodesure.io.tables.titles import Record, count_titles
from nodesure.io.wording import counted, quoted

SAMPLE_LINES = 120
LARGE_BYTES = 100_000
_MARKS = ("#", "%", "//", "```")
_SURE_COMMENT = re.compile(r"\s*([#%]([ \t#%!=*-]|$)|//|```|sep=.$|\x1a$|[|+: ]*[-=]{3}[-=|+: ]*$)")
_NUMBERS_IN_SPACES = re.compile(r"[-+.\deE \t]*\d \d[-+.\deE \t]*|\d+: [\d, ]+")
_SPACED_EDGE = re.compile(r"[^\s,;]+ +[^\s,;]+ +(\d+(,\d+)?|\{.*\}|[a-zA-Z]+)")
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"((?:[^"]|"")*+)(?:"|\Z)')
_BARE_QUOTES = re.compile(rb'\t"[^"\t\r\n]*"[^"\t\r\n]')


@dataclass(frozen=True)
class _Syntax:
    name: str
    text: bytes
    separator: str
    quoting: bool
    hashtag_width: int  # a line such as `#news,#sport` is data if it has this many cells
    doubtful: list[int] = field(default_factory=list)  # lines skipped for a mark with no space

    def is_comment(self, line: str, number: int) -> bool:
        if _SURE_COMMENT.match(line):
            return True
        is_marked = line.startswith(_MARKS) and not line.startswith(SPREADSHEET_ERRORS)
        if not is_marked or self.width_of(line) == self.hashtag_width:
            return False
        self.doubtful.append(number)
        return True

    def body(self, first_line: int) -> Body:
        ends = islice(re.finditer(rb"\r\n|\r|\n", self.text), first_line - 1)
        start = max((end.end() for end in ends), default=0)
        return Body(self.text, start, self.separator, self.quoting, _MARKS)

    def line_of(self, first_line: int, row: int) -> int:
        return next(islice(self.records(first_line), row, None))[0]

    def width_of(self, line: str) -> int:
        return len(next(self.split(iter([line]), strict=False), ()))

    def records(self, first_line: int = 1) -> Iterator[Record]:
        """The rows that hold anything, from this line on."""
        start = 0  # the line on which the row being read began

        def data_lines() -> Iterator[str]:
            nonlocal start
            for number, line in islice(enumerate(_lines(self.text), 1), first_line - 1, None):
                if start or not self.is_comment(line, number):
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
        elif self.quoting:  # spaces that align the columns, after a closing quote
            padded = re.compile(rf'((?:^|[{self.separator}]) *"[^"]*") +(?=[{self.separator}]|$)')
            lines = (padded.sub(r"\1", line) if '" ' in line else line for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=True,
            quoting=csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE,
            strict=strict,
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
    start = count_titles(head, syntax.separator)
    if start:
        log.note(
            f"Skipped {counted(start, 'title line')} at the top of {name}: "
            f"{quoted(' '.join(head[0][1]).strip())}."
        )
    first_line = head[start][0]
    columns = (
        syntax.body(first_line).text_columns(len(head[start][1]))
        if len(text) > LARGE_BYTES
        else None
    )
    if columns is None:
        columns = _read_any(syntax, first_line)
        _report_marks(syntax, first_line, columns[0], log)

    names = _commented_names(syntax, first_line)
    return Table(
        name,
        columns,
        lambda row: f"line {syntax.line_of(first_line, row)}",
        None,
        syntax.separator,
        names,
    )


def split_numeric_edges(name: str, text: bytes, options: ReadOptions, log: Log) -> Table | None:
    """A large edge list with integer ids, parsed straight to numbers. None for any other text.

    Its first rows are read in the usual way, to settle the header and each column's type.
    """
    if len(text) <= 10 * LARGE_BYTES or options.source or options.target or options.layout:
        return None
    syntax, trial = _syntax_of(name, text, None), Log()
    first_line = next(syntax.records(), (1, []))[0]
    end = text.find(b"\n", syntax.body(first_line).start + LARGE_BYTES // 2)
    if end < 0 or b'"' in text[end // 2 : end]:
        return None
    rows = split_text(name, text[:end], trial, syntax.separator)
    if not 2 <= len(rows.columns) <= 4 or any(column.null_count for column in rows.columns):
        return None
    if not holds_numbers(rows.columns[0][1:]):
        return None
    sample = settle_header(
        rows, trial, forced=options.header, named=[options.weight], of_edges=True
    )
    if len(sample.columns) != len(rows.columns) or not sample.n_rows:
        return None
    first_line = int(sample.locate(0).removeprefix("line "))
    columns = syntax.body(first_line).number_columns(sample)
    if columns is None:
        return None
    log.notes += trial.notes
    return replace(
        sample, columns=columns, locate=lambda row: f"line {syntax.line_of(first_line, row)}"
    )


def _commented_names(syntax: _Syntax, first_line: int) -> list[str]:
    above = [line.strip() for line in islice(_lines(syntax.text), first_line - 1)]
    comments = [line.lstrip("#%/ ") for line in above if line.startswith(_MARKS)]
    last = [comment for comment in comments if any(map(str.isalpha, comment))][-1:]
    return [cell.strip() for cell in next(syntax.split(iter(last), strict=False), [])]


def _report_marks(
    syntax: _Syntax, first_line: int, first_column: pa.ChunkedArray, log: Log
) -> None:
    """A line that begins with # and no space may be a comment or a hashtag: say which was taken."""
    if skipped := {line for line in syntax.doubtful if line > first_line}:
        log.note(
            f"Skipped {counted(len(skipped), 'comment')} among the rows of {syntax.name} "
            f"(the first: line {min(skipped)})."
        )
    if n_marked := pc.sum(pc.match_substring_regex(first_column[1:], "^[#%]")).as_py():
        log.note(
            f"Read {counted(n_marked, 'line')} of {syntax.name} as data despite a leading # or %; "
            "a comment has a space after its mark."
        )


def _syntax_of(name: str, text: bytes, separator: str | None) -> _Syntax:
    filled = (line.strip("\n ") for line in _lines(text) if line.strip())
    sample = list(islice((line for line in filled if not _SURE_COMMENT.match(line)), SAMPLE_LINES))
    unmarked = [line for line in sample if not line.startswith(_MARKS)]
    # Quoted cells may hold anything, line breaks too. The last may be cut off by the sample's end.
    rows = _QUOTED_CELL.sub(_masked, "\n".join(unmarked or sample)).splitlines()
    rows = rows[len(rows) // 3 :] or [""]  # well below any titles
    separator = separator or _separator(rows)
    quoting = not (separator == "\t" and b'"' in text and _BARE_QUOTES.search(text))
    syntax = _Syntax(name, text, separator, quoting, hashtag_width=0)
    if all(is_number(line.split(separator)[0]) for line in rows[1:] or rows):
        return syntax
    return replace(syntax, hashtag_width=Counter(map(syntax.width_of, rows)).most_common(1)[0][0])


def _masked(cell: re.Match[str]) -> str:
    return "0" if cell[1].isdecimal() else "x"


def _separator(lines: list[str]) -> str:
    """Spaces occur inside names, so they separate only where nothing else does."""
    if any(map(_NUMBERS_IN_SPACES.fullmatch, lines)) and not any("\t\t" in line for line in lines):
        return " "
    marks = [mark for mark in "\t;,|" if sum(mark in line for line in lines) > len(lines) / 2]
    if not marks or all(map(_SPACED_EDGE.fullmatch, lines)):
        return " "
    # Names such as `Lee, Ann` hold a comma and a space, and seldom a tab.
    marks = [
        mark for mark in marks if any(re.search(f"[{mark}][^ ]", line) for line in lines)
    ] or marks
    if len(marks) == 1 or all("\t" in line for line in lines):
        return marks[0]
    import clevercsv

    dialect = clevercsv.Detector().detect(
        "\n".join(line[:2000].replace("\0", "") for line in lines), marks
    )
    return dialect.delimiter if dialect and dialect.delimiter else marks[0]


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
