"""The scores of all cuts of a dendrogram, in one pass over its merges."""

import numpy as np
from scipy.special import comb, entr


def scores_of_cuts(merges, labels):
    """Row k - 1 has the ARI and the NMI of the cut into k clusters. A label of -1 is unknown.

    `merges` has a pair per row, numbered as in SciPy's linkage. Both scores are made of sums over
    the clusters, in which a merge replaces two terms by one.
    """
    n_nodes, known = len(labels), np.flatnonzero(labels >= 0)
    counts = np.zeros((2 * n_nodes - 1, labels.max() + 1))
    counts[known, labels[known]] = 1
    for joined, pair in enumerate(merges, start=n_nodes):
        counts[joined] = counts[pair].sum(axis=0)

    def sums(term):
        """Over each cut's cells of the contingency table, over its clusters, and over classes."""
        terms = np.c_[term(counts).sum(axis=1), term(counts.sum(axis=1))]
        changes = np.vstack([terms[:n_nodes].sum(axis=0), terms[n_nodes:] - terms[merges].sum(1)])
        return *changes.cumsum(axis=0)[::-1].T, terms[-1, 0]

    cells, clusters, classes = sums(lambda sizes: comb(sizes, 2))
    by_chance = clusters * classes / comb(len(known), 2)
    ari = (cells - by_chance) / ((clusters + classes) / 2 - by_chance)
    cells, clusters, classes = sums(lambda sizes: entr(sizes / len(known)))
    return np.c_[ari, 2 - 2 * cells / (clusters + classes)]
