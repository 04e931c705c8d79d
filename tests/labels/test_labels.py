from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

import nodesure
from nodesure.labels.classifier import Classifier, Nodes
from nodesure.labels.validation import validate
from nodesure.report.page import render_page
from tests.graphs import planted_graph

NAMES = np.array(["007", "1.0", "fraud ring", "é"], dtype=object)


@cache
def fitted(inside=0.5):
    graph, groups = planted_graph(3000, 4, degree=6, inside=inside, signal=0.7)
    return nodesure.fit(graph, clusters=4), NAMES[groups]


def classified(rows, inside=0.5, **options):
    result, truth = fitted(inside)
    return result.classify(
        dict(zip(result.graph.ids[rows], truth[rows], strict=True)), **options
    ), truth


@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_sets_cover_and_confidence_is_calibrated(coverage):
    result, truth = classified(np.arange(600), coverage=coverage)
    nodes, truth = result.nodes[600:], truth[600:]
    covered = [own in each.split("|") for own, each in zip(truth, nodes["label_set"], strict=True)]
    accuracy = np.mean(nodes["label"] == truth)
    assert np.mean(covered) == pytest.approx(coverage, abs=0.04)
    assert nodes["label_confidence"].mean() == pytest.approx(accuracy, abs=0.04)
    assert result.summary["labels"]["accuracy"] == pytest.approx(accuracy, abs=0.05)
    assert result.summary["labels"]["retention"]["accuracy"][2] > accuracy + 0.05


@pytest.mark.parametrize(("count", "is_noise"), [(19, False), (29, True)])
def test_few_labels_cover_on_average_and_their_figures_do_not_flatter(count, is_noise):
    graph, groups = planted_graph(300, 3, degree=6, inside=0.6)
    embeddings = graph.features / np.linalg.norm(graph.features, axis=1, keepdims=True)
    rng, figures = np.random.default_rng(0), []
    for _ in range(100):
        truth = rng.permutation(groups) if is_noise else groups
        given, rest = np.split(rng.permutation(300), [count])
        labels = np.full(300, None)
        labels[given] = NAMES[truth[given]]
        generator = torch.Generator().manual_seed(0)
        classifier = Classifier.fit(Nodes(graph, embeddings), labels, 0.9, generator)
        probabilities, sets = classifier.predict(Nodes(graph, embeddings))
        is_own = classifier.classes == NAMES[truth[rest], None]
        right = is_own[np.arange(len(rest)), probabilities[rest].argmax(axis=1)].mean()
        shown = validate(classifier)["balanced_accuracy"]
        figures.append([(sets[rest] & is_own).any(axis=1).mean(), shown - right])
    coverage, flattery = np.mean(figures, axis=0)
    assert coverage == pytest.approx(0.9, abs=0.02)
    assert flattery < 0.04


def test_a_rare_class_that_cannot_be_predicted_is_covered_and_not_suspected():
    result, _ = fitted()
    truth = np.where(np.random.default_rng(0).random(3000) < 0.05, "banned", "fine")
    labelled = result.classify(dict(zip(result.graph.ids[:1500], truth[:1500], strict=True)))
    report, sets = labelled.summary["labels"], labelled.nodes["label_set"][1500:]
    for name in ("banned", "fine"):
        assert sets[truth[1500:] == name].str.contains(name).mean() > 0.85
    assert report["accuracy"] > 0.9
    assert report["balanced_accuracy"] == pytest.approx(0.5, abs=0.02)
    assert report["n_suspect"] <= 2
    assert b"a balanced accuracy of 50%" in render_page(labelled)


def test_predictions_do_not_rest_on_the_order_of_the_known_labels():
    result, _ = classified(np.arange(60))
    ours = result.model.classifier
    turned = replace(ours, known_ids=ours.known_ids[::-1], known_classes=ours.known_classes[::-1])
    nodes = Nodes(
        result.graph, result.embeddings, result.model.columns.transform(result.graph).matrix
    )
    found = [each.predict(nodes) for each in (ours, turned)]
    assert all(map(np.array_equal, *found))


def test_spellings_in_a_label_column_are_one_class():
    nodes = pd.DataFrame({"id": range(6), "kind": ["ok", "OK", "ok", "Bad", "Bad", "bad "]})
    result = nodesure.fit(nx.cycle_graph(6), nodes, label_column="kind")
    assert result.nodes["given_label"].tolist() == ["ok"] * 3 + ["Bad"] * 3


def test_too_few_labels_give_full_sets_and_say_how_many_are_needed():
    result, _ = classified(np.arange(8))
    assert set(result.nodes["label_set"]) == {"|".join(NAMES)}
    assert "at least 9 labels" in result.summary["labels"]["warnings"][0]


def test_random_labels_are_not_passed_off_as_learned():
    result, truth = fitted()
    noise = np.random.default_rng(0).permutation(truth)[:400]
    labelled = result.classify(dict(zip(result.graph.ids[:400], noise, strict=True)))
    assert labelled.summary["labels"]["accuracy"] < 0.33
    assert labelled.nodes["label_confidence"][400:].mean() < 0.33


def test_wrong_labels_are_listed_and_kept():
    result, truth = fitted(0.9)
    labels = dict(zip(result.graph.ids[:200], truth[:200], strict=True)) | {"4": "1.0", "9": "é"}
    labelled = result.classify(labels)
    assert {each["id"] for each in labelled.summary["labels"]["suspect"]} == {"4", "9"}
    assert labelled.nodes["label"][[4, 9]].tolist() == ["1.0", "é"]


def test_a_class_that_was_never_labelled_is_novel_and_suggested():
    result, truth = classified(np.flatnonzero(np.arange(120) % 4), inside=0.9)
    assert roc_auc_score(truth == "007", result.nodes["novelty"]) > 0.98
    suggested = result.suggest(5)
    assert truth[suggested.index[0]] == "007"
    assert suggested["id"].is_unique and suggested["given_label"].isna().all()


def test_one_class_predicts_nothing_but_ranks_its_like():
    result, truth = classified(np.arange(2, 40, 4), inside=0.9)
    assert "label" not in result.nodes
    assert roc_auc_score(truth != "fraud ring", result.nodes["novelty"]) > 0.98


def test_a_column_that_repeats_the_labels_is_never_a_feature():
    graph, groups = planted_graph()
    leaky = replace(graph, features=np.column_stack([graph.features, groups]).astype(np.float32))
    labels = dict(zip(graph.ids[:90], NAMES[groups[:90]], strict=True))
    assert nodesure.fit(leaky, labels=labels).summary["features"] == 16
    with pytest.raises(nodesure.InputError, match="feature 16"):
        nodesure.fit(leaky).classify(labels)
