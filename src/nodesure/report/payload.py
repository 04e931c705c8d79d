"""The shown nodes and the tree, as data for the page's scripts."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Groups, Integers, largest_entries
from nodesure.record import LIST_SEPARATOR, Record
from nodesure.report.attention import has_moved
from nodesure.report.edges import relation_counts
from nodesure.report.layout import lay_out
from nodesure.report.links import edges_to_clusters
from nodesure.report.outsiders import outsiders_of, thinned
from nodesure.report.packing import coded, directions, packed, ragged
from nodesure.report.palette import ABSENT, CONFIDENCE_RAMP, STATUS_COLOURS, distinct_colours
from nodesure.report.tree import branches_of, first_shown

CLUSTERS_HEARD = 20  # for each shown node, on average
NUMBERS = ("confidence", "novelty", "label_confidence", "sure_level", "new")
TEXTS = ("status", "reason", "label", "label_set", "batch", "earlier_cluster")
TEXTS_OF_ALL_NAMED = ("type", "given_label")
LISTS = ("distinguishing_features", "typical_nodes", "types", "batches")


def node_payload(
    record: Record,
    rows: Integers,
    most: int,
    places: Integers,
    links: sp.csr_array,
    better: Groups,
) -> dict[str, Any]:
    """Clusters are rows of `tree`. Ids, names and `cluster` go on after the shown nodes."""
    named, neighbours, degrees, missing = outsiders_of(record, rows, most)
    nodes, edges, first = record.nodes, record.graph.adjacency[rows], first_shown(record)
    shown, position = nodes.iloc[rows], np.empty(len(nodes), np.intp)
    position[named] = np.arange(len(named))
    points, count = lay_out(record, rows, places, links).nodes, len(record.clusters)
    chances = largest_entries(record.memberships[rows], count)
    heard = thinned(edges_to_clusters(edges, places, count), most * CLUSTERS_HEARD)
    relations = relation_counts(record.graph, rows)
    confidences = record.levels.iloc[rows].filter(like="confidence_")
    return {
        "ids": record.graph.ids[named].tolist(),
        "names": nodes["name"].iloc[named].fillna("").tolist() if "name" in nodes else [],
        "cluster": packed(np.where(places[named] < 0, -1, first + places[named])),
        "better": packed(np.where(better[rows] < 0, -1, first + better[rows])),
        "moved": packed(has_moved(record)[rows]),
        "x": packed(points.real),
        "y": packed(points.imag),
        "degree": packed(np.diff(edges.indptr)),
        "paths": [packed(each) for each in branches_of(record, rows)],
        "confidences": [packed(column.astype(float)) for _, column in confidences.items()],
        "numbers": {name: packed(shown[name]) for name in NUMBERS if name in nodes},
        "texts": {name: coded(shown[name]) for name in TEXTS if name in nodes}
        | {name: coded(nodes[name].iloc[named]) for name in TEXTS_OF_ALL_NAMED if name in nodes},
        "chances": ragged(chances, first + chances.indices),
        "heard": ragged(heard, first + heard.indices),
        "relations": ragged(relations, relations.indices)
        | {"names": list(record.graph.relations or ())},
        "neighbours": [
            {"title": title, "counts": packed(degrees[title])}
            | ragged(listed, position[listed.indices], with_values=False)
            for title, listed in neighbours.items()
        ],
        "links": None if missing is None else _links(missing, position, len(rows)),
        "embeddings": directions(record.embeddings[rows] * (places[rows, None] >= 0)),
    }


def run_payload(record: Record, tree: pd.DataFrame) -> dict[str, Any]:
    """`tree` is that of `branches`."""
    labels = record.summary.get("labels", {})
    kinds = [labels.get("classes", [])]
    kinds += [record.nodes[name].unique() for name in ("type", "batch") if name in record.nodes]
    columns = tree[["level", "up", "size", "stability", "sure", "colour"]].to_dict(orient="list")
    lists = {name: tree[name].fillna("").tolist() for name in LISTS if name in tree}
    return {
        "key": _key(record),
        "total": len(record.nodes),
        "level": record.summary["level"],
        "isMatched": "match" in record.summary,
        "tree": {"name": tree["cluster"].astype(str).tolist(), **columns, "lists": lists},
        "separator": LIST_SEPARATOR,
        "classes": kinds[0],
        "labelled": int(record.nodes["given_label"].count()) if labels else 0,
        "suspects": labels.get("suspect", []),
        "colours": {
            "distinct": distinct_colours(max(map(len, kinds))),
            "status": STATUS_COLOURS,
            "ramp": CONFIDENCE_RAMP,
            "absent": ABSENT,
        },
    }


def _links(missing: pd.DataFrame, position: Groups, count: int) -> dict[str, Any]:
    return {
        "starts": packed(np.searchsorted(missing["source"], np.arange(count + 1))),
        "keys": packed(position[missing["target"]]),
        "values": packed(missing["probability"]),
        "reasons": coded(missing["reason"]),
    }


def _key(record: Record) -> str:
    """For the names and decisions that a browser keeps: they hold for these nodes and clusters."""
    clusters = record.levels.filter(like="cluster_").assign(shown=record.summary["level"])
    digest = hashlib.sha256("\n".join(record.graph.ids).encode())
    digest.update(pd.util.hash_pandas_object(clusters, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]
