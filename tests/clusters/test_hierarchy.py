"""The options that steer the grain of a fit."""

import numpy as np
import pytest

import nodesure
from tests.graphs import clique, is_same, joined, nested_groups, planted_graph
from tests.results import assert_levels_agree, six_groups


@pytest.mark.parametrize("signal", [None, 3])
@pytest.mark.parametrize("count", [1, 2, 3, 6, 11, 60])
def test_the_number_given_is_met_exactly(signal, count):
    result = six_groups(signal, clusters=count)
    assert set(result.nodes["cluster"]) == set(range(count))
    for true in nested_groups()[1:]:
        assert is_same(true, result.nodes["cluster"]) == (len(set(true)) == count)
    assert_levels_agree(result)


@pytest.mark.parametrize("knn", [None, 8])
def test_more_resolution_never_gives_fewer_clusters(knn):
    graph = nested_groups(signal=3.5)[0]
    graph = nodesure.read_graph(graph.features, knn=knn) if knn else graph
    counts = [
        len(nodesure.fit(graph, resolution=each).clusters) for each in (0.1, 0.5, 1, 2, 5, 30)
    ]
    assert counts == sorted(counts) and counts[0] < counts[-1]


@pytest.mark.parametrize(("least", "count"), [(35, 6), (60, 3), (130, 1)])
def test_no_level_has_a_cluster_below_the_least_size(least, count):
    result = six_groups(min_cluster_size=least)
    assert result.tree["size"].min() >= least and result.summary["levels"][-1] == count


def test_a_lower_least_size_finds_smaller_groups():
    graph, groups = planted_graph(600, degree=16, inside=0.9, signal=None)
    result = nodesure.fit(joined(graph, clique(7), [(0, 0)]), min_cluster_size=5)
    assert is_same(np.r_[groups, [3] * 7], result.nodes["cluster"])
