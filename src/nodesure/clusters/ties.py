"""One weighted graph, of bounded size, of what holds nodes together."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from scipy.special import entr, rel_entr

from nodesure.arrays import (
    Floats,
    Groups,
    compact,
    membership,
    only_entries,
    rows_of_entries,
    with_values,
)
from nodesure.clusters.louvain import by_modularity, contracted, moved
from nodesure.maths import kmeans
from nodesure.maths.compiled import compiled
from nodesure.maths.rows import unit_rows
from nodesure.maths.sparse_kernels import Parts, by_rows, pair_coins
from nodesure.preprocessing.neighbours import neighbour_graph
from nodesure.recipe import Recipe

GROUPING_VISITS = 2  # per node; the groups are refined later, as pieces and by the sampler
FENCE_RESOLUTION = 5.0  # finer than the groups that users look at first
GROUPING_TIES, LEAST_GROUPING_TIES = 7_000_000, 6  # in all, and for each node
N_CANDIDATES = 1000  # for near neighbours; approximate ones serve as well as exact ones
LIKENESS_WIDTH = 16  # leading columns: one line of the cache


class Ties(NamedTuple):
    """Ties between atoms. An atom is one node or, in a large graph, a few that belong together."""

    atoms: Groups  # each node's
    edges: sp.csr_array
    weights: sp.csr_array  # of the edges and the near neighbours
    loops: Floats  # the weight within each atom
    against: sp.csr_array | None = None

    @classmethod
    def of(
        cls,
        edges: sp.csr_array,
        latent: Floats,
        share: float,
        recipe: Recipe,
        random: np.random.Generator,
        against: sp.csr_array | None = None,
    ) -> Self:
        """The edges, and near neighbours in the features' `latent` at `share` of their weight."""
        atoms = np.arange(edges.shape[0], dtype=np.int32)
        ties = cls(atoms, edges, edges, np.zeros(len(atoms), np.float32), against)
        if len(atoms) > recipe.most_atoms:
            atoms = _atoms(edges, against, latent, share, recipe, random)
            between = contracted(edges, atoms)
            loops = np.bincount(atoms, edges.sum(axis=1)) - between.sum(axis=1)
            against = None if against is None else contracted(against, atoms)
            ties = cls(atoms, between, between, loops.clip(min=0).astype(np.float32), against)
        weights = kept = _heaviest(ties.weights, recipe.most_ties, random)
        if share:
            weights = with_near(weights, 1, ties.means(latent), share, recipe, random)
        return ties._replace(edges=kept, weights=weights)

    def means(self, rows: Floats) -> Floats:
        """The direction of each atom's rows."""
        sums = membership(self.atoms, len(self.loops)).T @ rows
        return unit_rows(torch.from_numpy(sums)).numpy()

    def resampled(self, is_bare: bool, share: float, random: np.random.Generator) -> sp.csr_array:
        """As if this `share` of the ties, or of the bare edges, were gone."""
        ties, is_contracted = (
            self.edges if is_bare else self.weights,
            len(self.loops) < len(self.atoms),
        )
        # A tie between atoms is many edges, and this is how much their sum would vary.
        losses = np.minimum(np.sqrt(ties.data), ties.data) if is_contracted else ties.data
        is_hit = pair_coins(ties.indptr, ties.indices, random.random(len(self.loops)), share)
        return with_values(ties, ties.data - losses * is_hit)


def signed(ties: sp.csr_array, against: sp.csr_array | None) -> sp.csr_array:
    return ties if against is None else compact(ties - against)


def with_near(
    ties: sp.csr_array,
    own_share: float,
    points: Floats,
    share: float,
    recipe: Recipe,
    random: np.random.Generator,
) -> sp.csr_array:
    """Ties to near neighbours among the points weigh `share` of the total that `ties` had."""
    near = _near(points, recipe, random)
    scale = share * (ties.sum() or near.nnz) / max(near.nnz, 1)
    return compact(np.float32(own_share) * ties + np.float32(scale) * near)


def grouped(
    ties: sp.csr_array, count: int, random: np.random.Generator, enough: float = np.inf
) -> Groups:
    """About `count` connected groups, or more if their mean size is `enough`."""
    size = ties.shape[0]
    groups, price = np.arange(size, dtype=np.int32), count / size
    # At first, one usual tie draws a node into a group of the mean size.
    price *= float(abs(ties.data).sum() / max(np.count_nonzero(ties.data), 1))
    while count < ties.shape[0] and size / ties.shape[0] < enough:
        joined = moved(ties, np.bincount(groups), price, random, visits=GROUPING_VISITS)
        if joined.max() + 1 == len(joined):
            break
        groups, price = joined[groups], price / 2
        if joined.max() < count:
            break
        ties = contracted(ties, joined)
    return groups


