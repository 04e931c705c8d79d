"""An id is the same node only if its features or edges bear that out."""

import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp

import nodesure
from nodesure.pipeline.loading import read_model
from nodesure.pipeline.recognition import Fingerprints, KnownNodes, recognise
from nodesure.preprocessing.encoding import ColumnEncoder
from tests.graphs import AWKWARD, graph_of, part_of, planted_graph
from tests.results import FORMAT_1

N = 600
GROUPS = np.arange(N) % 3
CENTRES = np.random.default_rng(99).normal(size=(3, 24))
each_seed = pytest.mark.parametrize("seed", range(1, 6))


def sample(seed, groups=GROUPS, degree=10, features=True):
    """Samples of one population, all with the ids "0", "1", ..."""
    random = np.random.default_rng(seed)
    same_group = groups[:, None] == groups
    chances = np.where(same_group, 0.9 / same_group.mean(), 0.15) * degree / len(groups)
    ends = np.nonzero(np.triu(random.random(chances.shape) < chances))
    values = (CENTRES[groups] + random.normal(size=(len(groups), 24))).astype(np.float32)
    return graph_of(len(groups), *ends, values if features else None)


def recognised(old, new, groups=GROUPS):
    encoder, columns = ColumnEncoder.fit_transform(old)
    known = KnownNodes(old.ids, groups[: old.n_nodes], Fingerprints.of(old, columns))
    rows = recognise(known, new, encoder and encoder.transform(new)).rows
    assert (old.ids[rows[rows >= 0]] == new.ids[rows >= 0]).all()
    return rows >= 0


@pytest.mark.parametrize("name", AWKWARD)
def test_an_unchanged_graph_is_itself_however_alike_its_nodes(name):
    assert recognised(AWKWARD[name], AWKWARD[name], np.zeros(N, np.int64)).all()


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("n_old", [60, 500])
def test_a_graph_that_grows_or_shrinks_keeps_its_nodes(features, n_old):
    whole, old = sample(0, features=features), np.arange(N) < n_old
    assert recognised(part_of(whole, old), whole).tolist() == old.tolist()
    assert recognised(whole, part_of(whole, old)).all()


@each_seed
def test_a_small_graph_survives_a_few_changed_edges(seed):
    old = sample(seed, GROUPS[:30], degree=6, features=False)
    ends = np.array(sp.triu(old.adjacency).coords)[:, ::-1][:, 2:]
    assert recognised(old, graph_of(30, *np.c_[ends, [0, 29]])).sum() >= 29


@each_seed
@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("degree", [3, 100])
@pytest.mark.parametrize("groups", [GROUPS, np.sort(GROUPS)], ids=["in turns", "sorted"])
def test_another_sample_in_the_same_order_is_all_new(seed, features, degree, groups):
    first, second = (sample(each, groups, degree, features) for each in (0, seed))
    assert not recognised(first, second, groups).any()


@each_seed
def test_one_category_in_common_proves_nothing(seed):
    first, second = (
        replace(each, features=(each.features[:, :1] > CENTRES[GROUPS, :1]).astype(np.float32))
        for each in (sample(0), sample(seed))
    )
    assert not recognised(first, second).any()


def test_either_kind_of_evidence_is_enough():
    old, other = sample(0), sample(1)
    assert recognised(old, replace(old, features=other.features)).all()
    assert recognised(old, replace(other, features=old.features)).all()
    drifted = old.features + 0.2 * (other.features - CENTRES[GROUPS]).astype(np.float32)
    assert recognised(old, replace(other, features=drifted)).mean() > 0.99


def test_a_few_strangers_stand_out_by_their_features_when_all_edges_are_new():
    old, new, is_same = sample(0), sample(1), np.arange(N) >= 12
    new.features[is_same] = old.features[is_same]
    found = recognised(old, new)
    assert found[is_same].all() and found[~is_same].sum() <= 1


def test_most_edges_may_turn_over():
    old, other = sample(0, features=False), sample(1, features=False)
    edges = sp.triu(old.adjacency, format="coo")
    kept = np.random.default_rng(0).random(edges.nnz) < 0.4
    ends = np.hstack([np.array(edges.coords)[:, kept], other.adjacency.nonzero()])
    assert recognised(old, graph_of(N, *ends)).mean() > 0.9


