"""What the reader of a result should know before trusting it, in plain words."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import looked_up, rows_of_entries
from nodesure.clusters.hierarchy import Hierarchy
from nodesure.record import LIST_SEPARATOR, UNSTABLE, Placement
from nodesure.wording import counted, listed, quoted

LEAST_DRIFT = 0.1


def drift_warnings(edges: sp.csr_array, hierarchy: Hierarchy, placement: Placement) -> list[str]:
    """A model that meets another graph under the same ids would otherwise answer in silence."""
    clusters, model = looked_up(hierarchy.clusters, placement.pieces), hierarchy.main.block_model
    own = clusters[rows_of_entries(edges)]
    if hierarchy.n_clusters == 1 or model.pattern or not (own >= 0).any():
        return []
    found = np.average((own == clusters[edges.indices])[own >= 0], weights=edges.data[own >= 0])
    by_chance, fitted = (min((model.edge_shares**2 * x).sum(), 1) for x in (1, model.within))
    if fitted - found < max((fitted - by_chance) / 3, LEAST_DRIFT):
        return []
    return [
        f"Only {found:.0%} of the edges stay within a cluster, against {fitted:.0%} when the model "
        "was fitted. If the graph has changed that much, fit again."
    ]


def result_warnings(
    hierarchy: Hierarchy, placement: Placement, wanted: int | None, clusters: pd.DataFrame
) -> list[str]:
    warnings, clusters = [], clusters[clusters["size"] > 0]

    def named(chosen: pd.Series) -> str:
        return listed([str(name) for name in clusters["cluster"][chosen]])

    if not hierarchy.has_structure:
        outcome = "there is one cluster" if len(clusters) == 1 else "no node is marked sure"
        warnings.append(
            f"Found no structure: the graph looks like one population or a continuum, so {outcome}."
        )
    elif (is_doubled := clusters["same_as"] != "").any():
        first = clusters[is_doubled].iloc[0]
        mate = first["same_as"].split(LIST_SEPARATOR)[0]
        warnings.append(
            f"No real border parts {counted(int(is_doubled.sum()), 'cluster')} from another, such "
            f"as {quoted(first['cluster'])} from {quoted(mate)}. They may be one: see same_as in "
            "clusters.csv."
        )
    if placement.is_given.any() and (hides := clusters["parts"] > 1).any():
        warnings.append(
            f"There are several distinct groups within {counted(int(hides.sum()), 'cluster')}: "
            f"{named(hides)}. The finer levels in levels.csv part them."
        )
    if wanted and len(clusters) < wanted:
        warnings.append(
            f"Found {counted(len(clusters), 'cluster')}, not {wanted:,}: the others would be "
            "empty or below the least size."
        )
    if n_foreign := int((placement.foreignness > 0).sum()):
        warnings.append(
            f"{counted(n_foreign, 'new node')} keep to themselves, as a new community would. The "
            "model has no cluster for them: fit again, with --match to keep the numbers."
        )
    if n_blank := int((placement.pieces < 0).sum()):
        cluster = "a guess, which counts in no cluster's size" if hierarchy.is_exact else "-1"
        warnings.append(
            f"Too few edges and no telling features to place {counted(n_blank, 'node')}: the "
            f"status of each is unknown, and its cluster is {cluster}."
        )
    if hierarchy.has_structure and (is_shaky := clusters["stability"] < UNSTABLE).any():
        warnings.append(
            f"Stability is below {UNSTABLE} for "
            f"{counted(int(is_shaky.sum()), 'cluster')}, which the data could as well split or "
            f"join otherwise: {named(is_shaky)}."
        )
    return warnings
