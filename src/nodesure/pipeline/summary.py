"""The account of a run that becomes summary.json."""

import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from nodesure.config import Settings
from nodesure.graph import Graph
from nodesure.io.wording import counted, listed
from nodesure.maths.rows import as_array
from nodesure.pipeline.block_model import BlockModel
from nodesure.pipeline.clustering import merge_similarity
from nodesure.pipeline.job import Findings, Outcome
from nodesure.pipeline.methods import Method
from nodesure.pipeline.run import Run
from nodesure.record import REVIEW, SURE, UNKNOWN
from nodesure.trust.status import UNSTABLE

LEAST_DRIFT = 0.1
LAST_MERGES = 40
MOST_LISTED_COLUMNS = 200


def summarise(
    outcome: Outcome,
    n_features: int,
    settings: Settings,
    method: Method,
    run: Run,
    nodes: pd.DataFrame,
    clusters: pd.DataFrame,
) -> dict[str, Any]:
    graph, _, described, findings = outcome
    published, blocks = settings.published(), method.clustering.blocks
    summary = {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "features": n_features,
        "weighted": graph.weighted,
        "clusters": len(clusters),
        "status": {name: int((nodes["status"] == name).sum()) for name in (SURE, REVIEW, UNKNOWN)},
        "structure_found": findings.has_structure,
        "warnings": _warnings(outcome, settings.clusters, clusters)
        + _drift(graph, findings, blocks),
        "settings": asdict(settings)
        | {
            "published": published and asdict(published),
            "device": str(run.device),
            "ranks": run.ranks.size,
        }
        | {"min_cluster_size": settings.smallest_cluster(graph.n_nodes)},
        "reading": asdict(graph.reading)
        | {"columns": dict(list(described.items())[:MOST_LISTED_COLUMNS])},
        "evidence": findings.evidence
        | {
            "number_of_clusters": _how_counted(settings, method, findings),
            "edge_dispersion": round(blocks.dispersion, 4),
            "excess_triangles": round(blocks.excess_triangles, 4),
            "block_model_misfit": round(blocks.misfit, 3),
        },
        "seconds": {stage.lower(): round(seconds, 3) for stage, seconds in run.seconds.items()},
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in ("nodesure", "torch", "numpy", "scipy", "pandas")},
    }
    # As it will be read back: lists for tuples, and no NumPy scalars.
    plain: dict[str, Any] = json.loads(json.dumps(summary, default=lambda scalar: scalar.item()))
    return plain


def _how_counted(settings: Settings, method: Method, findings: Findings) -> dict[str, Any]:
    if settings.clusters:
        return {"chosen_by": "given"}
    if not findings.has_structure:
        return {"chosen_by": "no structure"}
    if not method.clustering.merges:
        return {"chosen_by": "eigenvalue gap"}
    steps = method.clustering.merges[-LAST_MERGES:]
    return {
        "chosen_by": "merging",
        "least_similarity_to_merge": round(merge_similarity(settings), 3),
        "last_merges": [
            {"clusters": left, "similarity": round(cosine, 3)} for left, cosine in steps
        ],
    }


def _drift(graph: Graph, findings: Findings, blocks: BlockModel) -> list[str]:
    """A model that meets another graph under the same ids would otherwise answer in silence."""
    clusters, adjacency = as_array(findings.assignment.clusters), graph.adjacency
    inside = np.repeat(clusters, np.diff(adjacency.indptr)) == clusters[adjacency.indices]
    found = adjacency.data.sum(where=inside, dtype=float) / max(
        adjacency.data.sum(dtype=float), 1e-30
    )
    by_chance, fitted = (float((blocks.edge_shares**2 * each).sum()) for each in (1, blocks.within))
    if fitted - found < max((fitted - by_chance) / 3, LEAST_DRIFT):
        return []
    return [
        f"Only {found:.0%} of the edges stay within a cluster, against {fitted:.0%} when the model "
        "was fitted. If the graph has changed that much, fit again."
    ]


def _warnings(outcome: Outcome, wanted: int | None, clusters: pd.DataFrame) -> list[str]:
    _, columns, _, findings = outcome
    warnings = list(columns.notices) if columns else []
    if not findings.has_structure and wanted:
        warnings.append("Found no structure: the edges look random, so no node is marked sure.")
    elif not findings.has_structure:
        hint = " Give --clusters to group the nodes by their features." if columns else ""
        warnings.append(
            f"Found no structure: the edges look random, so there is one cluster.{hint}"
        )
    if wanted and (found := int((clusters["size"] > 0).sum())) < wanted:
        warnings.append(
            f"Found {counted(found, 'cluster')}, not {wanted:,}: the others would be "
            "empty or below the least size."
        )
    if n_blank := int(findings.blank.sum()):
        warnings.append(
            f"Too few edges and no features to place {counted(n_blank, 'node')}: the status of "
            "each is unknown, and its cluster is a guess."
        )
    shaky = clusters["cluster"][(clusters["stability"] < UNSTABLE) & (clusters["size"] > 0)]
    if len(shaky):
        warnings.append(
            f"Stability is below {UNSTABLE} for {counted(len(shaky), 'cluster')}, which the data "
            "could as well split or join otherwise: "
            f"{listed([str(name) for name in shaky])}."
        )
    return warnings
