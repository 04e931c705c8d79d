"""Findings as the tables that users read: a row per node, and a row per cluster."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Integers, membership
from nodesure.features.columns import EncodedColumns
from nodesure.graph import Graph
from nodesure.maths.rows import as_array
from nodesure.pipeline.job import Findings, Outcome
from nodesure.record import SURE
from nodesure.trust.status import Signs, verdicts

TYPICAL_NODES = 5
NAMED_FEATURES = 8
FEATURE_SAMPLE = 100_000
LIST_SEPARATOR = "; "


def node_table(graph: Graph, findings: Findings, names: np.ndarray) -> pd.DataFrame:
    """`names` holds what users call each component: a number, or text."""
    clusters, confidence, candidates, probabilities, agreement, closeness, conflicted = map(
        as_array, findings.assignment
    )
    rivals = np.where(candidates == clusters[:, None], 0, probabilities)
    runner_up = pd.Series(names[candidates[np.arange(len(rivals)), rivals.argmax(axis=1)]])
    runner_up = runner_up.astype(object if names.dtype == object else "Int64").where(
        rivals.any(axis=1), None
    )
    blank = as_array(findings.blank)
    if len(names) == 1 and not findings.has_structure:
        confidence = np.zeros_like(confidence)
    n_edges = np.diff(graph.adjacency.indptr)
    signs = Signs(confidence, agreement, closeness, n_edges, blank, conflicted)
    status, reason = verdicts(
        signs, names[clusters], runner_up.to_numpy(dtype=object), findings.has_structure
    )
    columns = {
        "id": graph.ids,
        "cluster": names[clusters],
        "confidence": confidence,
        "runner_up": runner_up,
        "cmds": None if findings.cmds is None else as_array(findings.cmds),
        "novelty": np.where(blank, 1, 1 - closeness.clip(0, 1)),
        "status": status,
        "reason": reason,
    }
    return pd.DataFrame({name: values for name, values in columns.items() if values is not None})


def membership_matrix(findings: Findings, places: Integers) -> sp.csr_array:
    """`places` holds each component's row in the table of clusters."""
    candidates, probabilities = (
        as_array(each)
        for each in (findings.assignment.candidates, findings.assignment.probabilities)
    )
    starts = np.arange(0, candidates.size + 1, candidates.shape[1])
    parts = (probabilities.flatten(), places[candidates].ravel(), starts)
    matrix = sp.csr_array(parts, shape=(len(candidates), len(places)))
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def cluster_table(nodes: pd.DataFrame, outcome: Outcome, names: np.ndarray) -> pd.DataFrame:
    """A row per component, in the components' order."""
    graph, columns, _, findings = outcome
    clusters, count = as_array(findings.assignment.clusters), len(names)
    sizes = np.bincount(clusters, minlength=count)

    def mean_of(values: np.ndarray) -> np.ndarray:
        means: np.ndarray = np.bincount(clusters, values, minlength=count) / sizes.clip(min=1)
        return means.round(4)

    typicality = as_array(findings.assignment.closeness) * nodes["confidence"].to_numpy()
    order = np.lexsort((-typicality, clusters))
    members = np.split(order, sizes.cumsum()[:-1])
    table = pd.DataFrame(
        {
            "cluster": names,
            "size": sizes,
            "stability": mean_of(as_array(findings.assignment.agreement)),
            "confidence": mean_of(nodes["confidence"].to_numpy()),
            "sure": mean_of((nodes["status"] == SURE).to_numpy()),
            "typical_nodes": [
                LIST_SEPARATOR.join(nodes["id"].iloc[rows[:TYPICAL_NODES]]) for rows in members
            ],
        }
    )
    if columns:
        others = graph.table
        dates = set() if others is None else set(others.select_dtypes("datetime"))
        table["distinguishing_features"] = _distinguishing(columns, dates, clusters, count)
    return table


def _distinguishing(
    columns: EncodedColumns, dates: set[str], clusters: Integers, count: int
) -> list[str]:
    """The columns whose mean in a cluster is farthest from their mean over all nodes."""
    rows = np.flatnonzero(~columns.missing)
    if len(rows) > FEATURE_SAMPLE:
        rows = np.sort(np.random.default_rng(0).choice(rows, FEATURE_SAMPLE, replace=False))
    matrix, groups = columns.matrix[rows], clusters[rows]
    sizes = np.bincount(groups, minlength=count)
    sums = sp.csr_array(membership(groups, count).T @ matrix)
    overall, is_signed = matrix.mean(axis=0), (matrix < 0).sum(axis=0) > 0
    descriptions = []
    for cluster in range(count):
        gaps = sums[[cluster]].toarray()[0] / max(sizes[cluster], 1) - overall
        strengths = np.where(is_signed, np.abs(gaps), gaps) * (sizes[cluster] > 0)
        best = np.argsort(-strengths, kind="stable")[:NAMED_FEATURES]
        best = best[strengths[best] > max(strengths[best[0]] / 4, 1e-6)]
        words = [columns.names[column] for column in best]
        for at in np.flatnonzero(is_signed[best]):
            low, high = ("early", "late") if words[at] in dates else ("low", "high")
            words[at] = f"{high if gaps[best[at]] > 0 else low} {words[at]}"
        descriptions.append(LIST_SEPARATOR.join(words))
    return descriptions