def _atoms(
    edges: sp.csr_array,
    against: sp.csr_array | None,
    latent: Floats,
    share: float,
    recipe: Recipe,
    random: np.random.Generator,
) -> Groups:
    """Small groups within fine communities. Grown freely, one in three would cross a border."""
    leading = unit_rows(torch.from_numpy(latent[:, :LIKENESS_WIDTH])).numpy()
    cosines = by_rows(_cosines, edges, leading)
    likeness = np.exp(np.float32(share * recipe.likeness_precision) * cosines, out=cosines)
    count = max(GROUPING_TIES // edges.shape[0], LEAST_GROUPING_TIES)
    pulls = with_values(edges, np.multiply(likeness, edges.data, out=likeness))
    del leading, cosines, likeness
    if edges.nnz > count * edges.shape[0]:
        pulls = _leading_ties(pulls, count, random)
    degrees, pulls = pulls.sum(axis=1), signed(pulls, against)
    fences = by_modularity(pulls, degrees, FENCE_RESOLUTION, random)
    is_inner = fences[rows_of_entries(pulls)] == fences[pulls.indices]
    # Like any border, fences must gain more than it costs to name them.
    inside, chance = is_inner.mean(), np.square(np.bincount(fences, degrees) / degrees.sum()).sum()
    gain = pulls.nnz / 2 * (rel_entr(inside, chance) + rel_entr(1 - inside, 1 - chance))
    if gain > len(fences) * entr(np.bincount(fences) / len(fences)).sum():
        pulls = only_entries(pulls, is_inner)
    return grouped(pulls, recipe.most_atoms, random)


def _heaviest(ties: sp.csr_array, budget: int, random: np.random.Generator) -> sp.csr_array:
    if ties.nnz <= budget:
        return ties
    chosen = _leading_ties(ties, max(budget // (2 * ties.shape[0]), 1), random)
    return compact(chosen.maximum(chosen.T))


def _leading_ties(ties: sp.csr_array, count: int, random: np.random.Generator) -> sp.csr_array:
    """The `count` heaviest of each row. A jitter settles equal weights."""
    ranks = ties.data * (1 + random.random(ties.nnz, dtype=np.float32) / 1000)
    is_leading = by_rows(_leading, with_values(ties, ranks), count)
    del ranks
    return only_entries(ties, is_leading)


def _near(points: Floats, recipe: Recipe, random: np.random.Generator) -> sp.csr_array:
    rows = np.flatnonzero(points.any(axis=1))
    count = min(recipe.feature_neighbours, len(rows) // recipe.least_size)
    if not count:
        return sp.csr_array((len(points), len(points)), dtype=np.float32)
    present = torch.from_numpy(points[rows])
    centres = kmeans.micro_clusters(present, recipe.micro_clusters, kmeans.generator_of(random))
    cells = kmeans.nearest(present, centres).numpy(), centres.means.numpy()
    links = neighbour_graph(points[rows], count, cells, N_CANDIDATES).tocoo()
    return sp.csr_array((links.data, (rows[links.row], rows[links.col])), (len(points),) * 2)


@compiled
def _cosines(first: int, last: int, edges: Parts, points: Floats) -> Floats:
    starts, ends, _ = edges
    cosines = np.zeros(starts[last] - starts[first], np.float32)
    for node in range(first, last):
        for edge in range(starts[node], starts[node + 1]):
            total, other = np.float32(0), ends[edge]
            for column in range(points.shape[1]):
                total += points[node, column] * points[other, column]
            cosines[edge - starts[first]] = total
    return cosines


@compiled
def _leading(first: int, last: int, ties: Parts, count: int) -> np.ndarray:
    """Whether each entry is among the `count` largest of its row."""
    starts, _, values = ties
    is_leading = np.zeros(starts[last] - starts[first], np.bool_)
    best = np.empty(count + 1, np.int64)
    for row in range(first, last):
        size = 0
        for entry in range(starts[row], starts[row + 1]):
            place = size
            while place and values[best[place - 1]] < values[entry]:
                best[place], place = best[place - 1], place - 1
            best[place], size = entry, min(size + 1, count)
        for entry in best[:size]:
            is_leading[entry - starts[first]] = True
    return is_leading
