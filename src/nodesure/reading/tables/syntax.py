"""How a text file parts its cells, and which of its lines are comments."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from nodesure.errors import InputError
from nodesure.reading.tables.cells import SPREADSHEET_ERRORS, is_number
from nodesure.reading.tables.titles import Record

SAMPLE_LINES = 120
COMMENT_MARKS = ("#", "%", "//", "```")
_SURE_COMMENT = re.compile(r"\s*([#%]([ \t#%!=*-]|$)|//|```|sep=.$|\x1a$|[|+: ]*[-=]{3}[-=|+: ]*$)")
_NUMBERS_IN_SPACES = re.compile(r"[-+.\deE \t]*\d \d[-+.\deE \t]*|\d+: [\d, ]+")
_SPACED_EDGE = re.compile(r"[^\s,;]+ +[^\s,;]+ +(\d+(,\d+)?|\{.*\}|[a-zA-Z]+)")
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"((?:[^"]|"")*+)(?:"|\Z)')
_BARE_QUOTES = re.compile(rb'\t"[^"\t\r\n]+"[^"\t\r\n]')


@dataclass(frozen=True)
class Syntax:
    name: str
    text: bytes
    separator: str
    quoting: bool
    hashtag_width: int  # a line such as `#news,#sport` is data if it has this many cells
    doubtful: list[str] = field(default_factory=list)  # lines skipped for a mark with no space

    def is_comment(self, line: str) -> bool:
        if _SURE_COMMENT.match(line):
            return True
        is_marked = line.startswith(COMMENT_MARKS) and not line.startswith(SPREADSHEET_ERRORS)
        if not is_marked or self.width_of(line) == self.hashtag_width:
            return False
        self.doubtful.append(line.strip())
        return True

    def width_of(self, line: str) -> int:
        return len(next(self.split(iter([line]), strict=False), ()))

    def records(self, first_line: int = 1) -> Iterator[Record]:
        """The rows that hold anything, from this line on."""
        start = 0  # the line on which the row being read began

        def data_lines() -> Iterator[str]:
            nonlocal start
            for number, line in islice(enumerate(lines_of(self.text), 1), first_line - 1, None):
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


def lines_of(text: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")


def syntax_of(name: str, text: bytes, separator: str | None) -> Syntax:
    filled = (line.strip("\n ") for line in lines_of(text) if line.strip())
    sample = list(islice((line for line in filled if not _SURE_COMMENT.match(line)), SAMPLE_LINES))
    unmarked = [line for line in sample if not line.startswith(COMMENT_MARKS)]
    # Quoted cells may hold anything, line breaks too. The last may be cut off by the sample's end.
    rows = _QUOTED_CELL.sub(_masked, "\n".join(unmarked or sample)).splitlines()
    rows = rows[len(rows) // 3 :] or [""]  # well below any titles
    separator = separator or _separator(rows)
    quoting = not (separator == "\t" and b'"' in text and _BARE_QUOTES.search(text))
    syntax = Syntax(name, text, separator, quoting, hashtag_width=0)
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
