"""Would another fit put a node with the same companions? The draws stand for such fits."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats, Groups, largest_in_rows, rows_of_entries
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
    ours, overlaps = largest_in_rows(sp.csr_array(counts.T))
    if not is_count_fixed:
        largest = np.zeros((counts.shape[0], len(draws.votes)), counts.dtype)
        np.maximum.at(
            largest, (rows_of_entries(counts), draws.draw_of[counts.indices]), counts.data
        )
        ours[overlaps < largest[ours, draws.draw_of]] = -1
    matches = ours[draws.partitions[voters] + np.searchsorted(draws.draw_of, voters)[:, None]]
    kept = np.zeros(len(groups), np.uint8)
    for match in matches.astype(np.int16):
        kept += match[draws.atoms] == groups
    # Half a vote in favour: so few draws cannot show that no fit would agree.
    return (kept.astype(np.float32) + np.float32(0.5)) / np.float32(len(voters) + 0.5)
