"""Which of a graph's nodes are nodes that a model was fitted on.

An equal id only proposes that two nodes are one: row numbers and barcodes recur in unrelated
samples. Each such pair is scored by its features and by its edges, and so are decoys, which pair
the same new node with other fitted nodes of the same cluster. A pair is accepted where pairs that
score as well far outnumber what the decoys lead one to expect of strangers.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import numpy.typing as npt
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Floats, Integers, Mask, Texts
from nodesure.graph import Graph
from nodesure.preprocessing.encoding import EncodedColumns

SKETCH_WIDTH = 16
KEPT_NEIGHBOURS = 8
ROUNDING = 2e-3  # of a sketch's length: what half precision can lose
WANTED_DECOYS, MOST_DECOYS_PER_PAIR = 100_000, 32
# The chance, for an accepted pair, of being two strangers. Where most pairs are clearly one node
# each, the ids have earned the benefit of the doubt.
MOST_DOUBT, EVEN_ODDS = 0.05, 0.5


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """Enough of each node to know it again."""

    neighbours: npt.NDArray[np.int32]  # (nodes, few): rows of some neighbours, then -1
    projection: Floats | None  # (encoded columns, few): random directions
    sketches: npt.NDArray[np.float16] | None  # (nodes, few): projected features; NaN if it has none

    @classmethod
    def of(cls, graph: Graph, columns: EncodedColumns | None) -> Self:
        neighbours = _some_neighbours(graph.adjacency)
        if columns is None:
            return cls(neighbours, None, None)
        shape = columns.named.shape[1], SKETCH_WIDTH
        projection = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
        sketches = _sketches(columns, projection)
        # Scaled to suit half precision.
        unit = np.float32(np.nanmax(np.abs(sketches), initial=1e-20) / 1000)
        return cls(neighbours, projection / unit, (sketches / unit).astype(np.float16))


class KnownNodes(NamedTuple):
    """A model's nodes, or an earlier result's. Without fingerprints, ids are all there is."""

    ids: Texts
    clusters: Integers | None
    fingerprints: Fingerprints | None


class Recognition(NamedTuple):
    rows: Integers  # for each of the graph's nodes, the known node that it is, or -1
    n_shared_ids: int
    is_checked: bool  # against features and edges, and not taken on trust

    @property
    def n_recognised(self) -> int:
        return int((self.rows >= 0).sum())

    @property
    def doubt(self) -> str:
        """A sentence on the shared ids that were not taken for known nodes."""
        n_strangers = self.n_shared_ids - self.n_recognised
        why = "whose features and edges differ" if self.is_checked else "as you asked"
        return f"Took {n_strangers:,} of {self.n_shared_ids:,} shared ids for other nodes, {why}."


class _Scores(NamedTuple):
    """What one kind of evidence says of some pairs."""

    likeness: np.ndarray  # NaN where there is nothing to compare
    holds: Mask  # the features are unchanged, or at least half of the edges are


_Scorer = Callable[[Integers, Integers], _Scores]  # of rows of the graph, and of known nodes


def recognise(
    known: KnownNodes, graph: Graph, columns: EncodedColumns | None, same_nodes: bool | None = None
) -> Recognition:
    """`columns` are encoded as the fingerprints' were. `same_nodes` overrules the evidence."""
    rows = pd.Index(known.ids, dtype=object).get_indexer(pd.Index(graph.ids, dtype=object))
    rows, prints = rows.astype(np.int64), known.fingerprints
    shared = np.flatnonzero(rows >= 0)
    if same_nodes is None and len(shared) and prints and known.clusters is not None:
        scorers = [_by_edges(prints.neighbours, graph.adjacency, rows)]
        if columns and prints.projection is not None and prints.sketches is not None:
            scorers.append(_by_features(prints.sketches, _sketches(columns, prints.projection)))
        decoys = _decoys(known.clusters, rows[shared])
        rows[shared[~_borne_out(scorers, shared, rows[shared], decoys)]] = -1
        return Recognition(rows, len(shared), is_checked=True)
    if same_nodes is not None and not same_nodes:
        rows[:] = -1
    return Recognition(rows, len(shared), is_checked=False)


