"""New nodes that keep to themselves: a community that the model has no cluster for."""

import numpy as np
import scipy.sparse as sp
from scipy.special import entr, rel_entr

from nodesure.arrays import Floats, Mask, compact
from nodesure.clusters.louvain import by_modularity


def foreignness(edges: sp.csr_array, is_new: Mask, random: np.random.Generator) -> Floats:
    """0 for most nodes; in a new community, 1 - q / s.

    Newcomers that only join old clusters have about the known nodes' share s of their edges lead
    to known nodes. A group of them is a community if its share q is under half of that, and if
    (edges) KL(q | s) outweighs the cost of picking the group among all newcomers.
    """
    shares, new = np.zeros(len(is_new), np.float32), np.flatnonzero(is_new)
    if len(new) in (0, len(is_new)):
        return shares
    degrees = edges.sum(axis=1, dtype=np.float64)
    due = degrees[~is_new].sum() / max(degrees.sum(), 1e-20)
    if not 0 < due < 1:
        return shares
    among = compact(edges[new][:, new])
    groups = by_modularity(among, degrees[new], 1 - due, random)
    volumes, sizes = np.bincount(groups, degrees[new]), np.bincount(groups) / len(new)
    found = (1 - np.bincount(groups, among.sum(axis=1)) / volumes.clip(min=1e-20)).clip(0, 1)
    gains = volumes / 2 * (rel_entr(found, due) + rel_entr(1 - found, 1 - due))
    costs = len(new) * (entr(sizes) + entr(1 - sizes))
    shares[new] = np.where((found < due / 2) & (gains > costs), 1 - found / due, 0)[groups]
    return shares
