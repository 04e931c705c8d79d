"""A table with a row per edge."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.reading.ids import number_nodes, without_blank_ids
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph, two_sided
from nodesure.reading.tables.cells import NUMBERS
from nodesure.reading.tables.edge_columns import with_edge_columns
from nodesure.reading.tables.ends import end_columns
from nodesure.reading.tables.table import SAMPLE_ROWS, Table
from nodesure.reading.tables.vocabulary import named_like, named_pairs, side_name

_GAPS = ("-", "NA", "N/A", "NaN", "nan", "NULL", "null", "None")
_CYTOSCAPE_EDGE = r"^(?P<source>.+?) \([^()]+\) (?P<target>.+)$"


def edge_table_graph(table: Table, options: ReadOptions, log: Log) -> RawGraph:
    table = _with_cytoscape_ends(_without_size_line(table, log))
    ends = end_columns(table, options, log)
    if table.header is None:
        table.require_even_rows(" Add --layout adjlist if each line is a node and its neighbours.")
    if len(table.columns) > 2 + (not table.from_text):
        log.note(f"Edges run from {table.title(ends[0])} to {table.title(ends[1])}.")
    if options.skip_blank_ids:
        table = without_blank_ids(table, ends, log)
    if options.bipartite:
        (left, (sources,)), (right, (targets,)) = (number_nodes(table, [at], log) for at in ends)
        types = [side_name(table.names[at]) for at in ends]
        if named_like("?", types) or types[0] == types[1]:
            types = ["source", "target"]
        raw = two_sided(RawGraph(table.name, left, sources, targets), right, log, types)
    else:
        ids, (sources, targets) = number_nodes(table, ends, log)
        names = tuple(table.heads[at] for at in ends)
        names = () if named_pairs(names) or named_like("?", names) else names
        raw = RawGraph(table.name, ids, sources, targets, end_names=names)
        # Such as userId and movieId, where 1 is both a user and a film.
        overlap = np.isin(sources[:SAMPLE_ROWS], targets[:SAMPLE_ROWS]).any()
        if names and overlap and table.kind(ends[0]) in NUMBERS:
            log.note("If the two columns number different kinds of node, add --bipartite.")
    for gap in raw.ids.filter(pc.is_in(raw.ids, value_set=pa.array(_GAPS))).to_pylist():
        log.note(f"{gap!r} is read as a node's id, not as a missing value.")
    return with_edge_columns(raw, table, ends, options, log)


def _without_size_line(table: Table, log: Log) -> Table:
    """Without a first line of `nodes edges` or `rows columns entries`."""
    n_edges, body = table.n_rows - 1, table.slice_rows(1)
    sizes = [] if table.header or n_edges < 10 else [cell for cell in table.row(0) if cell]
    if len(sizes) not in (2, 3) or sizes[-1] != str(n_edges) or not sizes[0].isdecimal():
        return table
    largest = max(body.numbers(at).values.max() for at in (0, 1))
    if not 0 <= int(sizes[0]) - largest <= 1 < n_edges - largest:
        return table
    log.note(f"The first line of {table.name} gives its size, and is not read as an edge.")
    return body.take_columns([at for at, c in enumerate(body.columns) if c.null_count < len(c)])


def _with_cytoscape_ends(table: Table) -> Table:
    """Cytoscape's edge table has no end columns, only names such as `A (interacts with) B`."""
    header = table.heads
    name = next((name for name in ("shared name", "name") if name in header), None)
    if name is None or "interaction" not in header or named_pairs(header):
        return table
    ends = pc.extract_regex(table.columns[header.index(name)], _CYTOSCAPE_EDGE)
    columns = [*table.columns, *ends.flatten()]
    return replace(table, columns=columns, header=[*header, "source", "target"])
