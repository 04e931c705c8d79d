"""The numbers by which a pair of nodes is judged. Without direction, their order does not count."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from nodesure.arrays import Floats, Groups, compact, rows_of_entries, with_values
from nodesure.embedding.smoothing import smoothed
from nodesure.embedding.spectrum import leading_eigenvectors
from nodesure.links.edges import Edges, holds
from nodesure.links.likeness import Likeness
from nodesure.links.products import N_WEIGHTINGS, dense_dots, path_sums, sparse_dots
from nodesure.maths.rows import as_array, unit_rows
from nodesure.runtime.shard import Shard

MOST_TYPES = 8  # rarer ones share a column
SKETCH_CELLS, SKETCH_WIDTHS = 2**22, (32, 192)
Clue = tuple[str, Floats]


@dataclass(frozen=True, eq=False)
class Clues:
    """All of it follows from `edges` and the features, so an edge that is hidden leaves no trace."""

    edges: Edges
    likeness: Likeness | None
    weights: Floats  # a row per entry of the undirected edges
    components: Groups
    of_nodes: Floats  # a row per node, its degree first
    points: dict[str, Floats]  # whose dot products are clues
    crossed: dict[str, tuple[Floats, Floats]]  # likewise, the one's with the other's
    products: dict[str, tuple[sp.csr_array, sp.csr_array]]

    @classmethod
    def of(cls, edges: Edges, likeness: Likeness | None, generator: torch.Generator) -> Self:
        matrix = edges.undirected
        plain = with_values(matrix, np.ones(matrix.nnz, np.float32))
        rows, columns = rows_of_entries(matrix).astype(np.int64), matrix.indices.astype(np.int64)
        degrees = np.diff(matrix.indptr)
        triangles = sparse_dots(plain, plain, rows, columns)
        overlap = (triangles + 1) / np.sqrt(degrees[rows] * degrees[columns].astype(float))
        components = connected_components(matrix, directed=False)[1]

        def sums(values: np.ndarray) -> np.ndarray:
            return np.bincount(rows, values, edges.n_nodes)

        def means(values: np.ndarray) -> np.ndarray:
            return np.asarray(sums(values) / degrees.clip(min=1))

        def normalised(values: np.ndarray) -> np.ndarray:
            totals = sums(values)
            return np.asarray(values / np.sqrt(totals[rows] * totals[columns]).clip(min=1e-30))

        of_nodes = [np.log1p(degrees), degrees == 0, np.log(np.bincount(components)[components])]
        of_nodes += [means(np.log(degrees[columns])), means(1 / degrees[columns])]
        of_nodes += [means(triangles) / degrees.clip(min=1), means(triangles > 0)]
        of_nodes += [means(matrix.data)]
        shard, closeness = Shard(plain), matrix.data
        points, crossed = _positions(shard, components, generator), {}
        if likeness:
            cosines, alike = likeness(rows, columns), likeness.alike
            closeness = closeness * np.exp(3 * cosines)
            ends = rows_of_entries(alike).astype(np.int64), alike.indices.astype(np.int64)
            n_alike = np.diff(alike.indptr)
            of_nodes += [means(cosines), np.log1p(n_alike), np.log1p(alike @ degrees)]
            of_nodes += [np.bincount(ends[0], likeness(*ends), edges.n_nodes) / n_alike.clip(min=1)]
            own = torch.from_numpy(likeness.reduced)
            around = as_array(unit_rows(shard.convolution @ own))
            wide = as_array(unit_rows(smoothed(shard.convolution, own, 0.85)))
            points |= {"features": likeness.reduced, "features around": around}
            points["features in reach"] = wide
            points["broad features"] = as_array(unit_rows(torch.from_numpy(wide[:, :24])))
            crossed["features and neighbours'"] = likeness.reduced, around
            crossed["features and reach"] = likeness.reduced, wide
            if likeness.words is not None:
                of_nodes.append(np.log1p(np.diff(likeness.words.indptr)))
        weightings = plain.data, normalised(plain.data), normalised(closeness), normalised(overlap)
        products = {}
        if likeness:
            products["alike neighbours"] = likeness.alike, plain
        if edges.against is not None:
            against = with_values(edges.against, np.ones(edges.against.nnz, np.float32))
            of_nodes.append(np.log1p(np.diff(against.indptr)))
            products |= {"friends' foes": (plain, against), "common foes": (against, against)}
        if edges.is_directed:
            out = with_values(edges.arcs, np.ones(edges.arcs.nnz, np.float32))
            into = compact(out.T)
            n_out, n_in = np.diff(out.indptr), np.diff(into.indptr)
            of_nodes += [np.log1p(n_out), np.log1p(n_in), (n_out + n_in) / degrees.clip(min=1)]
            products |= {"chains": (out, into), "common targets": (out, out)}
            products["common sources"] = into, into
        if len(edges.type_pairs) > 1:
            commonest = np.argsort(-np.bincount(edges.types), kind="stable")[:MOST_TYPES]
            of_nodes += [edges.types == kind for kind in commonest]
        weights, table = (
            np.stack(each, axis=1, dtype=np.float32, casting="unsafe")
            for each in (weightings, of_nodes)
        )
        return cls(edges, likeness, weights, components, table, points, crossed, products)

    def __call__(self, sources: Groups, targets: Groups) -> dict[str, Floats]:
        """By name, a value for each pair."""
        return dict(self._clues(sources, targets))

    def _clues(self, sources: Groups, targets: Groups) -> Iterator[Clue]:
        edges, matrix = self.edges, self.edges.undirected
        firsts, seconds, is_turned = sources, targets, np.zeros(len(sources), bool)
        if not edges.is_directed:  # the end with fewer edges comes first
            gaps = self.of_nodes[sources, 0] - self.of_nodes[targets, 0]
            is_turned = (gaps > 0) | ((gaps == 0) & (sources > targets))
            firsts, seconds = np.where(is_turned, [targets, sources], [sources, targets])

        def both_ways(name: str, there: Floats, back: Floats) -> Iterator[Clue]:
            yield name, np.where(is_turned, back, there)
            yield f"{name}, reversed", np.where(is_turned, there, back)

        paths = path_sums(matrix.indptr, matrix.indices, self.weights, sources, targets)
        paths = np.ascontiguousarray(paths.T)
        for at, sums in enumerate(paths):
            length, kind = divmod(at, N_WEIGHTINGS)
            yield f"paths of {length + 2}, {kind}", np.log1p(sums * np.float32(1e3 if kind else 1))
        for name, points in self.points.items():
            dots = dense_dots(points, points, sources, targets)
            yield name, np.arcsinh(dots) if name.startswith("spectrum") else dots
        for name, (left, right) in self.crossed.items():
            ways = (dense_dots(*pair, sources, targets) for pair in ((left, right), (right, left)))
            yield from both_ways(name, *ways)
        for name, (one, other) in self.products.items():
            counts = np.log1p(sparse_dots(one, other, sources, targets))
            if one is other:
                yield name, counts
            else:
                yield from both_ways(name, counts, np.log1p(sparse_dots(other, one, sources, targets)))
        if self.likeness and self.likeness.words is not None:
            yield "words", self.likeness(sources, targets)
        if edges.is_directed:
            yield "reverse edge", holds(edges.arcs, targets, sources).astype(np.float32)
        yield "connected", (self.components[sources] == self.components[targets]).astype(np.float32)
        for end, rows in (("first", firsts), ("second", seconds)):
            for at, values in enumerate(self.of_nodes.take(rows, axis=0).T):
                yield f"{end} node, {at}", values


def _positions(shard: Shard, components: Groups, generator: torch.Generator) -> dict[str, Floats]:
    """Where nodes lie in the graph at large: further than the paths that are counted."""
    size = len(components)
    width = int(np.clip(SKETCH_CELLS // size, *SKETCH_WIDTHS))
    noise: Tensor = torch.randn(size, width, generator=generator)
    points = {}
    for name, reach in (("near", 0.8), ("far", 0.97)):
        points[name] = as_array(unit_rows(smoothed(shard.convolution, noise, reach, 0.05)))
    values, vectors = leading_eigenvectors(shard, shard.scaled(shard.mean_degree), noise)
    vectors = torch.nn.functional.pad(vectors * values.clamp_min(0).sqrt(), (0, width - len(values)))
    for count in (width // 16, width // 4, width):
        points[f"spectrum {count}"] = as_array(vectors[:, :count] * size**0.5 / count**0.5)
        points[f"direction {count}"] = as_array(unit_rows(vectors[:, :count]))
    return points
