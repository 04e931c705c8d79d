"""Node ids: always text, numbered once, and sorted in one way."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.errors import InputError
from nodesure.reading.options import Log
from nodesure.reading.tables.cells import SPREADSHEET_ERRORS, as_text, without_zero_fraction
from nodesure.reading.tables.table import Table
from nodesure.wording import counted, quoted

NO_ID = ("", r"\N", *SPREADSHEET_ERRORS)  # \N is a database dump's NULL


def row_numbers(count: int, first: int = 0) -> pa.Array:
    return pa.array(np.arange(first, first + count)).cast(pa.string())


def distinct_ids(name: str, nodes: Iterable[object]) -> pa.Array:
    ids = pd.Index([str(node) for node in nodes], dtype=object)
    if ids.has_duplicates:
        raise InputError(
            f"{name}: two nodes have the id {quoted(ids[ids.duplicated()][0])}. "
            "Ids are compared as text; give each node its own."
        )
    return pa.array(ids.to_numpy(), pa.string())


def prefixed(ids: pa.Array, prefix: str) -> pa.Array:
    return pc.binary_join_element_wise(prefix, ids, "")


def has_id(table: Table, column: int) -> np.ndarray:
    return ~np.asarray(pc.is_in(table.text(column), value_set=pa.array(NO_ID)))


def without_blank_ids(table: Table, columns: Sequence[int], log: Log) -> Table:
    kept = np.flatnonzero(np.all([has_id(table, column) for column in columns], axis=0))
    if len(kept) == table.n_rows:
        return table
    log.note(f"Left out {counted(table.n_rows - len(kept), 'row')} of {table.name} with no id.")
    return table.take_rows(kept)


def number_nodes(
    table: Table, columns: Sequence[int], log: Log
) -> tuple[pa.Array, list[np.ndarray]]:
    """The distinct ids in these columns, and each cell as a row of them. Blanks are refused."""
    integers = [_plain_integers(table.columns[column]) for column in columns]
    if table.n_rows and all(each is not None for each in integers):
        return _number_integers([each for each in integers if each is not None])
    spellings, codes = [], []
    for column in columns:
        encoded = pc.dictionary_encode(table.columns[column], "encode").combine_chunks()
        codes.append(encoded.indices.to_numpy())
        spellings.append(_filled_ids(table, column, encoded.dictionary, codes[-1]))
    if table.from_text:
        spellings = _as_whole_numbers(spellings, log)
    merged = pc.dictionary_encode(pa.concat_arrays(spellings))
    rows = np.split(merged.indices.to_numpy(), np.cumsum([len(each) for each in spellings]))
    return merged.dictionary, [rows[at][code] for at, code in enumerate(codes)]


def _plain_integers(column: pa.ChunkedArray | pa.Array) -> np.ndarray | None:
    """The ids as numbers, if spelling the numbers gives the ids back: so never for `007`."""
    is_text = pa.types.is_string(column.type)
    if column.null_count or not (is_text or pa.types.is_integer(column.type)):
        return None
    if not is_text:
        return np.asarray(column) if column.type != pa.uint64() else None
    try:
        column[:100].cast(pa.int64())  # a cast that fails on every cell is slow
        is_short = (pc.max(pc.binary_length(column)).as_py() or 0) < 10
        numbers = np.asarray(column.cast(pa.int32() if is_short else pa.int64()))
    except pa.ArrowInvalid:
        return None
    # Arrow also accepts 007, 0x7 and -0. They sort before "1", as only 0 and negatives should.
    suspects = pc.unique(column.filter(pc.less(column, "1")))
    return numbers if suspects.equals(suspects.cast(pa.int64()).cast(pa.string())) else None


def _number_integers(columns: list[np.ndarray]) -> tuple[pa.Array, list[np.ndarray]]:
    low, high = min(int(each.min()) for each in columns), max(int(each.max()) for each in columns)
    if low < 0 or high > 16 * len(columns[0]) + 2**16:
        codes, numbers = pd.factorize(np.concatenate(columns))
        return pa.array(numbers).cast(pa.string()), np.split(codes, len(columns))
    present = np.zeros(high + 1, dtype=bool)
    for each in columns:
        present[each] = True
    numbers = np.flatnonzero(present)
    rows, is_full = np.cumsum(present, dtype=np.int32) - 1, len(numbers) > high
    columns = [each.astype(np.int32, copy=False) if is_full else rows[each] for each in columns]
    return pa.array(numbers).cast(pa.string()), columns


def _filled_ids(table: Table, column: int, cells: pa.Array, codes: np.ndarray) -> pa.Array:
    ids = as_text(cells, typed=table.from_text)
    blank = pc.is_in(ids.fill_null(""), value_set=pa.array(NO_ID))
    if pc.any(blank).as_py():
        row = int(np.argmax(blank.to_numpy(zero_copy_only=False)[codes]))
        raise InputError(
            f"{table.place(row)}: {table.title(column)} has no node id. "
            "Fill it in, or leave out such rows with --skip-blank-ids."
        )
    return ids


def _as_whole_numbers(columns: list[pa.Array], log: Log) -> list[pa.Array]:
    """7 for 7.0 in the columns that have only such ids, if that leaves plain integers alone."""
    whole = [without_zero_fraction(column) for column in columns]
    changed = [pair for pair in zip(columns, whole, strict=True) if pair[0] is not pair[1]]
    if not changed or any(_plain_integers(column) is None for column in whole):
        return columns
    before, after = (quoted(column[0]) for column in changed[0])
    log.note(f"A column's ids are all whole numbers written as decimals, so {before} is {after}.")
    return whole


def canonical_order(ids: pa.Array) -> np.ndarray:
    """The order that puts plain integers first, by value, and then other text by code point."""
    numbers = _plain_integers(ids)
    if numbers is not None:
        return np.argsort(numbers, kind="stable")
    is_number = pc.match_substring_regex(ids, r"^(0|-?[1-9][0-9]*)$").to_numpy(False)
    numeric, other = np.flatnonzero(is_number), np.flatnonzero(~is_number)
    digits = ids.take(numeric).to_pylist()
    values = np.array([int(text[:4000]) for text in digits], dtype=object)
    by_text = pc.sort_indices(ids.take(other)).to_numpy()
    return np.concatenate([numeric[np.argsort(values, kind="stable")], other[by_text]])


def find_rows(wanted: pa.Array, ids: pa.Array) -> np.ndarray:
    """The row in `ids` of each of `wanted` (which are distinct), or -1.

    Ids left over on both sides still meet if they differ only in Unicode form.
    """
    rows = np.array(pc.index_in(wanted, value_set=ids).fill_null(-1), dtype=np.intp)
    lost, is_free = np.flatnonzero(rows < 0), np.ones(len(ids), dtype=bool)
    is_free[rows[rows >= 0]] = False
    free = np.flatnonzero(is_free)
    forms = (pc.utf8_normalize(each, "NFKD") for each in (wanted.take(lost), ids.take(free)))
    found = pc.index_in(*forms).fill_null(-1).to_numpy()
    places, firsts = np.unique(found, return_index=True)
    rows[lost[firsts[places >= 0]]] = free[places[places >= 0]]
    return rows


def extended(ids: pa.Array, more: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """`ids` followed by those of `more` that it lacks, and the row there of each of `more`."""
    rows = find_rows(more, ids)
    extra = np.flatnonzero(rows < 0)
    rows[extra] = len(ids) + np.arange(len(extra))
    return pa.concat_arrays([ids, more.take(extra)]), rows


def note_lookalikes(values: pa.Array, what: str, log: Log) -> None:
    """Values that differ only in case, spacing or how a number is spelled are often a typo."""
    if _plain_integers(values) is not None:
        return
    plain = pc.utf8_trim(pc.utf8_lower(pc.utf8_normalize(values, "NFKD")), " .")
    if pc.any(pc.ends_with(plain, ".0")).as_py():
        plain = pc.replace_substring_regex(plain, r"\.0$", "")
    codes = pc.dictionary_encode(plain).indices.to_numpy()
    shared = np.flatnonzero(np.bincount(codes) > 1)
    if len(shared):
        example = " and ".join(map(ascii, values.filter(codes == shared[0]).to_pylist()[:2]))
        log.note(f"Kept apart {counted(len(shared), 'set')} of {what} that look alike: {example}.")
