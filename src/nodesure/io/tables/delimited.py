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
import pyarrow.csv

from nodesure.errors import InputError
from nodesure.io.options import Log
from nodesure.io.tables.cells import is_number
from nodesure.io.tables.table import Table
from nodesure.io.tables.titles import Record, count_titles
from nodesure.io.wording import counted, quoted

SAMPLE_LINES = 120
LARGE_BYTES = 100_000
_MARKS = ("#", "%", "//", "```")
_SURE_COMMENT = re.compile(r"\s*([#%]([ \t#%!=*-]|$)|//|```|sep=.$|\x1a$)")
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
        if not line.startswith(_MARKS) or self.width_of(line) == self.hashtag_width:
            return False
        self.doubtful.append(number)
        return True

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
    columns = _read_regular(syntax, first_line) if len(text) > LARGE_BYTES else None
    if columns is None:
        columns = _read_any(syntax, first_line)
        _report_marks(syntax, first_line, columns[0], log)

    def locate(row: int) -> str:
        return f"line {next(islice(syntax.records(first_line), row, None))[0]}"

    return Table(
        name, columns, locate, None, syntax.separator, _commented_names(syntax, first_line)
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
    if len(marks) == 1:
        return marks[0]
    import clevercsv

    dialect = clevercsv.Detector().detect("\n".join(line[:2000] for line in lines), marks)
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


def _read_regular(syntax: _Syntax, first_line: int) -> list[pa.ChunkedArray] | None:
    """What `_read_any` gives, many times faster; None unless every line is a plain, full row."""
    text, separator = syntax.text, syntax.separator
    ends = islice(re.finditer(rb"\r\n|\r|\n", text), first_line - 1)
    start = max((end.end() for end in ends), default=0)

    def has(part: str) -> bool:
        # Looking for one byte is much faster, and usually settles it.
        return all(text.find(each.encode(), start) >= 0 for each in (part.strip(" ,;\t")[:1], part))

    if separator != " " and (has(f'{separator} "') or has(f'" {separator}')):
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
