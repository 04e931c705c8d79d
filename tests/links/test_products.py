"""Each kernel beside the matrix product that it stands for."""

import numpy as np
import pytest
import scipy.sparse as sp

from nodesure.links.candidates import Candidates
from nodesure.links.edges import Edges, holds
from nodesure.links.products import LONGEST_ROW, N_WEIGHTINGS, dense_dots, path_sums, sparse_dots
from nodesure.links.search import highest
from tests.graphs import graph_of, weighted_graph

EDGES = weighted_graph(40, 120).adjacency
PAIRS = np.nonzero(EDGES.toarray() + np.eye(40) == 0)


def test_paths_are_powers_of_the_matrix():
    weights = np.stack([EDGES.data**power for power in range(N_WEIGHTINGS)], axis=1)
    sums = path_sums(EDGES.indptr, EDGES.indices, weights, *PAIRS)
    for power in range(N_WEIGHTINGS):
        matrix = np.where(EDGES.toarray() > 0, EDGES.toarray() ** power, 0)
        assert sums[:, power] == pytest.approx((matrix @ matrix)[PAIRS], rel=1e-4)
        cube = matrix @ matrix @ matrix
        assert sums[:, N_WEIGHTINGS + power] == pytest.approx(cube[PAIRS], rel=1e-4)


def test_dots():
    other = sp.csr_array(sp.triu(EDGES))
    expected = pytest.approx((EDGES @ other.T).toarray()[PAIRS], rel=1e-5)
    assert sparse_dots(EDGES, other, *PAIRS) == expected
    assert dense_dots(EDGES.toarray(), other.toarray(), *PAIRS) == expected


def test_a_hubs_row_is_sampled_without_bias():
    size = 4 * LONGEST_ROW
    leaves = np.arange(2, size)
    hubs = graph_of(size, np.repeat([0, 1], size - 2), np.tile(leaves, 2)).adjacency
    assert sparse_dots(hubs, hubs, np.array([0]), np.array([1])) == pytest.approx(size, rel=0.01)


@pytest.mark.parametrize("count", [6, 100])
def test_candidates_are_distinct_open_pairs_and_as_many_as_asked(count):
    edges = Edges.of(weighted_graph(40, 50))
    sources, targets, _ = Candidates.of(edges, None)(np.arange(40), count)
    assert edges.are_open(sources, targets).all()
    assert len(set(zip(sources, targets, strict=True))) == len(sources)
    assert np.array_equal(np.bincount(sources), (39 - np.diff(edges.arcs.indptr)).clip(max=count))


def test_a_fold_hides_both_directions_of_its_edges():
    edges = Edges.of(weighted_graph(40, 120))
    kept, hidden = edges.split(edges.dealt(10, np.random.default_rng(0)) == 3)
    assert (hidden != hidden.T).nnz == 0 and hidden.nnz // 2 == pytest.approx(
        edges.count / 10, abs=1
    )
    assert not holds(kept.arcs, *hidden.nonzero()).any()
    assert (kept.arcs + hidden != edges.arcs).nnz == 0


def test_the_highest_of_each_source():
    scores = np.array([1, 3, 2, 5, 0, 4], np.float32)
    assert highest(np.array([7, 7, 7, 2, 4, 4]), scores, 2).tolist() == [1, 2, 3, 5, 4]
