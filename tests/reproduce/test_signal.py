import pytest

from nodesure.errors import InputError
from nodesure.reproduce.signal import with_signal_to_noise
from tests.graphs import planted_graph

GRAPH, GROUPS = planted_graph(inside=0.2)


@pytest.mark.parametrize("ratio", [0.4, 2.0])
def test_added_edges_reach_the_ratio(ratio):
    adjacency = with_signal_to_noise(GRAPH, GROUPS, ratio, 0).adjacency
    sources, targets = adjacency.nonzero()
    inner = (GROUPS[sources] == GROUPS[targets]).mean()
    assert inner / (1 - inner) == pytest.approx(ratio, rel=0.01)
    added = adjacency - GRAPH.adjacency
    assert (added.data == 1).all() and added.multiply(GRAPH.adjacency).nnz == 0
    assert not added.diagonal().any() and (added != added.T).nnz == 0


def test_an_unreachable_ratio_is_refused():
    with pytest.raises(InputError, match="too dense"):
        with_signal_to_noise(GRAPH, GROUPS, 100, 0)
