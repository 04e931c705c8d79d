"""Would another fit put a node with the same companions? The draws stand for such fits."""

import numpy as np

from nodesure.arrays import Floats, Groups, rows_of_entries
from nodesure.clusters.draws import Draws
from nodesure.clusters.level import likeness
from nodesure.recipe import Recipe


def agreement(draws: Draws, groups: Groups, recipe: Recipe) -> Floats:
    """For each fitted node, the share of the likest draws that keep it in its cluster."""
    count = int(groups.max()) + 1
    counts = draws.counts(draws.atoms, groups, count)
    scores = likeness(draws, counts)
    voters = np.argsort(-scores, kind="stable")[: recipe.voting_draws]
    order = np.argsort(counts.data, kind="stable")
    ours = np.full(counts.shape[1], -1)
    ours[counts.indices[order]] = rows_of_entries(counts)[order]
    firsts = np.searchsorted(draws.draw_of, voters)
    mapped = ours[draws.partitions[voters] + firsts[:, None]]
    return (mapped[:, draws.atoms] == groups).mean(axis=0, dtype=np.float32)
