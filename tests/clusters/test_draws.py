import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from nodesure.clusters.draws import Draws
from nodesure.clusters.level import likeness
from tests.graphs import weighted_graph


@pytest.fixture
def draws():
    """Of 40 atoms, with three nodes each."""
    partitions = np.stack([np.arange(40, dtype=np.int32) // size for size in (40, 13, 10, 4, 1)])
    return Draws(np.arange(120) % 40, partitions, np.arange(1, 6, dtype=np.float32), 5)


@pytest.mark.parametrize("n_unplaced", [0, 25])
def test_likeness_is_the_adjusted_rand_index_of_the_placed_nodes(draws, n_unplaced):
    groups = draws.atoms // 10
    groups[:n_unplaced] = -1
    expected = [
        adjusted_rand_score(groups[n_unplaced:], partition[draws.atoms[n_unplaced:]])
        for partition in draws.partitions
    ]
    found = likeness(draws, draws.counts(draws.atoms, groups, 4))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_together_is_the_share_of_the_vote_that_joins_a_ties_ends(draws):
    ties = weighted_graph(40, 200).adjacency
    first, second = (draws.partitions[:, ends] for ends in ties.tocoo().coords)
    expected = np.average(first == second, axis=0, weights=draws.votes)
    np.testing.assert_allclose(draws.together(ties), expected, atol=1e-6)
