"""Delimited text as a table of text cells, without its comments, titles and empty rows."""

import csv
from dataclasses import replace
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.tables.cells import holds_numbers
from nodesure.reading.tables.header import may_be_numbered, settle_header
from nodesure.reading.tables.syntax import COMMENT_MARKS, SAMPLE_LINES, Syntax, lines_of, syntax_of
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.titles import count_titles
from nodesure.wording import counted, quoted

LARGE_BYTES = 100_000


def split_text(name: str, text: bytes, log: Log, separator: str | None = None) -> Table:
    """Every row from the header or first data row on. Which of the two it is remains open."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**27))
    syntax = syntax_of(name, text, separator)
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
    syntax, trial = syntax_of(name, text, None), Log()
    first_line = next(syntax.records(), (1, []))[0]
    end = text.find(b"\n", syntax.body(first_line).start + LARGE_BYTES // 2)
    if end < 0 or b'"' in text[end // 2 : end]:
        return None
    rows = split_text(name, text[:end], trial, syntax.separator)
    if not 2 <= len(rows.columns) <= 4 or any(column.null_count for column in rows.columns):
        return None
    if not holds_numbers(rows.columns[0][1:]):
        return None
    if options.header is None and may_be_numbered(rows):
        return None  # only the whole file can tell
    sample = settle_header(
        rows, trial, forced=options.header, named=[options.weight], of_edges=True
    )
    if len(sample.columns) != len(rows.columns) or not sample.n_rows:
        return None
    first_line = int(sample.locate(0).removeprefix("line "))
    columns = syntax.body(first_line).number_columns(sample)
    if columns is None:
        return None
    for note in trial.notes:
        log.note(note)
    return replace(
        sample, columns=columns, locate=lambda row: f"line {syntax.line_of(first_line, row)}"
    )


def _commented_names(syntax: Syntax, first_line: int) -> list[str]:
    above = [line.strip() for line in islice(lines_of(syntax.text), first_line - 1)]
    comments = [line.lstrip("#%/ ") for line in above if line.startswith(COMMENT_MARKS)]
    last = [comment for comment in comments if any(map(str.isalpha, comment))][-1:]
    return [cell.strip() for cell in next(syntax.split(iter(last), strict=False), [])]


def _report_marks(syntax: Syntax, first_line: int, first_column: pa.ChunkedArray, log: Log) -> None:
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


def _read_any(syntax: Syntax, first_line: int) -> list[pa.ChunkedArray]:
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