@each_seed
@pytest.mark.parametrize("n_same", [0, 30, 300, 590])
def test_reused_barcodes_are_told_from_cells_measured_again(seed, n_same):
    old, new = sample(0).features, sample(seed).features
    is_same = np.random.default_rng(seed).permutation(N) < n_same
    new[is_same] = old[is_same]
    found = recognised(nodesure.read_graph(old, knn=10), nodesure.read_graph(new, knn=10))
    assert found[is_same].all() and found[~is_same].sum() <= 0.01 * N


@each_seed
@pytest.mark.parametrize("features", [True, False])
def test_a_few_colliding_ids_are_new(seed, features):
    second = sample(seed, features=features)
    second = replace(second, ids=np.where(np.arange(N) < 20, second.ids, "x" + second.ids))
    assert not recognised(sample(0, features=features), second).any()


@cache
def labelled():
    labels = {str(row): "abc"[GROUPS[row]] for row in range(300)}
    return nodesure.fit(sample(0), clusters=3, labels=labels)


def test_a_second_sample_is_treated_as_if_renamed():
    groups = np.random.default_rng(0).permutation(GROUPS)
    second = sample(1, groups)
    found = labelled().apply(second)
    assert found.nodes["new"].all() and found.nodes["given_label"].isna().all()
    assert np.mean(found.nodes["label"] == np.array(list("abc"))[groups]) > 0.95
    assert any("600 of 600 shared ids" in warning for warning in found.summary["warnings"])


def test_users_can_say_so_outright():
    same = labelled().apply(sample(1), same_nodes=True).nodes
    assert not same["new"].any() and same["given_label"].count() == 300
    other = labelled().apply(sample(0), same_nodes=False).nodes
    assert other["new"].all() and not other["given_label"].count()


@pytest.mark.parametrize("method", ["auto", "vgcl", "vgecle"])
def test_a_model_of_edges_alone_refuses_another_sample(method):
    first, second = (planted_graph(120, signal=None, seed=seed)[0] for seed in (0, 1))
    result = nodesure.fit(first, clusters=3, method=method, epochs=1)
    with pytest.raises(nodesure.InputError, match="--same-nodes"):
        result.apply(second)
    assert not result.apply(second, same_nodes=True).nodes["new"].any()


def test_match_is_not_fooled():
    options = {"clusters": 3, "match": labelled()}
    with pytest.raises(nodesure.InputError, match="--same-nodes"):
        nodesure.fit(sample(1), **options)
    assert nodesure.fit(sample(1), same_nodes=True, **options).summary["match"]["kept"] > 0.95
    without_features = nodesure.fit(sample(0).without_features(), **options)
    assert without_features.summary["match"]["shared_nodes"] == N


def test_an_audit_keeps_the_given_clusters_of_the_nodes_that_it_knows():
    wrong = {str(row): "abc"[(GROUPS[row] + (row < 30)) % 3] for row in range(N - 20)}
    audited = nodesure.audit(sample(0), wrong)
    again = audited.apply(sample(0)).nodes.drop(columns="new")
    assert again.equals(audited.nodes)
    others = audited.apply(sample(1)).nodes["cluster"][:30]
    assert np.mean(others == np.array(list("abc"))[GROUPS[:30]]) > 0.9


def test_a_released_folder_is_not_fooled_and_a_lone_model_still_applies(tmp_path):
    saved = nodesure.load(FORMAT_1 / "planted")
    order = np.random.default_rng(0).permutation(saved.graph.n_nodes)
    shuffled = replace(part_of(saved.graph, order), ids=saved.graph.ids)
    others = saved.apply(shuffled)
    assert any("48 of 48 shared ids" in warning for warning in others.summary["warnings"])
    assert others.nodes["new"].all() and others.nodes["given_label"].isna().all()
    assert others.nodes["cluster"].tolist() == saved.nodes["cluster"][order].tolist()
    shutil.copy(FORMAT_1 / "planted" / "model.safetensors", tmp_path)
    again = replace(saved, model=read_model(tmp_path)).apply(saved.graph)
    assert again.nodes["given_label"].tolist() == saved.nodes["given_label"].tolist()
    assert any("by id alone" in warning for warning in again.summary["warnings"])
