"""A graph's edges made from its columns, and made again when a column must have no say."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import compact
from nodesure.errors import InputError
from nodesure.graph import Graph, Knn
from nodesure.preprocessing.encoding import ColumnEncoder
from nodesure.preprocessing.neighbours import neighbour_graph
from nodesure.reading.assemble import without_columns
from nodesure.wording import listed


def linked(graph: Graph, points: Graph, k: int, name: str) -> Graph:
    """`graph` with edges between those of its nodes that are nearest in the columns of `points`."""
    encoder, columns = ColumnEncoder.fit_transform(points)
    if encoder is None or columns is None:
        raise InputError(f"--knn needs features that vary, and {name} has none.")
    rows = np.arange(points.n_nodes) if points.rowless is None else np.flatnonzero(~points.rowless)
    if k >= len(rows):
        raise InputError(f"--knn {k} needs more than {k} nodes; {name} has {len(rows)}.")
    links = neighbour_graph(columns.matrix[rows], k).tocoo()
    nodes = rows if points.ids is graph.ids else graph.rows_of(points.ids)[rows]
    adjacency = sp.coo_array(
        (links.data, (nodes[links.row], nodes[links.col])), graph.adjacency.shape
    )
    knn = Knn(k, as_points(points, encoder.columns))
    return replace(
        graph, adjacency=compact(adjacency), knn=knn, against=None, arcs=None, relations=None
    )


def linked_without(graph: Graph, columns: Collection[str]) -> Graph:
    """The graph as it would be linked had these columns been ignored. Given edges stay."""
    if graph.knn is None or set(columns).isdisjoint(graph.knn.points.columns):
        return graph
    name = f"{graph.reading.source or 'the graph'} without {listed(list(columns))}"
    return linked(graph, without_columns(graph.knn.points, set(columns)), graph.knn.k, name)


def as_points(graph: Graph, columns: Iterable[str]) -> Graph:
    """The nodes with their types, batches and these columns, and nothing else."""
    no_edges = sp.csr_array(graph.adjacency.shape, dtype=np.float32)
    points = Graph(
        graph.ids, no_edges, graph.features, graph.feature_names, graph.table, graph.rowless
    )
    points = replace(points, batches=graph.batches, types=graph.types)
    return without_columns(points, set(graph.columns).difference(columns))
