"""Where an unfinished fit keeps its stages, so that only the same fit takes them up again."""

import hashlib
import shutil
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Texts
from nodesure.config import Settings
from nodesure.graph import Graph
from nodesure.lazy_rows import FileRows

PREFIX = "nodesure-fit-"


def folder_for(parent: Path, graph: Graph, settings: Settings, given: Texts | None) -> Path:
    relations = graph.relations or {}
    words = (version("nodesure"), settings, graph.columns, [*relations], "\n".join(graph.ids))
    digest = hashlib.sha256(repr(words).encode(errors="replace"))
    edges = (graph.adjacency, graph.against, graph.arcs, graph.activity, *relations.values())
    features = graph.features
    if isinstance(features, FileRows):
        features = np.array(features.checksums)
    for part in (*edges, features, graph.rowless):
        digest.update(b"|")
        arrays = (
            (part.data, part.indices, part.indptr) if isinstance(part, sp.csr_array) else (part,)
        )
        for array in arrays if part is not None else ():
            digest.update(np.ascontiguousarray(array).data)
    texts = (given, graph.types, graph.batches)
    for table in (graph.table, *(None if each is None else pd.Series(each) for each in texts)):
        digest.update(b"|")
        if table is not None and table.size:
            digest.update(pd.util.hash_pandas_object(table).to_numpy().tobytes())
    return parent / f"{PREFIX}{digest.hexdigest()[:16]}"


def clear(folder: Path) -> None:
    """Remove one fit's checkpoints, and the parent too unless it holds anything else."""
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.parent.rmdir()
