"""The numbers by which a pair of nodes is judged. Without direction, their order does not count."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components
from torch.nn.functional import pad

from nodesure.arrays import Floats, Groups, Matrix, compact, with_values
from nodesure.embedding.smoothing import smoothed
from nodesure.embedding.spectrum import leading_eigenvectors
from nodesure.links.edges import Edges, ends_of, holds
from nodesure.links.likeness import Likeness
from nodesure.links.products import dense_dots, path_sums, sparse_dots
from nodesure.maths.rows import as_array, unit_rows
from nodesure.runtime.shard import Shard

MOST_TYPES = 8  # rarer ones share a column
POSITION_CELLS, POSITION_WIDTHS = 2**22, (16, 192)
BROAD_WIDTH = 24
# Of a path's edges: 1; or shared out by degree, evenly, by weight and likeness, or by triangles.
WEIGHTINGS = ("count", "even", "close", "embedded")
Clue = tuple[str, np.ndarray]


class Positions(NamedTuple):
    """Where nodes lie in the graph at large, further off than any path that is counted."""

    diffused: Floats  # noise, smoothed over the edges
    bands: list[Floats]  # the leading eigenvectors, the next, and the rest
    lengths: list[Floats]  # of each node's row, up to the end of each band

    @classmethod
    def of(cls, shard: Shard, generator: torch.Generator) -> Self:
        width = int(np.clip(POSITION_CELLS // shard.n_nodes, *POSITION_WIDTHS))
        noise = torch.randn(shard.n_nodes, width, generator=generator)
        diffused = as_array(unit_rows(smoothed(shard.convolution, noise, 0.97, 0.05)))
        values, found = leading_eigenvectors(shard, shard.scaled(shard.mean_degree), noise)
        vectors = pad(found * (values.clamp_min(0) * len(found)).sqrt(), (0, width - len(values)))
        ends = [width // 16, width // 4, width]
        bands = [as_array(band) for band in vectors.tensor_split(ends[:-1], dim=1)]
        return cls(diffused, bands, [as_array(vectors[:, :end].norm(dim=1)) for end in ends])

    def compared(self, sources: Groups, targets: Groups) -> Iterator[Clue]:
        yield "diffusion", dense_dots(self.diffused, self.diffused, sources, targets)
        dots, width = np.zeros(len(sources), np.float32), 0
        for band, lengths in zip(self.bands, self.lengths, strict=True):
            dots, width = dots + dense_dots(band, band, sources, targets), width + band.shape[1]
            yield f"spectrum of {width}", np.arcsinh(dots / width)
            yield f"direction of {width}", dots / (lengths[sources] * lengths[targets] + 1e-3)


@dataclass(frozen=True, eq=False)
class Clues:
    """All follows from `edges` and the features, so an edge that is hidden leaves no trace."""

    edges: Edges
    likeness: Likeness | None
    weights: Floats  # a row per entry of the undirected edges, a column for each of WEIGHTINGS
    components: Groups
    of_nodes: Floats  # a row per node, its degree first
    positions: Positions
    factors: dict[str, tuple[Matrix, Matrix]]  # a clue is the one's row times the other's

    @classmethod
    def of(cls, edges: Edges, likeness: Likeness | None, generator: torch.Generator) -> Self:
        matrix, plain = edges.undirected, _unweighted(edges.undirected)
        rows, columns = ends_of(matrix)
        degrees, shard = np.diff(matrix.indptr), Shard(plain)
        triangles = sparse_dots(plain, plain, rows, columns)
        components = connected_components(matrix, directed=False)[1]

        def means(values: np.ndarray) -> np.ndarray:
            return np.asarray(np.bincount(rows, values, edges.n_nodes) / degrees.clip(min=1))

        def normalised(values: np.ndarray) -> np.ndarray:
            sums = np.bincount(rows, values, edges.n_nodes)
            return np.asarray(values / np.sqrt(sums[rows] * sums[columns]).clip(min=1e-30))

        of_nodes = [np.log1p(degrees), degrees == 0, np.log(np.bincount(components)[components])]
        of_nodes += [means(np.log(degrees[columns])), means(1 / degrees[columns])]
        of_nodes += [means(triangles) / degrees.clip(min=1), means(triangles > 0)]
        of_nodes += [means(matrix.data), *_roles(edges)]
        closeness, factors = matrix.data, _shared_neighbours(edges, plain)
        if likeness:
            cosines = likeness(rows, columns)
            closeness = closeness * np.exp(3 * cosines)
            of_nodes += [means(cosines), np.log1p(likeness.alike @ degrees), *likeness.of_nodes]
            factors |= {"alike neighbours": (likeness.alike, plain)}
            factors |= _smoothed_features(likeness, shard)
        overlap = (triangles + 1) / np.sqrt(degrees[rows] * degrees[columns].astype(float))
        weightings = plain.data, normalised(plain.data), normalised(closeness), normalised(overlap)
        weights, table = (
            np.stack(each, axis=1, dtype=np.float32) for each in (weightings, of_nodes)
        )
        positions = Positions.of(shard, generator)
        return cls(edges, likeness, weights, components, table, positions, factors)

    def __call__(self, sources: Groups, targets: Groups) -> dict[str, Floats]:
        """By name, a value for each pair. Pairs with one source should be adjacent."""
        return dict(self._clues(sources, targets))

    def _clues(self, sources: Groups, targets: Groups) -> Iterator[Clue]:
        edges, matrix = self.edges, self.edges.undirected
        is_turned = np.zeros(len(sources), bool)
        if not edges.is_directed:  # the end with fewer edges comes first
            gaps = self.of_nodes[sources, 0] - self.of_nodes[targets, 0]
            is_turned = (gaps > 0) | ((gaps == 0) & (sources > targets))

        def in_order(there: np.ndarray, back: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return np.where(is_turned, back, there), np.where(is_turned, there, back)

        paths = path_sums(matrix.indptr, matrix.indices, self.weights, sources, targets)
        for (length, weighting), sums in zip(product((2, 3), WEIGHTINGS), paths.T, strict=True):
            scale = np.float32(1 if weighting == "count" else 1e3)
            yield f"{length} steps, {weighting}", np.log1p(sums * scale)
        yield from self.positions.compared(sources, targets)
        for name, (one, other) in self.factors.items():
            if one is other:
                yield name, _dots(one, one, sources, targets)
            else:
                ways = _dots(one, other, sources, targets), _dots(other, one, sources, targets)
                yield from zip((name, f"{name}, reversed"), in_order(*ways), strict=True)
        if self.likeness:
            yield "likeness", self.likeness(sources, targets)
        if edges.is_directed:
            yield "reverse edge", holds(edges.arcs, targets, sources).astype(np.float32)
        yield "connected", (self.components[sources] == self.components[targets]).astype(np.float32)
        for end, rows in enumerate(in_order(sources, targets)):
            for at, values in enumerate(self.of_nodes.take(rows, axis=0).T):
                yield f"end {end}, {at}", values


def _dots(one: Matrix, other: Matrix, sources: Groups, targets: Groups) -> Floats:
    """Dense rows give cosines, and sparse ones counts."""
    if isinstance(one, np.ndarray):
        return dense_dots(one, other, sources, targets)
    return np.log1p(sparse_dots(one, other, sources, targets))


def _roles(edges: Edges) -> Iterator[np.ndarray]:
    if edges.against is not None:
        yield np.log1p(np.diff(edges.against.indptr))
    if edges.is_directed:
        n_out, n_in = np.diff(edges.arcs.indptr), np.diff(edges.arcs.tocsc().indptr)
        yield from (np.log1p(n_out), np.log1p(n_in))
        yield (n_out + n_in) / np.diff(edges.undirected.indptr).clip(min=1)
    if len(edges.type_pairs) > 1:
        commonest = np.argsort(-np.bincount(edges.types), kind="stable")[:MOST_TYPES]
        yield from (edges.types == kind for kind in commonest)


def _shared_neighbours(edges: Edges, plain: sp.csr_array) -> dict[str, tuple[Matrix, Matrix]]:
    factors: dict[str, tuple[Matrix, Matrix]] = {}
    if edges.against is not None:
        against = _unweighted(edges.against)
        factors |= {"friends' foes": (plain, against), "common foes": (against, against)}
    if edges.is_directed:
        out = _unweighted(edges.arcs)
        into = compact(out.T)
        factors |= {"chains": (out, into), "common targets": (out, out)}
        factors["common sources"] = into, into
    return factors


def _smoothed_features(likeness: Likeness, shard: Shard) -> dict[str, tuple[Matrix, Matrix]]:
    own, features = likeness.reduced, torch.from_numpy(likeness.reduced)
    near = as_array(unit_rows(shard.convolution @ features, in_place=True))
    far = unit_rows(smoothed(shard.convolution, features, 0.85), in_place=True)
    broad, wide = as_array(unit_rows(far[:, :BROAD_WIDTH])), as_array(far)
    return {
        "own features": (own, own),
        "near features": (near, near),
        "far features": (wide, wide),
        "broad features": (broad, broad),
        "own and near features": (own, near),
        "own and far features": (own, wide),
    }


def _unweighted(matrix: sp.csr_array) -> sp.csr_array:
    return with_values(matrix, np.ones(matrix.nnz, np.float32))
