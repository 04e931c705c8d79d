import doctest

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import nodesure
from nodesure import VGCL, VGECLE, InputError, NodeSure
from nodesure.estimators import models
from nodesure.estimators.points import holds_points
from tests.graphs import planted_graph
from tests.results import nested_graph


def inapplicable(estimator):
    reason = "it takes any estimator with predict_proba for a classifier"
    checks = ("check_estimator_sparse_array", "check_estimator_sparse_matrix")
    return dict.fromkeys(checks, reason)


# The checks' small square and whole-numbered arrays would pass for graphs.
@parametrize_with_checks(
    [NodeSure(3, input="features")],
    expected_failed_checks=inapplicable,
)
def test_the_contract(estimator, check):
    check(estimator)


def test_rows_follow_the_callers_order():
    graph, groups = planted_graph(n_nodes=120, inside=0.95)
    order = np.random.default_rng(0).permutation(120)
    network = nx.Graph()
    network.add_nodes_from(order.tolist())
    network.add_edges_from(np.transpose(graph.adjacency.nonzero()).tolist())
    features, model = graph.features[order], NodeSure(3)

    labels = model.fit_predict(network, nodes=features)
    result = nodesure.fit(network, features, clusters=3)
    assert adjusted_rand_score(groups[order], labels) > 0.9
    assert list(model.ids_) == [str(node) for node in order]
    assert np.array_equal(model.embedding_, result.embeddings[order])
    assert np.array_equal(model.deviation_, result.spread[order])
    assert np.array_equal(model.confidence_, result.nodes["confidence"][order])
    assert model.transform(network, nodes=features) == pytest.approx(model.embedding_, abs=1e-4)
    chances = model.predict_proba(network, nodes=features)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(chances.argmax(axis=1), model.predict(network, nodes=features))


def test_the_examples_hold():
    outcome = doctest.testmod(models)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize(
    ("model", "method"),
    [(VGCL(), "vgcl"), (VGCL(method="infonce"), "infonce"), (VGECLE(3), "vgecle")],
)
def test_a_papers_name_runs_its_model(model, method):
    graph = planted_graph(n_nodes=60)[0]
    fitted = clone(model).set_params(epochs=2).fit(graph)
    assert fitted.result_.summary["settings"]["method"] == method
    assert fitted.transform(graph).shape == fitted.embedding_.shape


@pytest.mark.parametrize("n_clusters", [None, 4])
def test_nodes_that_cannot_be_placed_get_the_clusters_shares(n_clusters):
    model = NodeSure(n_clusters).fit(nested_graph())
    chances = model.predict_proba(nested_graph())
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances[-1] == pytest.approx(model.result_.clusters["size"] / 120, abs=0.01)
    assert model.predict(nested_graph())[-1] == (chances[-1].argmax() if n_clusters else -1)


def test_a_pipeline_predicts_unseen_rows():
    points, groups = make_blobs(200, 8, cluster_std=2, random_state=0)
    pipeline = make_pipeline(StandardScaler(), NodeSure(), LogisticRegression())
    assert pipeline.fit(points[:150], groups[:150]).score(points[150:], groups[150:]) > 0.9
    assert pipeline.predict(points[-1:]) == groups[-1]


def test_sparse_rows_both_fitted_and_unseen():
    points, groups = make_blobs(200, 8, cluster_std=2, random_state=0)
    model = NodeSure(3).fit(sp.csr_array(points[:150]))
    predicted = model.predict(sp.csr_array(points[::-1]))[::-1]
    assert np.array_equal(predicted[:150], model.labels_)
    assert adjusted_rand_score(groups, predicted) > 0.9
    assert model.predict_proba(points[:5]).shape == (5, 3)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("edges.csv", False),
        (nx.path_graph(3), False),
        ([("a", "b"), ("b", "c"), ("c", "d")], False),
        (np.array([[0, 1, 0.5], [1, 2, 0.5], [2, 3, 1], [3, 0, 1]]), False),
        (np.array([[0, 1, 2, 3], [1, 2, 3, 0]]), False),
        (np.ones((4, 4)), False),
        (sp.eye_array(4), False),
        (pd.DataFrame({"year": [1], "size": [1], "source": [0], "target": [1]}), False),
        (pd.DataFrame({"x": [0.5, 1, 2], "y": [1, 2, 3]}), True),
        (np.corrcoef(np.random.default_rng(0).random((4, 3))), False),
        (np.arange(16).reshape(4, 4) - 5, True),
        (np.ones((9, 4), int), True),
        (sp.eye_array(9, 2), True),
    ],
)
def test_features_are_told_from_graphs(source, expected):
    assert holds_points(source) is expected


def test_refusals():
    for model in (VGCL(method="auto"), VGECLE(2, method="vgcl"), VGECLE()):
        with pytest.raises(InputError, match="NodeSure"):
            model.fit(nx.path_graph(5))
    with pytest.raises(InputError, match="input is one of"):
        VGCL(input="points").fit(np.ones((9, 4)))
    with pytest.raises(InputError, match="`nodes` has no use"):
        VGCL(input="features").fit(np.ones((9, 4)), nodes=np.ones((9, 4)))
