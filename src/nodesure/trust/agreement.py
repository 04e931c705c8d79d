"""Would another fit put a node with the same companions? The draws stand for such fits."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats, Groups, largest_in_rows
from nodesure.clusters.draws import Draws
from nodesure.clusters.level import likeness
from nodesure.recipe import Recipe


def agreement(draws: Draws, groups: Groups, is_count_fixed: bool, recipe: Recipe) -> Floats:
    """For each fitted node, the share of the likest draws that keep it in its cluster.

    A draw's cluster stands for one of ours only if each holds more of the other than any rival
    does. So a cluster that a draw splits or merges loses its lesser part. But where the
    number of clusters is fixed, no fit would follow a finer draw, and every part counts as kept.
    """
    counts = draws.counts(draws.atoms, groups, int(groups.max()) + 1)
    voters = np.argsort(-likeness(draws, counts), kind="stable")[: recipe.voting_draws]
    kept = np.zeros(len(groups), np.float32)
    for voter in voters:
        table = counts[:, slice(*np.searchsorted(draws.draw_of, [voter, voter + 1]))]
        theirs, ours = largest_in_rows(table)[0], largest_in_rows(sp.csr_array(table.T))[0]
        matches = np.where(is_count_fixed | (theirs[ours] == np.arange(len(ours))), ours, -1)
        kept += matches[draws.partitions[voter]][draws.atoms] == groups
    return kept / np.float32(len(voters))
