"""The account of a run that becomes summary.json."""

import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from nodesure.features.columns import ColumnEncoder, describe_columns
from nodesure.graph import Graph
from nodesure.io.wording import counted, listed
from nodesure.maths.rows import as_array
from nodesure.pipeline.block_model import BlockModel
from nodesure.pipeline.clustering import merge_similarity
from nodesure.pipeline.job import Findings, Job
from nodesure.pipeline.methods import Method
from nodesure.record import REVIEW, SURE, UNKNOWN
from nodesure.trust.status import UNSTABLE

LEAST_DRIFT = 0.1
LAST_MERGES = 40
MOST_LISTED_COLUMNS = 200


def summarise(
    job: Job,
    encoder: ColumnEncoder | None,
    method: Method,
    findings: Findings,
    nodes: pd.DataFrame,
    clusters: pd.DataFrame,
) -> dict[str, Any]:
    graph, settings, run = job.graph, job.settings, job.run
    published, blocks = settings.published(), method.clustering.blocks
    columns = describe_columns(graph, encoder) if encoder else {}
    summary = {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "features": len(encoder.columns) if encoder else 0,
        "weighted": graph.weighted,
        "clusters": len(clusters),
        "status": {name: int((nodes["status"] == name).sum()) for name in (SURE, REVIEW, UNKNOWN)},
        "structure_found": findings.has_structure,
        "warnings": _warnings(job, findings, clusters) + _drift(job.graph, findings, blocks),
        "settings": asdict(settings)
        | {
            "published": published and asdict(published),
            "device": str(run.device),
            "ranks": run.ranks.size,
        }
        | {"min_cluster_size": settings.smallest_cluster(graph.n_nodes)},
        "reading": asdict(graph.reading)
        | {"columns": dict(list(columns.items())[:MOST_LISTED_COLUMNS])},
        "evidence": findings.evidence
        | {
            "number_of_clusters": _how_counted(job, method, findings),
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


def _how_counted(job: Job, method: Method, findings: Findings) -> dict[str, Any]:
    if job.settings.clusters:
        return {"chosen_by": "given"}
    if not findings.has_structure:
        return {"chosen_by": "no structure"}
    if not method.clustering.merges:
        return {"chosen_by": "eigenvalue gap"}
    steps = method.clustering.merges[-LAST_MERGES:]
    return {
        "chosen_by": "merging",
        "least_similarity_to_merge": round(merge_similarity(job.settings), 3),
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


def _warnings(job: Job, findings: Findings, clusters: pd.DataFrame) -> list[str]:
    warnings = list(job.columns.notices) if job.columns else []
    wanted = job.settings.clusters
    if not findings.has_structure and wanted:
        warnings.append("Found no structure: the edges look random, so no node is marked sure.")
    elif not findings.has_structure:
        hint = " Give --clusters to group the nodes by their features." if job.columns else ""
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
