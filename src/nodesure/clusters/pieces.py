"""Pieces: small groups of nodes that the draws keep together. The tree is built over them."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import (
    Groups,
    largest_in_rows,
    looked_up,
    membership,
    renumbered,
    rows_of_entries,
    with_values,
)
from nodesure.clusters.ground import Ground
from nodesure.clusters.ties import grouped

MOST_PIECES = 4096  # the linkage has a cell per pair


def pieces_of(ground: Ground, fences: Groups, wanted: int, random: np.random.Generator) -> Groups:
    """Each node's piece, or -1: enough for `wanted` clusters, and none across a fence."""
    ties, atoms = ground.ties.weights, ground.ties.atoms
    n_fences, counted = int(fences.max()) + 1, np.where(ground.islands >= 0, fences, -1)
    by_atom = membership(atoms, ties.shape[0]).T @ membership(counted, n_fences)
    of_atom = largest_in_rows(sp.csr_array(by_atom))[0]
    is_within = of_atom[rows_of_entries(ties)] == of_atom[ties.indices]
    agreed = with_values(ties, ties.data * ground.draws.together(ties) ** 2 * is_within)
    count = max(ground.recipe.usual_pieces, 2 * wanted)
    groups = grouped(agreed, count, random, ground.least_size)
    while groups.max() < min(2 * wanted, len(groups)) - 1:
        count *= 2
        groups = grouped(agreed, count, random, ground.least_size)
    pieces = np.where((counted >= 0) & (counted == of_atom[atoms]), groups[atoms], -1)
    sizes = np.bincount(pieces + 1)[1:]
    sizes[np.argsort(-sizes, kind="stable")[MOST_PIECES:]] = 0
    pieces = looked_up(np.where(sizes > 0, np.arange(len(sizes)), -1), pieces)
    # A fence that leads in no atom is a piece of its own.
    is_bare = (fences >= 0) & ~np.isin(fences, fences[pieces >= 0])
    return renumbered(np.where(is_bare, len(sizes) + fences, pieces))
