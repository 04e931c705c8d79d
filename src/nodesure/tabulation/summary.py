"""The account of a run that becomes summary.json."""

import json
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from nodesure.clusters.hierarchy import Hierarchy
from nodesure.config import Settings
from nodesure.graph import Graph
from nodesure.record import REVIEW, SURE, UNKNOWN
from nodesure.runtime.run import Run
from nodesure.tabulation.levels import Levels
from nodesure.tabulation.tables import Tables

LAST_MERGES = 40
MOST_LISTED_COLUMNS = 200


def of_level(tables: Tables, levels: Levels) -> dict[str, Any]:
    """The part that another grain changes."""
    status = tables.nodes["status"]
    return {
        "clusters": len(tables.clusters),
        "level": levels.shown + 1,
        "levels": [len(names) for names in levels.names],
        "status": {name: int((status == name).sum()) for name in (SURE, REVIEW, UNKNOWN)},
    }


def of_run(
    graph: Graph,
    described: dict[str, str],
    settings: Settings,
    hierarchy: Hierarchy,
    evidence: dict[str, Any],
    run: Run,
) -> dict[str, Any]:
    """`described` says how each of the graph's columns was read."""
    published, model = settings.published(), hierarchy.main.block_model
    summary = {
        "weighted": graph.weighted,
        "structure_found": hierarchy.has_structure,
        "settings": asdict(settings)
        | {
            "published": published and asdict(published),
            "device": str(run.device),
            "ranks": run.ranks.size,
            "min_cluster_size": hierarchy.least_size,
        },
        "reading": asdict(graph.reading)
        | {"columns": dict(list(described.items())[:MOST_LISTED_COLUMNS])},
        "evidence": evidence
        | {
            "number_of_clusters": _how_counted(settings, hierarchy),
            "edge_dispersion": round(model.dispersion, 4),
            "excess_triangles": round(model.excess_triangles, 4),
            "block_model_misfit": round(model.misfit(settings.recipe), 3),
        },
        "seconds": {stage.lower(): round(seconds, 3) for stage, seconds in run.seconds.items()},
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in ("nodesure", "torch", "numpy", "scipy", "pandas")},
    }
    # As it will be read back: lists for tuples, and no NumPy scalars.
    plain: dict[str, Any] = json.loads(json.dumps(summary, default=lambda scalar: scalar.item()))
    return plain


def _how_counted(settings: Settings, hierarchy: Hierarchy) -> dict[str, Any]:
    tree, chosen_by = hierarchy.tree, "draws" if hierarchy.has_structure else "no structure"
    top = tree.similarities[::-1][: tree.n_leaves - 1].tolist() if tree else []
    return {
        "chosen_by": "given" if settings.clusters else chosen_by,
        "last_merges": [
            {"clusters": left, "similarity": round(similarity, 3)}
            for left, similarity in enumerate(top[:LAST_MERGES], start=1)
        ],
    }
