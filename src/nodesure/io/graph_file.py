"""A whole Graph in an .npz, without pickle. Its matrices use the gnn-benchmark layout."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.graph import Graph
from nodesure.io.text_arrays import pack_text, unpack_text

FORMAT_VERSION = 1


def save_graph(graph: Graph, path: str | Path) -> None:
    arrays: dict[str, Any] = {"nodesure": np.array(FORMAT_VERSION), **pack_text("ids", graph.ids)}
    for key, matrix in {"adj": graph.adjacency, "attr": graph.features}.items():
        if isinstance(matrix, sp.csr_array):
            parts = ("data", "indices", "indptr", "shape")
            arrays |= {f"{key}_{part}": np.asarray(getattr(matrix, part)) for part in parts}
        elif matrix is not None:
            arrays[key] = matrix
    for key, text in {"feature_names": graph.feature_names, "classes": graph.labels}.items():
        if text is not None:
            arrays |= pack_text(key, text)
    if graph.rowless is not None:
        arrays["rowless"] = graph.rowless
    if graph.table is not None:
        arrays |= pack_text("columns", graph.table.columns)
        for at, (_, column) in enumerate(graph.table.items()):
            key, values = f"column_{at}", column.to_numpy()
            arrays |= {key: values} if values.dtype.kind == "M" else pack_text(key, values)
    with Path(path).open("wb") as file:
        np.savez(file, **arrays)


def saved_graph(arrays: Mapping[str, Any]) -> Graph:
    """The inverse of `save_graph`, given the file's arrays with its sparse matrices assembled."""
    if arrays["nodesure"] > FORMAT_VERSION:
        raise InputError("This graph.npz was written by a newer nodesure. Upgrade nodesure.")

    def column(key: str) -> Any:
        return unpack_text(key, arrays) if f"{key}.utf8" in arrays else arrays.get(key)

    names, titles = column("feature_names"), column("columns")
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
        rowless=arrays.get("rowless"),
        labels=column("classes"),
    )