def _borne_out(scorers: list[_Scorer], new: Integers, old: Integers, decoys: Integers) -> Mask:
    """Whether each pair (`new`, `old`) is one node. `decoys` has a row of known nodes per round.

    doubt = share of strangers * product over scorers of (decoys / pairs with such a score),
    which is a local false discovery rate. Half of all strangers score below the median decoy, and
    few others do, so the pairs down there tell the share.
    """
    real = [scorer(new, old) for scorer in scorers]
    false = [scorer(np.tile(new, len(decoys)), decoys.ravel()) for scorer in scorers]
    chance = [np.sort(each.likeness[~np.isnan(each.likeness)]) for each in false]
    (tested, poor), (tested_decoys, poor_decoys) = (_sorted_out(x, chance) for x in (real, false))
    if not tested.any():
        return tested
    n_poor = poor.sum()
    if_all_strangers = tested.sum() * (poor_decoys.sum() + 1) / (tested_decoys.sum() + 1)
    # A pair that has changed may be the only stranger.
    has_changed = tested & ~np.any([each.holds for each in real], axis=0)
    doubt = ((n_poor + has_changed) / if_all_strangers).clip(max=1)
    for own, others, ladder in zip(real, false, chance, strict=True):
        levels, decoy_levels = _levels(own.likeness, ladder), _levels(others.likeness, ladder)
        expected = (np.bincount(decoy_levels, minlength=levels.max() + 1) + 1) / len(decoys)
        # No pair vouches for itself.
        found = np.maximum(np.bincount(levels, minlength=len(expected)) - 1, expected.clip(max=1))
        doubt *= np.where(np.isnan(own.likeness), 1, (expected / found)[levels])
    are_mostly_same = n_poor + 2 * math.sqrt(n_poor + 1) < if_all_strangers / 2
    return np.asarray(doubt <= (EVEN_ODDS if are_mostly_same else MOST_DOUBT))


def _sorted_out(kinds: list[_Scores], chance: list[np.ndarray]) -> tuple[Mask, Mask]:
    """The pairs with anything to compare, and those of them that nothing speaks for."""
    tested = np.any([~np.isnan(each.likeness) for each in kinds], axis=0)
    fair = [
        each.holds | (each.likeness > (ladder[len(ladder) // 2] if len(ladder) else np.inf))
        for each, ladder in zip(kinds, chance, strict=True)
    ]
    return tested, tested & ~np.any(fair, axis=0)


def _levels(likeness: np.ndarray, ladder: np.ndarray) -> Integers:
    """0 for no score, 1 for beating all decoys, and a level more for four times as many rivals."""
    rivals = len(ladder) - np.searchsorted(ladder, likeness)
    return np.where(np.isnan(likeness), 0, 1 + np.ceil(np.log2(rivals + 1) / 2)).astype(np.int64)


def _decoys(clusters: Integers, old: Integers) -> Integers:
    """The next nodes of the same cluster: two samples that are sorted alike match this well."""
    order, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    size, start = sizes[clusters[old]], (sizes.cumsum() - sizes)[clusters[old]]
    rounds = np.arange(min(math.ceil(WANTED_DECOYS / len(old)), MOST_DECOYS_PER_PAIR))
    steps = 1 + rounds[:, None] % np.maximum(size - 1, 1)
    return np.asarray(order[start + (places[old] - start + steps) % size], dtype=np.int64)


def _by_edges(neighbours: np.ndarray, adjacency: sp.csr_array, rows: Integers) -> _Scorer:
    """How many of the known node's edges remain, among those whose other end is in the graph."""
    # The extra last entry is where the padding's -1 points.
    in_graph = np.full(len(neighbours) + 1, -1, dtype=adjacency.indices.dtype)
    in_graph[rows[rows >= 0]] = np.flatnonzero(rows >= 0)

    def score(new: Integers, old: Integers) -> _Scores:
        ends = in_graph[neighbours[old]]
        present, linked = ends >= 0, np.zeros(ends.shape, bool)
        sought = present.sum(axis=1)
        if present.any():
            linked[present] = adjacency[new.repeat(sought), ends[present]] != 0
        kept = linked.sum(axis=1)
        likeness = np.where(sought > 0, (kept + 0.5) / (sought + 1), np.nan)
        return _Scores(likeness, (kept > 0) & (2 * kept >= sought))

    return score


def _by_features(before: np.ndarray, now: Floats) -> _Scorer:
    def score(new: Integers, old: Integers) -> _Scores:
        distances = np.linalg.norm(now[new] - before[old], axis=1)
        holds = distances <= ROUNDING * np.linalg.norm(now[new], axis=1)
        return _Scores(np.where(holds, 0, -distances), holds)

    return score


def _sketches(columns: EncodedColumns, projection: Floats) -> Floats:
    sketches = np.asarray(columns.named @ projection, dtype=np.float32)
    sketches[columns.missing] = np.nan
    return sketches


def _some_neighbours(adjacency: sp.csr_array) -> npt.NDArray[np.int32]:
    """Evenly spread over each node's neighbours."""
    degrees = np.diff(adjacency.indptr).astype(np.int64)
    chosen = np.full((len(degrees), KEPT_NEIGHBOURS), -1, dtype=np.int32)
    for place in range(KEPT_NEIGHBOURS):
        rows = np.flatnonzero(degrees > place)
        offsets = place * np.maximum(degrees[rows], KEPT_NEIGHBOURS) // KEPT_NEIGHBOURS
        chosen[rows, place] = adjacency.indices[adjacency.indptr[rows] + offsets]
    return chosen
