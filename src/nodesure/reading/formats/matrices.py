"""Matrix Market, MATLAB and NumPy files."""

import io
import os
import re
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.files import File, open_file, parsing
from nodesure.reading.formats.graph_file import saved_graph
from nodesure.reading.limits import check_declared_nodes, check_unpacked
from nodesure.reading.objects import array_graph, own_graph
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph, matrix_graph, node_matrix
from nodesure.wording import listed, quoted

ARRAY_KINDS = ("npz", "npy", "mat")
MATRIX_MARKET = re.compile(rb"(?i)\s*%+ ?MatrixMarket\b([^\r\n]*)")
_SIZE_LINE = (
    "Give the numbers of rows, columns and entries below the first line, or delete the first line "
    "to read an edge list."
)
# In lower case, most usual first.
_ADJACENCY = ("adj", "network", "adjacency", "adj_matrix", "a", "w", "net", "graph", "g")
_EDGES = ("edge_index", "edges")
_FEATURES = ("attr", "attributes", "features", "attr_matrix", "node_features", "feat", "fea", "x")
_LABELS = ("labels", "label", "node_labels", "group", "gnd", "y", "class")


def matrix_market(name: str, text: bytes) -> Any:
    import scipy.io

    banner = MATRIX_MARKET.match(text)
    assert banner
    # Network Repository writes the banner with one %, and SciPy allows no later comments.
    body = text[banner.end() :].replace(b"\r", b"\n")
    body = re.sub(rb"\n[ \t]*%[^\n]*", b"", body).strip() + b"\n"
    if b"coordinate" in banner[1].lower() and not re.match(rb"\d+([ \t]+\d+){2}\s", body):
        raise InputError(f"{name} has no size line. {_SIZE_LINE}")
    with parsing(
        name, "Matrix Market", f"It may be cut short, or lack its size line. {_SIZE_LINE}"
    ):
        clean = b"%%MatrixMarket" + banner[1].lower().rstrip() + b"\n" + body
        n_rows, n_columns, n_entries = scipy.io.mminfo(io.BytesIO(clean))[:3]
        if n_entries > len(body):
            raise InputError(
                f"{name} declares {n_entries:,} entries but is too short to hold them. "
                "Correct its size line, or download it again."
            )
        check_declared_nodes(name, max(n_rows, n_columns), n_entries)
        return scipy.io.mmread(io.BytesIO(clean))


def read_matrix_market(name: str, text: bytes, options: ReadOptions, log: Log) -> RawGraph:
    return matrix_graph(name, matrix_market(name, text), options, log, first_id=1)


def loaded(path: str | os.PathLike[str], log: Log) -> File:
    """Any file. One of arrays gives up its bytes for those, so that both are not held."""
    file = open_file(path)
    log.paths.add(file.name)
    return replace(file, data=b"", arrays=load_arrays(file)) if file.kind in ARRAY_KINDS else file


def load_arrays(file: File) -> dict[str, Any]:
    """The file's arrays by name, with the parts of a sparse matrix put together."""
    with parsing(file.name, "MATLAB data" if file.kind == "mat" else "NumPy data"):
        if file.kind == "npy":
            return {"array": np.load(io.BytesIO(file.data), allow_pickle=False)}
        arrays = _matlab_arrays(file) if file.kind == "mat" else _numpy_arrays(file)
        for matrix in arrays.values():
            if sp.issparse(matrix) and matrix.format != "coo":
                matrix.check_format(full_check=True)
    return arrays


