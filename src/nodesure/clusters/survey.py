"""The first two steps of finding clusters: the ties, and Louvain's draws of them."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from nodesure.arrays import Floats, Groups
from nodesure.clusters.draws import Draws
from nodesure.clusters.support import Support
from nodesure.clusters.ties import Ties
from nodesure.clusters.tree import Ground
from nodesure.config import Settings


def survey(
    edges: sp.csr_array,
    latent: Floats,
    share: float,
    features: Floats,
    settings: Settings,
    random: np.random.Generator,
) -> Ground:
    """`latent` has a row per node, with a say of `share` beside 1 for the edges."""
    recipe, least = settings.recipe, settings.least_size(edges.shape[0])
    ties = Ties.of(edges, latent, share, recipe, random)
    draws = Draws.by_louvain(ties, recipe, random)
    points = ties.means(latent)
    if share:
        draws = draws.with_mixtures(lambda _: points, share, recipe, random)
    islands = _islands(edges, ties, least, settings.min_cluster_size or 0)
    support = Support.of(edges, recipe, random)
    return Ground(edges, points, features, islands, ties, draws, support, least, recipe)


def _islands(edges: sp.csr_array, ties: Ties, least: int, asked: int) -> Groups:
    """A component counts if it has the least size, or more edges than nodes."""
    islands = connected_components(ties.weights, directed=False)[1][ties.atoms]
    sizes, n_edges = np.bincount(islands), np.bincount(islands, np.diff(edges.indptr)) / 2
    counts = ((sizes >= least) | (n_edges > sizes)) & (sizes >= asked)
    if not counts.any():
        counts = sizes == sizes.max()
    return np.where(counts[islands], islands, -1)
