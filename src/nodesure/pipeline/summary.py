"""The account of a run that becomes summary.json."""

import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import pandas as pd

from nodesure.config import Settings
from nodesure.pipeline.clustering import merge_similarity
from nodesure.pipeline.job import Findings, Outcome
from nodesure.pipeline.methods import Method
from nodesure.pipeline.run import Run
from nodesure.pipeline.worries import drift_warnings, result_warnings
from nodesure.record import REVIEW, SURE, UNKNOWN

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
        "warnings": result_warnings(outcome, settings.clusters, clusters)
        + drift_warnings(graph, findings, blocks),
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
