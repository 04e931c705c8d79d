"""A record with all that a story can tell, which needs no fit of its own."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.record import Kept
from tests.results import labelled_result, synthetic_record


@cache
def people():
    record, rows = synthetic_record(120, 3), np.arange(120)
    names = np.array(["Alfred", "Ed", "Zoë", "Zoë", "5", *[None] * 115], object)
    types = np.array(["person", "firm"], object)[rows % 2]
    batches = np.array(["a", "b", "c"], object)[rows % 3]
    arcs = sp.triu(record.graph.adjacency).tolil()
    arcs[0, 1] = -2
    graph = replace(
        record.graph,
        names=names,
        types=types,
        batches=batches,
        arcs=sp.csr_array(arcs),
        relations={"pays": record.graph.adjacency},
    )
    nodes = record.nodes.assign(
        name=names, type=types, batch=batches, label="good", label_confidence=0.9, label_set="good"
    )
    nodes["given_label"] = np.where(rows == 0, "bad", None)
    nodes.loc[0, ["label", "confidence"]] = ["bad", np.float32(0.6346)]
    nodes.loc[2, ["label", "label_confidence"]] = [None, 0.0]
    nodes.loc[3, ["label", "label_confidence", "label_set"]] = [None, np.nan, ""]
    nodes.loc[4, "label_set"] = ""
    suspect = {"id": "0", "given": "bad", "likelier": "good", "probability": 0.93}
    labels = labelled_result().summary["labels"] | {"classes": ["bad", "good"], "warnings": []}
    summary = record.summary | {"labels": labels | {"suspect": [suspect], "n_suspect": 1}}
    links = {"source": ["0"], "target": ["2"], "probability": 0.4, "reason": "shared neighbours"}
    return replace(
        record, graph=graph, nodes=nodes, summary=summary, kept=Kept(pd.DataFrame(links))
    )
