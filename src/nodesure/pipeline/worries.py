"""What should worry the reader of a result, in plain words."""

import numpy as np
import pandas as pd

from nodesure.graph import Graph
from nodesure.io.wording import counted, listed
from nodesure.maths.rows import as_array
from nodesure.pipeline.block_model import BlockModel
from nodesure.pipeline.job import Findings, Outcome
from nodesure.trust.status import UNSTABLE

LEAST_DRIFT = 0.1


def drift_warnings(graph: Graph, findings: Findings, blocks: BlockModel) -> list[str]:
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


def result_warnings(outcome: Outcome, wanted: int | None, clusters: pd.DataFrame) -> list[str]:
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
