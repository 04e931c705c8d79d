"""A whole Graph in an .npz, without pickle. Its matrices use the gnn-benchmark layout."""

import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.graph import Genes, Graph, Knn
from nodesure.lazy_rows import write_npy
from nodesure.reading.formats.text_arrays import pack_text, unpack_text
from nodesure.reading.linking import as_points

FORMAT_VERSION = 1
_POINTS = "points/"
_TAGS = {"classes": "labels", "types": "types", "names": "names", "batches": "batches"}


def save_graph(graph: Graph, path: str | Path) -> None:
    arrays = {"nodesure": np.array(FORMAT_VERSION), **_arrays(graph)}
    if graph.knn:
        points = graph.knn.points
        arrays |= {"knn": np.array(graph.knn.k), **pack_text("knn_columns", points.columns)}
        # The points are usually the graph's own columns, which are not stored twice.
        stored = _arrays(points)
        if not _are_same(stored, _arrays(as_points(graph, points.columns))):
            arrays |= {_POINTS + key: values for key, values in stored.items()}
    if genes := graph.genes:
        arrays |= pack_text("gene_ids", genes.ids)
        if genes.values is not None:
            arrays |= pack_text("gene_names", [genes.names[column] for column in genes.telling])
            arrays |= _matrix_arrays("genes", genes.values[:, genes.telling])
    # As `np.savez` would, but that needs every array in memory.
    with zipfile.ZipFile(path, "w") as archive:
        for key, array in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                write_npy(member, array)


def _are_same(left: Mapping[str, np.ndarray], right: Mapping[str, np.ndarray]) -> bool:
    return left.keys() == right.keys() and all(
        np.array_equal(left[key], right[key], equal_nan=True) for key in left
    )


def _matrix_arrays(key: str, matrix: Any) -> dict[str, Any]:
    if isinstance(matrix, sp.csr_array):
        parts = ("data", "indices", "indptr", "shape")
        return {f"{key}_{part}": np.asarray(getattr(matrix, part)) for part in parts}
    return {} if matrix is None else {key: matrix}


def _arrays(graph: Graph) -> dict[str, Any]:
    arrays: dict[str, Any] = pack_text("ids", graph.ids)
    matrices = {"adj": graph.adjacency, "attr": graph.features, "rowless": graph.rowless}
    matrices |= {"against": graph.against, "arcs": graph.arcs, "activity": graph.activity}
    relations = graph.relations or {}
    matrices |= {f"relation_{at}": matrix for at, matrix in enumerate(relations.values())}
    for key, matrix in matrices.items():
        arrays |= _matrix_arrays(key, matrix)
    texts = {"feature_names": graph.feature_names, "relations": list(relations) or None}
    for key, text in (texts | {key: getattr(graph, tag) for key, tag in _TAGS.items()}).items():
        if text is not None:
            arrays |= pack_text(key, text)
    if graph.table is not None:
        arrays |= pack_text("columns", graph.table.columns)
        for at, (_, column) in enumerate(graph.table.items()):
            key, values = f"column_{at}", column.to_numpy()
            arrays |= {key: values} if values.dtype.kind == "M" else pack_text(key, values)
    return arrays


def saved_graph(arrays: Mapping[str, Any]) -> Graph:
    """The inverse of `save_graph`, given the file's arrays with its sparse matrices assembled."""
    if arrays["nodesure"] > FORMAT_VERSION:
        raise InputError("This graph.npz was written by a newer nodesure. Upgrade nodesure.")
    graph = _graph(arrays)
    if "knn" not in arrays:
        return graph
    stored = {key.removeprefix(_POINTS): arrays[key] for key in arrays if key.startswith(_POINTS)}
    points = _graph(stored) if stored else as_points(graph, unpack_text("knn_columns", arrays))
    return replace(graph, knn=Knn(int(arrays["knn"]), points))


def _graph(arrays: Mapping[str, Any]) -> Graph:
    def column(key: str) -> Any:
        return unpack_text(key, arrays) if f"{key}.utf8" in arrays else arrays.get(key)

    names, titles, kinds = map(column, ("feature_names", "columns", "relations"))
    cells, genes = column("gene_ids"), tuple(column("gene_names") if "genes" in arrays else ())
    table = None
    if titles is not None:
        values = (column(f"column_{at}") for at in range(len(titles)))
        series = (pd.Series(each, dtype=each.dtype) for each in values)
        table = pd.DataFrame(dict(zip(titles, series, strict=True)))
    return Graph(
        ids=column("ids"),
        adjacency=arrays["adj"],
        features=arrays.get("attr"),
        feature_names=None if names is None else tuple(names),
        table=table,
        genes=None
        if cells is None
        else Genes(cells, column("genes"), genes, np.arange(len(genes))),
        relations=None
        if kinds is None
        else {k: arrays[f"relation_{at}"] for at, k in enumerate(kinds)},
        **{key: column(key) for key in ("rowless", "against", "arcs", "activity")},
        **{tag: column(key) for key, tag in _TAGS.items()},
    )
