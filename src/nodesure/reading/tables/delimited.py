"""Delimited text as a table of text cells, without its comments, titles and empty rows.

Arrow parses it. Uneven rows and line breaks inside cells are left to the slower `csv` module.
"""

import csv
import re
from functools import reduce
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from nodesure.errors import InputError
from nodesure.reading.options import Log
from nodesure.reading.tables.syntax import COMMENT_MARKS, SAMPLE_LINES, Syntax, lines_of, syntax_of
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.titles import count_titles
from nodesure.wording import counted, quoted

Columns = list[pa.ChunkedArray]
_MARKED_LINE = re.compile(rb"\n([ \t]*[#%/`\x1a][^\n]*|[|+: ]*[-=]{3}[^\n]*)")


def split_text(name: str, text: bytes, log: Log, separator: str | None = None) -> Table:
    """Every row from the header or first data row on. Which of the two it is remains open."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**27))
    syntax = syntax_of(name, text, separator)
    head = list(islice(syntax.records(), SAMPLE_LINES))
    if not head:
        raise InputError(f"{name} is empty, or holds only comments. Check the export.")
    if start := count_titles(head, syntax.separator):
        title = quoted(" ".join(head[0][1]).strip())
        log.note(f"Skipped {counted(start, 'title line')} at the top of {name}: {title}.")
    first_line, first_row = head[start]
    syntax.doubtful.clear()
    columns = _by_arrow(syntax, first_line, len(first_row)) or _row_by_row(syntax, first_line)
    # A line that begins with # and no space may be a comment or a hashtag: say which was taken.
    if skipped := list(syntax.doubtful):
        log.note(f"Skipped comments among the rows of {name}, such as {quoted(skipped[0])}.")
    if b"#" in text and (n_marked := pc.sum(pc.starts_with(columns[0][1:], "#")).as_py()):
        log.note(
            f"Read {counted(n_marked, 'line')} of {name} as data despite a leading #; "
            "a comment has a space after its mark."
        )

    def locate(row: int) -> str:
        return f"line {next(islice(syntax.records(first_line), row, None))[0]}"

    return Table(name, columns, locate, None, syntax.separator, _last_comment(syntax, first_line))


def _last_comment(syntax: Syntax, first_line: int) -> list[str]:
    above = [line.strip() for line in islice(lines_of(syntax.text), first_line - 1)]
    comments = [line.lstrip("#%/ ") for line in above if line.startswith(COMMENT_MARKS)]
    last = [comment for comment in comments if any(map(str.isalpha, comment))][-1:]
    return [cell.strip() for cell in next(syntax.split(iter(last), strict=False), [])]


def _by_arrow(syntax: Syntax, first_line: int, width: int) -> Columns | None:
    """None unless it is sure to agree with `_row_by_row`."""
    text, separator = syntax.text, syntax.separator
    line_ends = islice(re.finditer(rb"\r\n|\r|\n", text), first_line - 1)
    start = max((end.end() for end in line_ends), default=0)

    def has(*parts: str) -> bool:
        """Looking for a single byte first is much faster."""
        tries = ((part.strip(" ,;\t")[:1] or " ", part) for part in parts)
        return any(all(text.find(each.encode(), start) >= 0 for each in two) for two in tries)

    has_quotes = syntax.quoting and has('"')
    if has_quotes and has(
        *(("  ", " \t", "\t ", "\t\t") if separator == " " else (f'{separator} "', '" '))
    ):
        return None
    body = memoryview(text)[start:]
    if has(*COMMENT_MARKS, "\x1a", "---", "==="):
        body = memoryview(_without_comments(syntax, bytes(body)))
    if separator == " ":
        body = memoryview(_single_spaced(bytes(body)))
    types = dict.fromkeys(map(str, range(width)), pa.string())
    try:
        columns: Columns = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=[*types], block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char=has_quotes and '"', newlines_in_values=has_quotes
            ),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types),
        ).columns
    except pa.ArrowInvalid:
        return None
    if has_quotes and any(
        pc.any(pc.match_substring_regex(each, "[\r\n]")).as_py() for each in columns
    ):
        return None  # a quote may have swallowed lines
    if separator != " " and has(" "):
        columns = [pc.ascii_ltrim(column, " ") for column in columns]
    if pc.min(pc.binary_length(columns[0][1:])).as_py() == 0:
        is_filled = reduce(pc.or_, (pc.not_equal(pc.utf8_trim_whitespace(c), "") for c in columns))
        columns = [column.filter(is_filled) for column in columns]
    return columns


def _without_comments(syntax: Syntax, body: bytes) -> bytes:
    return _MARKED_LINE.sub(
        lambda line: b"" if syntax.is_comment(line[1].decode()) else line[0],
        body.replace(b"\r", b"\n"),
    )


def _single_spaced(body: bytes) -> bytes:
    """One space between cells, and no comment after them."""
    body = body.replace(b"\t", b" ").replace(b"\r", b"\n").strip()
    data = np.frombuffer(re.sub(rb" # [^\n]*", b"", body) if b"#" in body else body, np.uint8)
    is_extra = (data[:-1] == ord(" ")) & (data[1:] <= ord(" "))
    data = data[np.append(~is_extra, True)] if is_extra.any() else data
    return data.tobytes().replace(b"\n ", b"\n")


def _row_by_row(syntax: Syntax, first_line: int) -> Columns:
    rows = (cells for _, cells in syntax.records(first_line))
    batches = []
    while batch := list(islice(rows, 20_000)):
        cells = (pa.array(column, pa.string()) for column in zip_longest(*batch))
        batches.append(pa.table({str(at): column for at, column in enumerate(cells)}))
    return list(pa.concat_tables(batches, promote_options="default").columns)
