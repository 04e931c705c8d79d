"""The levels that users see, under the names that they see."""

from dataclasses import dataclass

import numpy as np

from nodesure.arrays import Groups

UNPLACED = -1  # in place of a cluster's number


@dataclass(frozen=True, eq=False)
class Levels:
    """From the coarsest to the finest."""

    groups: tuple[Groups, ...]  # the cluster of each of the tree's pieces
    names: tuple[np.ndarray, ...]  # of each cluster: numbers, or an audited clustering's text
    shown: int  # the one in `nodes` and `clusters`, from 0


def by_size(clusters: Groups, count: int) -> Groups:
    """Each cluster's number, from each node's. Between equal sizes, the earlier node decides."""
    rows = np.flatnonzero(clusters >= 0)
    first_node = np.full(count, len(clusters))
    np.minimum.at(first_node, clusters[rows], rows)
    return np.argsort(np.lexsort((first_node, -np.bincount(clusters[rows], minlength=count))))
