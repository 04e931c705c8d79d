from dataclasses import replace

import numpy as np
import pytest

import nodesure
from tests.graphs import is_same, joined, nested_groups, part_of, planted_graph
from tests.results import assert_levels_agree, levels_of

each_signal = pytest.mark.parametrize("signal", [None, 3])


@each_signal
def test_newcomers_are_placed_at_every_level_and_are_sure(signal):
    (graph, _, groups), is_old = nested_groups(signal=signal), np.arange(240) % 5 > 0
    before = nodesure.fit(part_of(graph, is_old))
    after = before.apply(graph)
    for old, new in zip(levels_of(before), levels_of(after), strict=True):
        assert new[is_old].tolist() == old.tolist()
    assert is_same(groups, levels_of(after)[-1])
    assert (after.nodes["status"][~is_old] == "sure").mean() > 0.9
    assert not after.summary["warnings"]
    assert_levels_agree(after)


@each_signal
@pytest.mark.parametrize("is_labelled", [False, True])
def test_a_new_community_on_one_edge_is_novel_and_never_sure(signal, is_labelled):
    graph, groups = planted_graph(600, degree=16, inside=0.9, signal=signal)
    community = planted_graph(60, n_groups=1, signal=None)[0]
    if signal:  # they look like one old cluster, so only their edges give them away
        community = replace(community, features=graph.features[groups == 0][:60] + 0.1)
    labels = {row: "abc"[groups[row]] for row in range(30)} if is_labelled else None
    before = nodesure.fit(part_of(graph, np.arange(600) < 540), labels=labels)
    after = before.apply(joined(graph, community, [(0, 0)]))
    nodes = after.nodes
    usual, foreign = nodes[540:600], nodes[600:]
    assert set(foreign["reason"]) == {"in a new community"} and not foreign["sure_level"].any()
    assert foreign["novelty"].min() > nodes["novelty"][:600].quantile(0.95)
    assert (usual["status"] == "sure").mean() > 0.9
    assert any("60 new nodes" in warning for warning in after.summary["warnings"])
