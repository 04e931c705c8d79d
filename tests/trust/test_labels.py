from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import nodesure
from nodesure.trust.conformal import labels_needed, least_probability
from tests.graphs import planted_graph

NAMES = np.array(["007", "1.0", "fraud ring", "é"], dtype=object)


@cache
def fitted(inside=0.5):
    graph, groups = planted_graph(3000, 4, degree=6, inside=inside, signal=0.7)
    return nodesure.fit(graph, clusters=4, epochs=10), NAMES[groups]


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


def test_the_conformal_cut_is_the_exact_order_statistic():
    assert [labels_needed(each) for each in (0.8, 0.9, 0.99)] == [4, 9, 99]
    assert least_probability(np.arange(1, 9) / 10, 0.9) == 0
    assert least_probability(np.arange(1, 10) / 10, 0.9) == 0.1
    assert least_probability(np.arange(1, 100) / 100, 0.9) == 0.1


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
    assert nodesure.fit(leaky, labels=labels, epochs=1).summary["features"] == 16
    with pytest.raises(nodesure.InputError, match="feature 16"):
        nodesure.fit(leaky, epochs=1).classify(labels)
