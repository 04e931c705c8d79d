"""Titles and export details that stand above a table."""

from collections import Counter

from nodesure.reading.tables.cells import is_number
from nodesure.reading.tables.vocabulary import count_names, named_pairs, names_both_ends

MOST_TITLES = 50

Record = tuple[int, list[str]]  # a line number and its cells


def count_titles(head: list[Record], separator: str) -> int:
    """How many of a file's first rows come before its header, or before its data."""
    rows = [[cell.strip() for cell in cells[:200]] for _, cells in head]
    filled = [sum(map(bool, row)) for row in rows]
    width, n_usual = Counter(filled[::-1]).most_common(1)[0]
    best, best_score = None, 0
    for at, row in enumerate(rows[: min(MOST_TITLES, len(rows) - 1)]):
        after_gap = 0 < at <= 10 and head[at][0] > head[at - 1][0] + 1
        after_titles = best is None and (
            names_both_ends(row) or all(count != filled[at] for count in filled[:at])
        )
        if (after_gap or after_titles) and filled[at] >= max(width - 1, min(width, 2)):
            score = count_names(row, rows[:at] + rows[at + 1 :])
            if score > best_score and not (at and _is_data(row, rows[:at])):
                best, best_score = at, score
    if best is not None:
        return best
    if width < 2 or n_usual < 0.75 * len(rows[3:]):
        return 0  # ragged by nature, as an adjacency list is
    for at, row in enumerate(rows[:-1]):
        is_prose = separator == " " and filled[at] not in (width, width - 1)
        is_title = filled[at] == 1 or (is_prose and not any(map(is_number, row[:2])))
        is_detail = row[0].endswith(":") and not rows[-1][0].endswith(":")
        if not (is_title or is_detail) or named_pairs(row):
            return at
    return 0


def _is_data(row: list[str], above: list[list[str]]) -> bool:
    """A row with numbers where the row above has them too, or a header that repeats."""
    pairs = zip(row, above[-1], strict=False)
    return row in above or any(is_number(cell) and is_number(upper) for cell, upper in pairs)
