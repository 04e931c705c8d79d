"""Groups that link across, or one way round, rather than within.

With M the degree-regularised adjacency, communities are eigenvectors at the top of its spectrum.
Groups that link across are at the bottom, and flows are the singular vectors of its antisymmetric
part. Chance is the spectral radius of the same edges under random signs.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh
from threadpoolctl import threadpool_limits

from nodesure.arrays import Floats, Integers, with_values
from nodesure.maths.propagation import to_torch_csr
from nodesure.maths.sparse_kernels import pair_coins

MOST_DIRECTIONS = 24
MARGIN = 1.1  # a ratio of eigenvalues that neither chance nor a lattice's smooth fall reaches
MOST_SAY = 0.97  # the edges still hold a component together
KRYLOV_WIDTH = 16  # enough to see both ends of the spectrum roughly


class Directions(NamedTuple):
    vectors: Floats  # (nodes, few): a node's mean over its edges, so that its degree cancels
    noise: Floats  # the deviation of each
    say: float  # from 0 to 1, beside the communities


@dataclass(frozen=True, eq=False)
class Pattern:
    """Known nodes keep their rows. A new one gets what its neighbours' rows predict."""

    kind: str
    rows: Floats
    noise: Floats
    onward: Floats  # from the sums of neighbours' rows, for each kind of link
    say: float

    @classmethod
    def fit(cls, kind: str, directions: Directions, links: sp.csr_array) -> Self:
        rows, noise, say = directions
        return cls(kind, rows, noise, np.linalg.lstsq(_heard(links, rows), rows)[0], say)

    def blurred(self, random: np.random.Generator) -> Floats:
        """For testing borders, which were drawn on the rows and would look sharp on them."""
        return self.rows + random.standard_normal(self.rows.shape, np.float32) * self.noise / 2

    def transform(self, known: Integers, span: slice, links: sp.csr_array) -> Floats:
        """`known` is for all nodes; `links` has the rows of those in `span`."""
        rows = self.rows[known] * (known >= 0)[:, None]
        own, is_new = rows[span].copy(), known[span] < 0
        own[is_new] = _heard(links[is_new], rows) @ self.onward
        return own


def across(edges: sp.csr_array, random: np.random.Generator) -> Directions | None:
    """They count only if they are about as strong as the strongest communities, or more."""
    if edges.shape[0] <= KRYLOV_WIDTH or not edges.nnz:
        return None
    matrix = _regularised(edges, edges)
    lowest, second, _ = _spectrum(matrix, 3, "BE", random, 0.5, KRYLOV_WIDTH)[0]
    if -lowest * MARGIN < second:
        return None
    return _directions(edges, -matrix, _radius(edges, edges, 1, random), 1, random)


def flow(edges: sp.csr_array, net: sp.csr_array, random: np.random.Generator) -> Directions | None:
    """A list that is oriented at random, or by any order of the nodes, shows no flow."""
    if edges.shape[0] <= KRYLOV_WIDTH or not net.nnz:
        return None
    is_acyclic = connected_components(net > 0, connection="strong")[0] == edges.shape[0]
    if is_acyclic and not _is_two_mode(edges):  # a chain of layers is two-mode
        return None
    matrix = _regularised(net, edges)
    return _directions(edges, -matrix @ matrix, _radius(net, edges, -1, random), 2, random)


def _directions(
    edges: sp.csr_array,
    matrix: LinearOperator,
    chance: float,
    power: int,
    random: np.random.Generator,
) -> Directions | None:
    """`matrix` has the pattern's values to this `power`."""
    if _spectrum(matrix, 1, "LA", random)[0][0] < (MARGIN * chance) ** power:
        return None
    count = min(MOST_DIRECTIONS, edges.shape[0] // 3)
    values, vectors = (each[..., ::-1] for each in _spectrum(matrix, count, "LA", random))
    values = np.maximum(values.clip(min=0) ** (1 / power), chance)
    count = int(np.flatnonzero(values[:-1] > MARGIN * values[1:]).max(initial=-1)) + 1
    own = np.square(values[:count] / chance) - 1
    if not count:
        return None
    top = _spectrum(_regularised(edges, edges), len(values), "LA", random)[0][:-1]
    bulk = _radius(edges, edges, 1, random)
    within = (np.square(top / bulk) - 1)[top > MARGIN * bulk].sum()
    # The two sides of a two-mode graph are types of node, which its communities span.
    if within and _is_two_mode(edges):
        return None
    degrees = edges.sum(axis=1)[:, None]
    means = vectors[:, :count] * np.sqrt(degrees + degrees.mean()) * (degrees > 0)
    means /= degrees.clip(min=1e-9)
    means *= np.sqrt(own / own.sum()) / means.std(axis=0)
    # In the spiked model, a direction of this strength has this share of noise.
    noise = means.std(axis=0) / (np.sqrt(1 + own) + np.sqrt(own))
    say = min(own.sum() / (own.sum() + within), MOST_SAY)
    return Directions(means.astype(np.float32), noise.astype(np.float32), float(say))


def _regularised(matrix: sp.csr_array, edges: sp.csr_array) -> LinearOperator:
    """PyTorch multiplies on every core, which SciPy does not."""
    degrees, csr = edges.sum(axis=1), to_torch_csr(matrix)
    scales = ((degrees + degrees.mean()) ** -0.5).astype(np.float32)

    def product(vector: Floats) -> Floats:
        scaled = torch.from_numpy(scales * vector.ravel().astype(np.float32, copy=False))
        return np.asarray(scales * (csr @ scaled).numpy())

    return LinearOperator(matrix.shape, product, dtype=np.float32)


def _radius(
    signed: sp.csr_array, edges: sp.csr_array, symmetry: int, random: np.random.Generator
) -> float:
    """Of a symmetric or antisymmetric matrix, after each pair has tossed a coin for its sign."""
    is_turned = pair_coins(signed.indptr, signed.indices, random.random(signed.shape[0]), 0.5)
    values = signed.data * (1 - 2 * is_turned.view(np.int8))
    matrix = _regularised(with_values(signed, values), edges)
    return float(np.sqrt(_spectrum(symmetry * matrix @ matrix, 1, "LA", random)[0][0]))


def _spectrum(
    matrix: LinearOperator,
    count: int,
    which: str,
    random: np.random.Generator,
    tolerance: float = 0.03,
    width: int | None = None,
) -> tuple[Floats, Floats]:
    start = random.standard_normal(matrix.shape[0], dtype=np.float32)
    with threadpool_limits(1, "blas"):  # NumPy's threads would fight PyTorch's for the cores
        values, vectors = eigsh(matrix, count, which=which, v0=start, tol=tolerance, ncv=width)
    return values, vectors


def _is_two_mode(edges: sp.csr_array) -> bool:
    """A graph without odd cycles falls into two copies of itself when it is doubled."""
    copies = connected_components(sp.block_array([[None, edges], [edges, None]]))[1]
    return bool((copies[: edges.shape[0]] != copies[edges.shape[0] :]).all())


def _heard(links: sp.csr_array, rows: Floats) -> Floats:
    starts = range(0, links.shape[1], len(rows))
    sums = np.hstack([links[:, start : start + len(rows)] @ rows for start in starts])
    return np.asarray(sums / links.sum(axis=1).clip(min=1e-9)[:, None])
