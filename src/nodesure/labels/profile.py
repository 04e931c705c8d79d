"""A node's plain facts, which an embedding blurs: its edges each way, its times, its columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nodesure.arrays import Floats, Integers, Matrix
from nodesure.graph import Graph
from nodesure.maths.propagation import neighbour_means
from nodesure.preprocessing.columns.values import dense
from nodesure.preprocessing.roles import roles_of

MOST_COLUMNS = 64  # among more, each says little by itself and the embedding serves better


@dataclass(frozen=True, eq=False)
class Squashing:
    """tanh of the standard score, so that no outlier and no later date lies far from everything."""

    centre: Floats
    scale: Floats  # infinite for a constant column

    @classmethod
    def fit(cls, values: Floats) -> Self:
        known = np.ma.masked_invalid(values.astype(float))
        centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        scale = np.where(spread > 1e-6 * np.abs(centre), spread, np.inf)
        return cls(centre.astype(np.float32), scale.astype(np.float32))

    def apply_to(self, values: Floats) -> Floats:
        """In place. A blank becomes 0."""
        values -= self.centre
        values /= self.scale
        values[np.isnan(values)] = 0
        return np.tanh(values, out=values)


@dataclass(frozen=True, eq=False)
class Profiler:
    """Makes a row for each node: its own facts, and then its neighbours' means of them."""

    roles: tuple[str, ...]
    of_own: Squashing
    of_means: Squashing

    @classmethod
    def fit_transform(
        cls, graph: Graph, columns: Matrix | None, rows: Integers
    ) -> tuple[Self, Floats]:
        """The facts are scaled as they vary among `rows`."""
        roles = tuple(roles_of(graph))
        facts = _facts(graph, columns, roles)
        of_own = Squashing.fit(facts[rows])
        means = neighbour_means(graph.adjacency, of_own.apply_to(facts))
        of_means = Squashing.fit(means[rows])
        return cls(roles, of_own, of_means), np.hstack([facts, of_means.apply_to(means)])

    def transform(self, graph: Graph, columns: Matrix | None) -> Floats:
        facts = self.of_own.apply_to(_facts(graph, columns, self.roles))
        return np.hstack([facts, self.of_means.apply_to(neighbour_means(graph.adjacency, facts))])


def _facts(graph: Graph, columns: Matrix | None, roles: tuple[str, ...]) -> Floats:
    """A role that this graph lacks is blank."""
    found, blank = roles_of(graph), np.full(graph.n_nodes, np.nan)
    facts = [np.log1p(np.diff(graph.adjacency.indptr)), *(found.get(name, blank) for name in roles)]
    if columns is not None and columns.shape[1] <= MOST_COLUMNS:
        facts.append(dense(columns))
    return np.hstack([each.reshape(len(blank), -1) for each in facts], dtype=np.float32)
