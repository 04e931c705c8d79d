"""A result folder's model, with what format 1 left out of it taken from the other files."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nodesure.errors import InputError
from nodesure.pipeline.model import Model
from nodesure.pipeline.recognition import Fingerprints
from nodesure.record import Record
from nodesure.storage.model_file import load_model
from nodesure.storage.result_folder import MODEL_FILE, read_record


def read_model(path: str | Path, record: Record | None = None) -> Model:
    """`record` is the folder's, if it has been read already."""
    model = load_model(Path(path).expanduser() / MODEL_FILE, Model)
    if model.fingerprints:
        return model
    with suppress(InputError):  # a model on its own still applies
        record = record or read_record(path)
    # After `apply`, the other files describe another graph than the one that was fitted.
    if record is None or record.summary["command"] == "apply":
        return model
    graph, clusters = (
        record.graph,
        pd.Index(model.levels.names[0]).get_indexer(record.nodes["cluster"]),
    )
    if not np.array_equal(graph.ids, model.ids) or (clusters < 0).any():
        return model
    columns = model.columns.transform(graph) if model.columns else None
    hierarchy = replace(model.method.hierarchy, pieces=clusters.astype(np.int64))
    return replace(
        model,
        method=replace(model.method, hierarchy=hierarchy),
        given=np.ones(graph.n_nodes, bool) if record.summary["command"] == "audit" else None,
        fingerprints=Fingerprints.of(graph, columns),
    )
