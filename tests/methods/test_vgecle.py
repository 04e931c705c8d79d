from dataclasses import replace

import numpy as np
import pytest

from nodesure.errors import InputError, TrainingError
from nodesure.graph import Graph
from nodesure.methods.vgecle import model as vgecle
from nodesure.presets import vgecle_settings
from nodesure.progress import Progress
from nodesure.reproduce.scoring import clustering_scores
from nodesure.storage.model_file import load_model, save_model
from tests.graphs import AWKWARD, graph_of, planted_graph

GRAPH, GROUPS = planted_graph(degree=20, inside=0.85, signal=None)


def settings(method="vgecle", **changes):
    return replace(vgecle_settings(method), first_hidden=128, second_hidden=32, **changes)


def cluster(chosen, graph=GRAPH, n_clusters=3, **options):
    return vgecle.transform(vgecle.fit(graph, n_clusters, chosen, **options), graph)


def accuracy(output):
    return clustering_scores(GROUPS, output.log_probabilities.argmax(axis=1))["acc"]


@pytest.mark.parametrize(
    "method, decoder",
    [("vgecle", "multinomial"), ("vgecle", "bernoulli"), ("vade", "gaussian")],
)
def test_training_beats_no_training(method, decoder):
    untrained = cluster(settings(method, decoder=decoder, pretraining_epochs=0, epochs=0))
    trained = cluster(settings(method, decoder=decoder), retries=0)
    assert accuracy(untrained) + 20 < accuracy(trained)
    np.testing.assert_allclose(np.exp(trained.log_probabilities).sum(axis=1), 1, atol=1e-5)


def test_teachers_draw_neighbours_together():
    def edge_length(teacher_weight):
        output = cluster(settings(teacher_weight=teacher_weight, epochs=8), retries=0)
        sources, targets = GRAPH.adjacency.nonzero()
        gaps = (output.embeddings[sources] - output.embeddings[targets]) / output.spread[targets]
        return np.square(gaps).mean()

    assert edge_length(0.03) < 0.9 * edge_length(0)


@pytest.mark.parametrize("name", [name for name in AWKWARD if not name.endswith("features")])
def test_awkward_graphs_give_finite_rows(name):
    output = cluster(settings(epochs=5, pretraining_epochs=3), AWKWARD[name], 2)
    for values in (output.embeddings, output.spread, output.log_probabilities):
        assert len(values) == AWKWARD[name].n_nodes and np.isfinite(values).all()
    assert len(set(output.log_probabilities.argmax(axis=1))) == 2


def test_the_seed_decides_the_result_and_the_weights_unit_does_not():
    short, heavy = (
        settings(epochs=1, pretraining_epochs=1),
        Graph(GRAPH.ids, GRAPH.adjacency * 4096),
    )
    expected = cluster(short).embeddings
    np.testing.assert_allclose(cluster(short, heavy).embeddings, expected, atol=1e-5)
    assert not np.allclose(cluster(short, seed=1).embeddings, expected)


def test_a_saved_model_places_new_nodes_by_their_edges_to_known_ones(tmp_path):
    known = Graph(GRAPH.ids[:270], GRAPH.adjacency[:270, :270])
    model = vgecle.fit(known, 3, settings(epochs=5))
    save_model(tmp_path / "model", model)
    reversed_graph = Graph(GRAPH.ids[::-1], GRAPH.adjacency[::-1, ::-1])
    output = vgecle.transform(load_model(tmp_path / "model", vgecle.VGECLEModel), reversed_graph)
    expected = vgecle.transform(model, known).embeddings
    np.testing.assert_allclose(output.embeddings[::-1][:270], expected, atol=1e-4)
    assert clustering_scores(GROUPS[270:], output.log_probabilities[29::-1].argmax(1))["acc"] > 85
    with pytest.raises(InputError, match="shares no node id"):
        vgecle.transform(model, Graph("other " + GRAPH.ids, GRAPH.adjacency))


def test_a_collapse_is_retried_and_never_returned():
    class Notices(Progress, list):
        notice = list.append

    violent, notices = settings(learning_rate=3.0, epochs=5), Notices()
    with pytest.raises(TrainingError):
        vgecle.fit(GRAPH, 3, violent, retries=0)
    model = vgecle.fit(GRAPH, 3, violent, progress=notices, retries=3)
    assert notices and model.settings.learning_rate == pytest.approx(3 / 10 ** len(notices))
    assert len(set(vgecle.transform(model, GRAPH).log_probabilities.argmax(axis=1))) > 1


@pytest.mark.parametrize(
    "graph, n_clusters, message",
    [
        (graph_of(vgecle.MAX_NODES + 1, [0], [1]), 2, "limited to 100,000"),
        (graph_of(4, [], []), 2, "has none"),
        (AWKWARD["three nodes"], 4, "1 to 3 clusters"),
    ],
)
def test_impossible_jobs_are_refused_up_front(graph, n_clusters, message):
    with pytest.raises(InputError, match=message):
        vgecle.fit(graph, n_clusters, settings())
