from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

import nodesure
from nodesure.embedding.standard_roles import StandardRoles
from nodesure.progress import SILENT
from nodesure.reproduce.embedding_baselines import smoothed_features
from nodesure.reproduce.scoring import probe
from tests.graphs import planted_graph

GRAPH = planted_graph(600, signal=None)[0]
KINDS = np.arange(600) // 3 % 2  # across the groups


def with_senders():
    sources, targets = GRAPH.adjacency.nonzero()
    kept = KINDS[sources] >= KINDS[targets]
    arcs = sp.csr_array((np.ones(kept.sum(), np.float32), (sources[kept], targets[kept])))
    return replace(GRAPH, arcs=arcs)


def with_latecomers():
    first = 1.7e9 + 1e7 * (4 * KINDS + np.random.default_rng(0).normal(size=600))
    return replace(GRAPH, activity=np.c_[first, np.full(600, 1.8e9)])


@pytest.mark.parametrize("make", [with_senders, with_latecomers])
def test_direction_and_time_reach_the_embedding(make, tmp_path):
    result = nodesure.fit(make())
    assert probe(result.embeddings, KINDS, 0).right.mean() > 0.9
    result.save(tmp_path)
    again = nodesure.load(tmp_path).apply(make())
    np.testing.assert_array_equal(again.embeddings, result.embeddings)
    assert result.apply(GRAPH).embeddings.shape == result.embeddings.shape


def test_roles_keep_the_scale_of_the_fit():
    roles = {"a": np.array([1, 3, np.nan]), "same": np.ones(3), "blank": np.full(3, np.nan)}
    found = StandardRoles.fit(roles).transform({"a": np.array([3, np.nan, 1e9])}, 3)
    assert found.tolist() == [[1], [0], [3]]


def test_epochs_change_nothing_and_the_user_is_told():
    class Heard(nodesure.Progress):
        def notice(self, message):
            notices.append(message)

    notices = []
    result = nodesure.fit(GRAPH, epochs=7, progress=Heard())
    assert any("--epochs has no effect" in notice for notice in notices)
    np.testing.assert_array_equal(result.embeddings, nodesure.fit(GRAPH).embeddings)


def accuracy(embeddings, labels):
    return np.mean([probe(embeddings, labels, split).right.mean() for split in range(3)])


def test_cora_beats_its_smoothed_features(data_dir):
    graph, labels = nodesure.load_dataset("cora")
    baseline = smoothed_features(graph.adjacency, graph.features, 0, SILENT)
    assert accuracy(nodesure.fit(graph).embeddings, labels) > accuracy(baseline, labels) + 0.005


def test_coras_edges_alone_beat_deepwalks_figure(data_dir):
    graph, labels = nodesure.load_dataset("cora")
    assert accuracy(nodesure.fit(graph.without_features()).embeddings, labels) > 0.757 + 0.01
