"""The shown nodes as compact data for the page's scripts."""

import base64
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Floats, Integers, largest_entries
from nodesure.record import Record
from nodesure.report.layout import lay_out
from nodesure.report.links import edges_to_clusters
from nodesure.report.palette import ABSENT, CONFIDENCE_RAMP, STATUS_COLOURS, distinct_colours

NEIGHBOURS = 8
NEIGHBOUR_CLUSTERS = 4
EMBEDDING_BYTES = 4_000_000
AXES_SAMPLE = 4_000
NUMBERS = ("confidence", "cmds", "novelty", "label_confidence")
TEXTS = ("status", "reason", "label", "label_set", "given_label")


def node_payload(
    record: Record, rows: Integers, places: Integers, links: sp.csr_array
) -> dict[str, Any]:
    """`ids` and `cluster` go on after the shown nodes, for their neighbours outside the sample."""
    nodes, edges = record.nodes.iloc[rows], record.graph.adjacency[rows]
    layout, count = lay_out(record, rows, places, links), len(record.clusters)
    neighbours = largest_entries(edges, NEIGHBOURS)
    named = np.concatenate([rows, np.setdiff1d(neighbours.indices, rows)])
    position = np.empty(len(places), np.intp)
    position[named] = np.arange(len(named))
    chances = largest_entries(record.memberships[rows], count)
    heard = largest_entries(edges_to_clusters(edges, places, count), NEIGHBOUR_CLUSTERS)
    classes = record.summary.get("labels", {}).get("classes", [])
    return {
        "total": len(record.nodes),
        "ids": record.graph.ids[named].tolist(),
        "cluster": places[named].tolist(),
        "x": _rounded(layout.nodes.real),
        "y": _rounded(layout.nodes.imag),
        "degree": np.diff(edges.indptr).tolist(),
        "new": nodes["new"].astype(int).tolist() if "new" in nodes else None,
        "level": record.summary["level"],
        "levels": _levels(record, rows),
        "sureLevel": nodes["sure_level"].tolist() if "sure_level" in nodes else None,
        "numbers": {name: _rounded(nodes[name]) for name in NUMBERS if name in nodes},
        "texts": {name: _coded(nodes[name]) for name in TEXTS if name in nodes},
        "chances": _ragged(chances, chances.indices, _rounded(chances.data)),
        "heard": _ragged(heard, heard.indices, heard.data.tolist()),
        "neighbours": _ragged(neighbours, position[neighbours.indices], []),
        "embeddings": _bytes(record.embeddings[rows] * (places[rows, None] >= 0)),
        "clusters": {
            "names": record.clusters["cluster"].astype(str).tolist(),
            "x": _rounded(layout.centres.real),
            "y": _rounded(layout.centres.imag),
            "radius": _rounded(layout.radii),
        },
        "classes": classes,
        "colours": {
            "distinct": distinct_colours(max(count, len(classes))),
            "status": STATUS_COLOURS,
            "ramp": CONFIDENCE_RAMP,
            "absent": ABSENT,
        },
    }


def _levels(record: Record, rows: Integers) -> list[dict[str, Any]]:
    table = record.levels.iloc[rows]
    return [
        _coded(table[f"cluster_{number}"]) | {"confidence": _rounded(table[f"confidence_{number}"])}
        for number in range(1, len(record.summary["levels"]) + 1)
    ]


def _rounded(values: npt.ArrayLike) -> list[float]:
    rounded: list[float] = np.asarray(values, dtype=float).round(3).tolist()
    return rounded


def _coded(column: pd.Series) -> dict[str, Any]:
    codes, names = pd.factorize(column)
    return {"codes": codes.tolist(), "names": names.astype(str).tolist()}


def _ragged(matrix: sp.csr_array, keys: npt.NDArray[Any], values: list[Any]) -> dict[str, Any]:
    return {"starts": matrix.indptr.tolist(), "keys": keys.tolist(), "values": values}


def _bytes(embeddings: Floats) -> str:
    """Directions as signed bytes: the browser finds similar nodes only for the one chosen."""
    width = EMBEDDING_BYTES // len(embeddings)
    if embeddings.shape[1] > width:
        sample = embeddings[:: max(1, len(embeddings) // AXES_SAMPLE)]
        embeddings = embeddings @ np.linalg.eigh(sample.T @ sample)[1][:, -width:]
    scales = 127 / np.abs(embeddings).max(axis=1, keepdims=True).clip(min=1e-12)
    return base64.b64encode((embeddings * scales).round().astype(np.int8).tobytes()).decode()
