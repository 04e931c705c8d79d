"""The tree above one level, in the form that `scanpy.tl.dendrogram` leaves in `uns`."""

from typing import Any

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from nodesure.arrays import Groups, membership


def dendrogram(adata: Any, groupby: str, use_rep: str, lineage: list[Groups]) -> dict[str, Any]:
    """`lineage` has each cell's cluster at every level down to that of `groupby`.

    Two clusters lie as far apart as the number of levels that part them. The cosine of their
    mean embeddings adds less than a level, and so only orders siblings.
    """
    names, codes = list(adata.obs[groupby].cat.categories), lineage[-1].astype(int)
    means = membership(codes, len(names), float).T @ adata.obsm[use_rep]
    means /= np.linalg.norm(means, axis=1, keepdims=True).clip(min=1e-12)
    cosines = (means @ means.T).clip(-1, 1)
    distances = (1 - cosines) / 2.01
    for clusters in lineage[:-1]:
        above = np.full(len(names), -1)
        above[codes[codes >= 0]] = clusters[codes >= 0]
        distances += above[:, None] != above
    linkage = hierarchy.linkage(squareform(distances, checks=False), "average")
    drawn = hierarchy.dendrogram(linkage, labels=names, no_plot=True)
    return {
        "linkage": linkage,
        "groupby": [groupby],
        "use_rep": use_rep,
        "cor_method": "cosine",
        "linkage_method": "average",
        "categories_ordered": drawn["ivl"],
        "categories_idx_ordered": drawn["leaves"],
        "dendrogram_info": drawn,
        "correlation_matrix": cosines,
    }
