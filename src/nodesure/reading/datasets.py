"""Public data sets by name: from NODESURE_DATA if it is set, else downloaded once."""

import collections
import os
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Integers
from nodesure.errors import InputError, NodesureError
from nodesure.graph import Graph, Reading
from nodesure.preprocessing.columns.values import dense
from nodesure.preprocessing.neighbours import neighbour_graph
from nodesure.reading.assemble import assemble
from nodesure.reading.files import open_file
from nodesure.reading.formats.matrices import arrays_graph, load_arrays, loaded, stored_labels
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.published import CHECKSUMS, MATLAB_FILES, MATLAB_URL, PLANETOID, PLANETOID_URL
from nodesure.wording import listed, quoted

NAMES = ("digits", *PLANETOID, *MATLAB_FILES)


def load_dataset(name: str) -> tuple[Graph, Integers]:
    """The graph, and each node's class counted from 0 (-1 where unknown)."""
    if not is_dataset(name):
        raise InputError(f"There is no data set {quoted(name)}. Choose from {listed(NAMES)}.")
    return _labelled(name, dataset_arrays(name))


def load_labelled(source: str | Path) -> tuple[Graph, Integers]:
    """As `load_dataset`, for a name or for a .mat or .npz file that holds labels."""
    if isinstance(source, str) and not Path(source).is_file() and not Path(source).suffix:
        return load_dataset(source)
    arrays = loaded(source, Log()).arrays or {}
    if stored_labels(arrays) is None:
        raise InputError(f"{source} holds no labels. Give a .mat or .npz with 'labels' or 'group'.")
    return _labelled(str(source), arrays)


def is_dataset(name: str) -> bool:
    return name.lower() in NAMES or _local(name) is not None


def dataset_arrays(name: str) -> dict[str, Any]:
    name = name.lower()
    if name == "digits":
        return _digits()
    if path := _local(name):
        return load_arrays(open_file(path))
    if name in MATLAB_FILES:
        return load_arrays(open_file(_fetch(MATLAB_URL, "files", MATLAB_FILES[name])))
    return _planetoid(name)


def _labelled(name: str, arrays: dict[str, Any]) -> tuple[Graph, Integers]:
    log, options = Log(), ReadOptions(undirected=True)
    raw = arrays_graph(name, arrays, options, log)
    graph = assemble(raw, raw.own, [], options, log)
    graph = Graph(graph.ids, graph.adjacency, graph.features, reading=Reading(name, log.counts))
    stored = stored_labels(arrays)
    if stored is None:
        return graph, np.full(graph.n_nodes, -1)
    stored = dense(sp.csr_array(stored) if sp.issparse(stored) else stored)
    if stored.ndim == 2 and min(stored.shape) > 1:  # a column per group: keep sole memberships
        members = stored != 0
        stored = np.where(members.sum(axis=1) == 1, members.argmax(axis=1), -1)
    if stored.size != graph.n_nodes or stored.dtype.kind not in "biuf":
        raise InputError(f"{name}: the labels are not one number for each of its nodes.")
    stored, labels = stored.ravel(), np.full(graph.n_nodes, -1)
    labels[stored >= 0] = np.unique(stored[stored >= 0], return_inverse=True)[1]
    return graph, labels


def _local(name: str) -> Path | None:
    folder = os.environ.get("NODESURE_DATA")
    if not folder or not re.fullmatch(r"[\w-]{1,100}", name):
        return None
    path = Path(folder, "graphs", f"{name.lower()}.npz")
    return path if path.is_file() else None


def _digits() -> dict[str, Any]:
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    return {"adj": neighbour_graph(pixels, 10), "attr": pixels, "labels": labels}


def _fetch(url: str, folder: str, file: str) -> Path:
    local = Path(os.environ.get("NODESURE_DATA", ""), folder, file)
    if os.environ.get("NODESURE_DATA") and local.is_file():
        return local
    import pooch

    cache = os.environ.get("NODESURE_CACHE") or pooch.os_cache("nodesure")
    try:
        return Path(pooch.retrieve(url + file, f"sha256:{CHECKSUMS[file]}", file, cache))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if "SHA256" in str(error) else type(error).__name__
        raise NodesureError(
            f"Could not download {url}{file} ({cause}). Try again, or put the file in {cache}."
        ) from error


class _ArrayUnpickler(pickle.Unpickler):
    """Builds arrays, CSR matrices and dictionaries of lists, and nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            ("numpy", "_reconstruct"): np.empty(0).__reduce__()[0],
            ("numpy", "ndarray"): np.ndarray,
            ("numpy", "dtype"): np.dtype,
            ("scipy", "csr_matrix"): sp.csr_matrix,
            ("collections", "defaultdict"): collections.defaultdict,
            ("__builtin__", "list"): list,
            ("builtins", "list"): list,
        }
        key = (module.partition(".")[0], name)
        if key not in allowed:
            raise InputError(f"A data set's file asks for {module}.{name}, which is not allowed.")
        return allowed[key]


def _planetoid(name: str) -> dict[str, Any]:
    """Training rows come first; test rows go where an index file says, and may leave gaps."""

    def path(part: str) -> Path:
        return _fetch(PLANETOID_URL, "planetoid", f"ind.{name}.{part}")

    def load(part: str) -> Any:
        with path(part).open("rb") as file:
            return _ArrayUnpickler(file, encoding="latin1").load()

    known, neighbours = load("allx"), load("graph")
    rows = np.concatenate([np.arange(known.shape[0]), np.loadtxt(path("test.index"), dtype=int)])
    n_nodes = max(len(neighbours), rows.max() + 1)
    placing = sp.csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), (n_nodes, len(rows)))
    ends = np.array([(node, other) for node, others in neighbours.items() for other in others])
    return {
        "edges": np.unique(ends, axis=0),  # the files repeat some; the papers count them once
        "attr": placing @ sp.vstack([known, load("tx")]),
        "labels": placing @ np.vstack([load("ally"), load("ty")]),
    }
