"""A model on a grown graph, and after an interruption."""

import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import nodesure
from nodesure.pipeline.numbering import matching
from nodesure.reproduce.scoring import rightly_clustered
from tests.graphs import nested_groups, part_of, planted_graph
from tests.results import assert_levels_agree


@pytest.mark.parametrize("signal", [1.0, None])
def test_a_grown_graph_keeps_its_clusters_and_its_space(signal):
    graph, groups = planted_graph(2000, 4, inside=0.6, signal=signal)
    old = np.random.default_rng(0).random(2000) > 0.1
    before = nodesure.fit(part_of(graph, old), clusters=4)
    after = before.apply(graph)
    clusters = after.nodes["cluster"].to_numpy()
    right = rightly_clustered(groups, clusters)
    assert after.nodes["new"].tolist() == (~old).tolist()
    assert np.mean(clusters[old] == before.nodes["cluster"]) > 0.95
    assert right[~old].mean() > right[old].mean() - 0.05
    assert np.mean((after.embeddings[old] * before.embeddings).sum(axis=1)) > 0.95


def test_apply_names_what_is_missing():
    graph, _ = planted_graph(90)
    with pytest.raises(nodesure.InputError, match="--nodes"):
        nodesure.fit(graph).apply(graph.without_features())
    with pytest.raises(nodesure.InputError, match="shares no id"):
        nodesure.fit(graph.without_features()).apply(replace(graph, ids="x" + graph.ids))


def test_another_graph_under_the_same_ids_is_noticed():
    result = nodesure.fit(planted_graph(signal=None)[0], clusters=3)
    other = result.apply(planted_graph(inside=0, signal=None, seed=1)[0], same_nodes=True)
    assert not result.summary["warnings"]
    assert any("fit again" in warning for warning in other.summary["warnings"])


def test_match_keeps_the_numbers_of_an_earlier_run():
    graph, _ = planted_graph(inside=0.95)
    first = nodesure.fit(graph, clusters=3)
    earlier = replace(
        first, nodes=first.nodes.assign(cluster=first.nodes["cluster"].map({0: 7, 1: 0, 2: 3}))
    )
    second = nodesure.fit(graph, clusters=3, seed=1, match=earlier)
    assert second.nodes["cluster"].tolist() == earlier.nodes["cluster"].tolist()
    chosen = second.clusters["cluster"].to_numpy()[second.memberships.argmax(axis=1).ravel()]
    assert chosen.tolist() == earlier.nodes["cluster"].tolist()


def test_matching_reports_splits_and_merges():
    earlier = np.repeat([0, 0, 1, 2, -1], [30, 20, 25, 15, 10])
    clusters = np.repeat([3, 2, 1, 1, 0], [30, 20, 25, 15, 10])
    numbers, account = matching(clusters, 4, earlier, np.arange(4))
    assert numbers.tolist() == [5, 1, 4, 0]
    assert account["splits"] == [{"old": 0, "into": [0, 4]}]
    assert account["merges"] == [{"old": [1, 2], "into": 1}]
    assert (account["new"], account["gone"]) == ([4, 5], [3])  # 2 is merged, not gone


class Interrupted(nodesure.Progress):
    def __init__(self, at=None):
        self.at, self.notices = at, []

    def advance(self, stage, done, total):
        if stage == self.at:
            raise KeyboardInterrupt

    def notice(self, message):
        self.notices.append(message)


def test_an_interrupted_fit_resumes_to_the_same_result(tmp_path, monkeypatch):
    monkeypatch.setattr("nodesure.runtime.run.WORTH_SAVING", 0)
    graph, folder = planted_graph()[0], tmp_path / "partial"
    options = {"clusters": 3, "checkpoints": folder}
    for seed in (0, 1):
        with pytest.raises(KeyboardInterrupt):
            nodesure.fit(graph, seed=seed, progress=(heard := Interrupted("Placing")), **options)
        assert not heard.notices  # another seed's stages are not taken up
    resumed = nodesure.fit(graph, progress=(heard := Interrupted()), **options)
    assert [notice.split(":")[0] for notice in heard.notices] == ["Features", "Signal", "Tree"]
    (other_seeds,) = folder.iterdir()
    assert os.name == "nt" or other_seeds.stat().st_mode & 0o077 == 0
    nodesure.fit(graph, seed=1, progress=(heard := Interrupted()), **options)
    assert len(heard.notices) == 3 and not folder.exists()
    np.testing.assert_array_equal(resumed.embeddings, nodesure.fit(graph, clusters=3).embeddings)


@settings(max_examples=8, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    st.lists(
        st.text(st.characters(codec="utf-8"), min_size=1), min_size=30, max_size=30, unique=True
    )
)
def test_any_ids_survive_saving_and_loading(tmp_path_factory, ids):
    graph = replace(planted_graph(30, inside=1)[0], ids=np.array(ids, dtype=object))
    result, folder = nodesure.fit(graph, clusters=3), tmp_path_factory.mktemp("run")
    result.save(folder)
    loaded = nodesure.load(folder)
    pd.testing.assert_frame_equal(loaded.nodes, result.nodes)
    pd.testing.assert_frame_equal(loaded.clusters, result.clusters)
    assert loaded.summary == result.summary
    assert loaded.model.ids.tolist() == ids


def test_a_fit_of_one_cluster_never_warns_of_drift():
    graph = planted_graph(inside=0, signal=None)[0]
    result = nodesure.fit(graph)
    assert len(result.clusters) == 1
    for each in (result, result.apply(graph), result.apply(planted_graph()[0], same_nodes=True)):
        assert not any("was fitted" in warning for warning in each.summary["warnings"])


def test_match_keeps_the_numbers_at_every_level():
    graph, rows = nested_groups()[0], np.arange(240)
    # Clusters are numbered by size, so the two runs would number them in opposite orders.
    shrunk = [part_of(graph, rows % 40 >= lost) for lost in (rows // 40, 5 - rows // 40)]
    first = nodesure.fit(shrunk[0], clusters=3)
    unmatched, matched = (
        nodesure.fit(shrunk[1], clusters=3, match=match) for match in (None, first)
    )
    for count in (3, 6):
        old, other, new = (
            each.cut(clusters=count).nodes.set_index("id")["cluster"]
            for each in (first, unmatched, matched)
        )
        both = old.index.intersection(new.index)
        assert new[both].tolist() == old[both].tolist() != other[both].tolist()
    assert_levels_agree(matched)
