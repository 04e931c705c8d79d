"""The small formats with a line per edge or node: DIMACS, SIF and METIS."""

import numpy as np

from nodesure.reading.formats.attributed import Edge, attributed_graph
from nodesure.reading.ids import row_numbers
from nodesure.reading.limits import check_declared_nodes
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph


def read_dimacs(name: str, text: bytes, n_nodes: int, options: ReadOptions, log: Log) -> RawGraph:
    """`e 1 2` or `a 1 2 5` for each edge."""
    rows = (line.decode().split() for line in text.splitlines())
    listed = [cells[1:] for cells in rows if cells[:1] in (["e"], ["a"]) and cells[2:]]
    check_declared_nodes(name, n_nodes, len(listed))
    edges: list[Edge] = [(c[0], c[1], {"weight": c[2]} if c[2:] else {}) for c in listed]
    nodes: dict[str, dict[str, str]] = {str(node): {} for node in range(1, n_nodes + 1)}
    return attributed_graph(name, nodes, edges, options, log)


def read_sif(name: str, text: bytes, options: ReadOptions, log: Log) -> RawGraph:
    """Cytoscape's `node relation neighbour...`, where tabs allow spaces in names."""
    separator = "\t" if b"\t" in text else None
    lines = [line.decode().strip() for line in text.splitlines()]
    rows = [[cell.strip() for cell in line.split(separator)] for line in lines if line]
    nodes: dict[str, dict[str, str]] = {node: {} for row in rows for node in (row[0], *row[2:])}
    edges: list[Edge] = [
        (row[0], target, {"interaction": row[1]}) for row in rows for target in row[2:]
    ]
    return attributed_graph(name, nodes, edges, options, log)


def read_metis(name: str, text: bytes, options: ReadOptions) -> RawGraph | None:
    """`nodes edges [format]`, then each node's neighbours. None unless the sizes bear that out."""
    lines = [line for line in text.splitlines() if not line.startswith(b"%")]
    try:
        n_nodes, n_edges, code, n_constraints = [*map(int, lines[0].split()), 0, 0][:4]
        skipped = code // 100 + code // 10 % 10 * (n_constraints or 1)
        rows = [np.array(line.split()[skipped:], dtype=np.int64) for line in lines[1 : n_nodes + 1]]
        cells, step = np.concatenate(rows), 1 + code % 10
    except (ValueError, IndexError, OverflowError):
        return None
    targets = cells[::step] - 1
    if len(cells) != 2 * n_edges * step or ((targets < 0) | (targets >= n_nodes)).any():
        return None
    check_declared_nodes(name, n_nodes, n_edges)
    sources = np.repeat(np.arange(len(rows)), [len(row) // step for row in rows])
    weights = cells[1::2].astype(float) if step == 2 and not options.unweighted else None
    ids = row_numbers(n_nodes, 1)
    return RawGraph(name, ids, sources, targets, weights, is_matrix=True, numbered=True)
