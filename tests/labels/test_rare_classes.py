"""Probabilities of every class, ranked lists, true shares, and nodes that get no label."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from scipy.special import expit
from scipy.stats import zscore
from sklearn.metrics import average_precision_score, roc_auc_score
from typer.testing import CliRunner

import nodesure
from nodesure.cli.app import app
from nodesure.labels import classifier as classifying
from nodesure.labels.classifier import Classifier, Nodes
from tests.graphs import planted_graph

SIZE = 4000


@cache
def fitted():
    """A result, and who is a fraud: about 6%, mostly by one feature."""
    graph, _ = planted_graph(SIZE, 2, degree=4, width=3)
    chances = expit(2.5 * zscore(graph.features[:, 0]) - 5)
    return nodesure.fit(graph), np.random.default_rng(0).random(SIZE) < chances


def labels_of(rows):
    result, is_fraud = fitted()
    return pd.Series(np.where(is_fraud, "fraud", "ok"), result.graph.ids).iloc[rows]


@cache
def half_labelled():
    return fitted()[0].classify(labels_of(slice(SIZE // 2)))


def run(*arguments):
    outcome = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return outcome


def assert_figures_follow_from_the_table(result):
    table, report = result.held_out, result.summary["labels"]
    arguments = table["given_label"] == "fraud", table["probability_fraud"]
    for key, measure in {
        "average_precision": average_precision_score,
        "auroc": roc_auc_score,
    }.items():
        expected = measure(*arguments, sample_weight=table["weight"])
        assert report["per_class"]["fraud"][key] == pytest.approx(expected, abs=1e-4)
    is_right = (table["probability_fraud"] > 0.5) == arguments[0]
    assert report["accuracy"] == pytest.approx(
        np.average(is_right, weights=table["weight"]), abs=1e-4
    )


def test_saved_tables_give_every_figure_again(tmp_path):
    half_labelled().save(tmp_path / "run")
    result, is_fraud = nodesure.load(tmp_path / "run"), fitted()[1][SIZE // 2 :]
    assert_figures_follow_from_the_table(result)
    table = pd.read_csv(tmp_path / "run/probabilities.csv", index_col="id")
    assert table.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-5)
    found = roc_auc_score(is_fraud, table["probability_fraud"][SIZE // 2 :])
    assert result.summary["labels"]["per_class"]["fraud"]["auroc"] == pytest.approx(found, abs=0.04)
    pd.testing.assert_frame_equal(result.apply(result.graph).held_out, result.held_out)


def test_a_list_reaches_the_precision_or_recall_that_was_asked_for():
    result, is_fraud = half_labelled(), fitted()[1]
    precise, thorough = result.rank("Fraud", precision=0.4), result.rank("fraud", recall=0.9)
    assert is_fraud[precise.index].mean() == pytest.approx(0.4, abs=0.12)
    assert is_fraud[thorough.index].sum() / is_fraud[SIZE // 2 :].sum() == pytest.approx(
        0.9, abs=0.08
    )
    assert precise.attrs["precision"] >= 0.4 and thorough.attrs["recall"] >= 0.9
    assert thorough["probability"].is_monotonic_decreasing and thorough["given_label"].isna().all()
    assert result.rank("fraud", 5)["id"].tolist() == thorough["id"][:5].tolist()


def test_a_stated_share_undoes_labels_that_overstate_a_class(tmp_path):
    result, is_fraud = fitted()
    rows = np.r_[np.flatnonzero(is_fraud)[:150], np.flatnonzero(~is_fraud)[:150]]
    labels_of(rows).rename("class").rename_axis("id").to_csv(tmp_path / "labels.csv")
    result.save(tmp_path / "run")
    share = f"fraud={is_fraud.mean():.1%}"
    run(
        "classify",
        tmp_path / "run",
        tmp_path / "labels.csv",
        "--share",
        share,
        "--out",
        tmp_path / "next",
    )
    stated, plain = nodesure.load(tmp_path / "next"), result.classify(labels_of(rows))
    assert stated.probabilities["probability_fraud"].mean() == pytest.approx(
        is_fraud.mean(), rel=0.25
    )
    assert plain.probabilities["probability_fraud"].mean() > 2 * is_fraud.mean()
    assert_figures_follow_from_the_table(stated)

    listed = run("rank", tmp_path / "next", "fraud", "--recall", 0.5, "--count", 12)
    assert "a precision of" in listed.stderr
    answered = pd.read_csv(io.StringIO(listed.stdout)).assign(verdict=["a", "b"] * 6)
    assert result.classify(answered).summary["labels"]["classes"] == ["a", "b"]


def test_among_very_many_labels_a_rare_class_keeps_its_own_and_its_share(monkeypatch):
    monkeypatch.setattr(classifying, "MOST_TRAINING", 600)
    result, is_fraud = fitted()[0].classify(labels_of(slice(3000))), fitted()[1]
    assert (result.held_out["given_label"] == "fraud").sum() == min(is_fraud[:3000].sum(), 300)
    assert result.probabilities["probability_fraud"].mean() == pytest.approx(
        is_fraud.mean(), rel=0.3
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: half_labelled().rank("theft"), "No label is 'theft'"),
        (lambda: half_labelled().rank("fraud", precision=90), "at most 1"),
        (lambda: half_labelled().rank("fraud", precision=1), "No cut reaches"),
        (lambda: fitted()[0].rank("fraud"), "Run classify"),
        (lambda: fitted()[0].classify(labels_of(slice(99)), shares={"fraud": 2}), "give 0.02"),
        (
            lambda: fitted()[0].classify(labels_of(slice(99)), shares={"fraud": 0.2, "ok": 0.2}),
            "add up",
        ),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(nodesure.InputError, match=message):
        call()


@cache
def four_groups():
    graph, groups = planted_graph(800, 4, inside=0.9, signal=2)
    return nodesure.fit(graph), groups


def test_a_class_that_was_never_labelled_gets_no_label():
    result, groups = four_groups()
    labels = {row: groups[row] for row in range(80) if groups[row]}
    labelled = result.classify(labels)
    is_blank = labelled.nodes["label"].isna()
    assert is_blank[groups == 0].mean() > 0.85 and is_blank[groups > 0].mean() < 0.03
    assert labelled.summary["labels"]["n_unlike"] == is_blank.sum()
    assert not labelled.nodes["label_confidence"][is_blank].any()
    assert labelled.apply(result.graph).nodes["label"].isna().equals(is_blank)
    assert result.classify(labels, label_all=True).nodes["label"].notna().all()


def test_only_types_with_labels_get_labels_and_suggestions():
    result, groups = four_groups()
    types = np.where(np.arange(800) < 300, "paper", "author").astype(object)
    typed = replace(result, graph=replace(result.graph, types=types))
    labelled = typed.classify({row: groups[row] for row in range(80)})
    assert labelled.nodes["label"][:300].notna().mean() > 0.95
    assert labelled.nodes[["label", "label_confidence"]][300:].isna().all(axis=None)
    assert labelled.rank("0").index.max() < 300 and labelled.suggest(30).index.max() < 300
    assert labelled.suggest(30, any_type=True).index.max() >= 300
    features = np.where(types[:, None] == "paper", result.graph.features, np.nan)
    assert (
        replace(typed, graph=replace(typed.graph, features=features)).suggest(30).index.max() < 300
    )


@pytest.mark.parametrize("clue", ["direction", "time"])
def test_direction_and_time_reach_the_classifier(clue):
    graph, rng = planted_graph(600, signal=None)[0], np.random.default_rng(0)
    scores = rng.random(600)
    if clue == "time":
        graph = replace(graph, activity=1.7e9 + 1e7 * np.c_[scores, np.ones(600)])
    else:  # each edge points to the node with the higher score
        order = np.argsort(scores)
        arcs = sp.csr_array(sp.triu(graph.adjacency[order][:, order]))
        graph = replace(graph, arcs=arcs[order.argsort()][:, order.argsort()])
    nodes = Nodes(graph, np.full((600, 4), 0.5, np.float32))
    labels = np.where(np.arange(600) < 100, (scores > 0.7).astype(str), None)
    classifier = Classifier.fit(nodes, labels, 0.9, torch.Generator().manual_seed(0))
    assert roc_auc_score(scores[100:] > 0.7, classifier.predict(nodes)[0][100:, 1]) > 0.9