def _numpy_arrays(file: File) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    with np.load(io.BytesIO(file.data), allow_pickle=False) as archive:
        if "format" in archive and "shape" in archive:
            return {"array": sp.load_npz(io.BytesIO(file.data)).tocoo()}
        for key in archive:
            try:
                arrays[key] = archive[key]
            except ValueError as error:  # published files keep pickled extras beside the graph
                if "allow_pickle" not in str(error):
                    raise
    if not arrays:
        raise InputError(
            f"{file.name} holds only pickled objects, which could run code. Save plain arrays."
        )
    for key in [key for key in arrays if key.endswith(("_indptr", ".indptr"))]:
        stem = key.removesuffix("indptr")
        if f"{stem}data" in arrays:
            *parts, shape = (arrays.pop(stem + p) for p in ("data", "indices", "indptr", "shape"))
            arrays[stem[:-1]] = sp.csr_array(tuple(parts), shape=tuple(shape))
    return arrays


def _matlab_arrays(file: File) -> dict[str, Any]:
    import scipy.io

    if file.data[124:126] == b"\x00\x02":
        raise InputError(f"{file.name} is in MATLAB's version 7.3. Save it again with -v7.")
    _check_matlab_size(file)
    variables = scipy.io.loadmat(io.BytesIO(file.data))
    for value in list(variables.values()):  # SuiteSparse keeps its matrix in a struct
        if isinstance(value, np.ndarray) and value.dtype.names and value.size == 1:
            variables |= {field: value[field].item() for field in value.dtype.names}
    return {
        key: value
        for key, value in variables.items()
        if hasattr(value, "dtype")
        and value.dtype.kind in "biufc"
        and max(value.shape, default=0) > 1
    }


def _check_matlab_size(file: File) -> None:
    """A compressed variable begins with its unpacked size."""
    order = "<u4" if file.data[126:128] == b"IM" else ">u4"
    at, unpacked = 128, 0
    while at + 8 <= len(file.data):
        kind, size = map(int, np.frombuffer(file.data, order, 2, at))
        if kind == 15:
            tag = zlib.decompressobj().decompress(file.data[at + 8 : at + 4096], 8)
            unpacked += int(np.frombuffer(tag, order)[1])
        at += 8 + size
    check_unpacked(file.name, unpacked, len(file.data))


def _named(arrays: Mapping[str, Any], names: tuple[str, ...]) -> str | None:
    keys = {key.lower(): key for key in arrays}
    return next((keys[name] for name in names if name in keys), None)


def feature_array(name: str, arrays: Mapping[str, Any]) -> Any:
    key = next(iter(arrays)) if len(arrays) == 1 else _named(arrays, _FEATURES)
    if key is None:
        raise InputError(
            f"{name} holds {listed(list(arrays))}. Name its feature matrix 'features'."
        )
    return arrays[key]


def stored_labels(arrays: Mapping[str, Any]) -> Any:
    key = _named(arrays, _LABELS)
    return None if key is None else arrays[key]


def arrays_graph(name: str, arrays: Mapping[str, Any], options: ReadOptions, log: Log) -> RawGraph:
    if "nodesure" in arrays:
        with parsing(name, "a saved graph"):
            return own_graph(name, saved_graph(arrays), options, log)
    key = _named(arrays, _ADJACENCY + _EDGES)
    squares = [k for k, each in arrays.items() if each.ndim == 2 and len(set(each.shape)) == 1]
    if key is None and 1 in (len(arrays), len(squares)):
        key = next(iter(squares or arrays))
    if key is None:
        raise InputError(
            f"{name} holds {listed(list(arrays)) or 'no matrix'}, and none is clearly the graph. "
            "Name the adjacency matrix 'adj' or 'network'."
        )
    features = _named({k: each for k, each in arrays.items() if k != key}, _FEATURES)
    n_nodes = arrays[features].shape[0] if features and arrays[features].ndim else None
    graph = array_graph(name, arrays[key], options, log, key.lower() in _EDGES, n_nodes)
    if stored_labels(arrays) is not None:
        log.note("The labels stored with the graph are not used.")
    if features is None:
        return graph
    if is_transposed := arrays[features].shape[0] != len(graph.ids):
        log.note(f"{quoted(features)} has a column per node, so it is transposed.")
    matrix = arrays[features].T if is_transposed else arrays[features]
    return replace(graph, own=(node_matrix(name, matrix, graph.ids),))
