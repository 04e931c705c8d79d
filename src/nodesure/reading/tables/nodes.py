"""A table with a row per node: the type of each column."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.arrays import Texts
from nodesure.errors import InputError
from nodesure.preprocessing.columns.values import stored_by_values
from nodesure.reading.class_names import spelled_alike
from nodesure.reading.ids import note_lookalikes
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import NodeRows
from nodesure.reading.tables import cells, roles
from nodesure.reading.tables.header import settle_header
from nodesure.reading.tables.keys import keyed_rows
from nodesure.reading.tables.table import Table
from nodesure.reading.tables.vocabulary import CODE, is_named
from nodesure.wording import counted, quoted

LEAST_NUMERIC_SHARE = 0.8
_LARGEST = float(np.finfo(np.float32).max)


def read_node_table(
    table: Table, node_ids: pa.Array | None, options: ReadOptions, log: Log, has_peers: bool = False
) -> NodeRows:
    """`node_ids` are the graph's, or None if the table is all there is.

    Among several tables, --id speaks only for those that have such a column.
    """
    named = (options.id, *options.tag_columns.values(), *options.features, *options.ignore)
    forced = options.header if node_ids is None else None
    table = settle_header(table, log, forced=forced, named=named, node_ids=node_ids)
    wanted = options.id
    if has_peers:
        wanted = next((table.names[at] for at in table.choose([wanted], log)), None)
    table, ids, column = keyed_rows(table, node_ids, wanted, log, options.skip_blank_ids)
    if table.header is None and column and table.rises(0):  # the first column numbers the rows
        options = replace(options, ignore=(*options.ignore, table.names[0]))
    rows = node_columns(table, ids, options, log, skip=column)
    return rows if column is None else replace(rows, key=table.names[column])


def node_columns(
    table: Table, ids: pa.Array, options: ReadOptions, log: Log, skip: int | None = None
) -> NodeRows:
    """The chosen columns, typed, for rows that already line up with `ids`."""
    names = table.names
    tagged = {
        key: at for key, each in options.tag_columns.items() for at in table.choose([each], log)
    }
    # A name may be a title, whose words are features.
    unused = {skip, *(at for key, at in tagged.items() if key != "names")}
    unused |= set(table.choose(options.ignore, log))
    free = {at for at in range(len(names)) if at not in unused and not table.is_counter(at)}
    chosen = set(table.choose(options.features, log))
    tags = {key: _tag(table, key, at, log) for key, at in tagged.items()}
    for at in [] if options.name else roles.NAME.candidates(table, free):
        found = _tag(table, "names", at, log)
        if "names" not in tags and (found != np.asarray(ids))[pd.notna(found)].any():
            log.note(f"Names in {table.name} come from {table.title(at)} (see --name).")
            tags["names"] = found
    for at in [] if options.node_type else roles.NODE_TYPE.candidates(table, free - chosen)[:1]:
        tags["proposed_types"] = _tag(table, "types", at, log)
        log.type_columns.add(names[at])
    if options.features not in ((), ("all",)) or (options.no_features and not options.knn):
        free &= chosen
    width = sum(_vector_width(table.columns[at]) or 1 for at in free)
    matrix, numeric, others = np.empty((width, len(ids)), np.float32), list[str](), {}
    for name, values in (each for at in sorted(free) for each in _typed(table, at, log)):
        if values.dtype.kind == "f":
            matrix[len(numeric)] = np.where(np.abs(values) < _LARGEST, values, np.nan)
            numeric.append(name)
        else:
            others[name] = pd.Series(values, dtype=values.dtype)
    features = stored_by_values(matrix[: len(numeric)].T) if numeric else None
    frame = pd.DataFrame(others) if others else None
    return NodeRows(ids, features, tuple(numeric) or None, frame, tags=tags)


def _tag(table: Table, key: str, column: int, log: Log) -> Texts:
    if key == "labels":
        return read_classes(table, column, log, are_labels=True)
    text = cells.read_text(table.columns[column], table.from_text)
    return text if key == "names" else spelled_alike(text)


def _typed(table: Table, at: int, log: Log) -> Iterator[tuple[str, np.ndarray]]:
    """The column as floats, datetimes or text. A column of vectors gives several."""
    column, name = table.columns[at], table.names[at]
    if width := _vector_width(column):
        vectors = np.full((len(column), width), np.nan, np.float32)
        vectors[column.is_valid().to_numpy()] = (
            pc.list_flatten(column).to_numpy().reshape(-1, width)
        )
        yield from ((f"{name} {part}", values) for part, values in enumerate(vectors.T))
    elif (numbers := _numbers(table, at, log)) is not None:
        yield name, numbers
    elif table.kind(at) == "dates":
        dates, doubt = cells.read_dates(column)
        if doubt:
            day = dates[pc.index(pc.utf8_trim_whitespace(column), doubt).as_py()].astype("M8[D]")
            log.note(
                f"Dates in {table.title(at)} could put the day or the month first; {quoted(doubt)} "
                f"is read as {day}. Write YYYY-MM-DD to be sure."
            )
        yield name, dates
    else:
        yield name, cells.read_text(column, table.from_text)


def _vector_width(column: pa.ChunkedArray) -> int:
    """0 unless the cells are lists of numbers, all of one length."""
    inner = getattr(column.type, "value_type", pa.null())
    if not (pa.types.is_floating(inner) or pa.types.is_integer(inner)):
        return 0
    lengths = pc.unique(pc.list_value_length(column.drop_null())).to_pylist()
    return lengths[0] if len(lengths) == 1 else 0


def _numbers(table: Table, at: int, log: Log) -> np.ndarray | None:
    column = table.columns[at]
    if pa.types.is_temporal(column.type) and not pa.types.is_duration(column.type):
        return None
    sample = table.numbers(at, 200)
    if len(sample.unreadable) > max(sample.n_known, 2):
        return None
    numbers = sample if len(column) <= 200 else table.numbers(at)
    n_unreadable = len(numbers.unreadable)
    if numbers.n_known < LEAST_NUMERIC_SHARE * (numbers.n_known + n_unreadable):
        return None
    if _holds_codes(table, at, numbers):
        return None
    if n_unreadable:
        row = int(numbers.unreadable[0])
        log.note(
            f"Numeric {table.title(at)} has {counted(n_unreadable, 'other value')}, taken as blank "
            f"(the first: {quoted(column[row])} at {table.place(row)})."
        )
    if numbers.doubt:
        mark = "comma" if table.separator == ";" else "point"
        log.note(
            f"In {table.title(at)}, {quoted(numbers.doubt)} could be a decimal or have a thousands "
            f"mark; the decimal mark is taken to be a {mark}."
        )
    return numbers.values


def _holds_codes(table: Table, at: int, numbers: cells.Numbers) -> bool:
    """Postal and other codes: by their name, or by their leading zeros."""
    column = table.columns[at][:1000]
    is_text = pa.types.is_string(column.type)
    is_padded = is_text and pc.any(pc.match_substring_regex(column, r"^\s*0\d{3,}$")).as_py()
    is_proposed = is_padded or is_named(table.heads[at], CODE)
    return bool(is_proposed and (numbers.values > 1).any() and not numbers.has_fractions)


def read_classes(table: Table, column: int, log: Log, are_labels: bool) -> Texts:
    """Classes as text, None where blank. -1 means unknown, unless the classes are -1 and 1."""
    classes = cells.read_text(table.columns[column], table.from_text)
    if are_labels:
        classes = spelled_alike(classes)
    distinct = set(classes) - {None}
    note_lookalikes(pa.array(sorted(distinct), pa.string()), "classes", log)
    if "-1" in distinct and distinct != {"-1", "1"}:
        unknown = classes == "-1"
        log.note(f"Class -1 means unknown: {counted(int(unknown.sum()), 'row')} of {table.name}.")
        classes[unknown] = None
    if are_labels and (joined := [name for name in distinct if "|" in name]):
        raise InputError(
            f"{table.place(int(np.argmax(classes == min(joined))))}: the class "
            f"{quoted(min(joined))} holds '|', which joins the classes of a label set. "
            "Rename it, and give each node one class."
        )
    return classes
