"""What a few labels give: classes, sets, rankings, novelty and suggestions."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import normalize

import nodesure
from benchmarks.measures import SPLITS, calibration_error, dataset, default_fit, risk_area
from benchmarks.tables import kept, print_table
from nodesure.labels.conformal import least_rank
from nodesure.labels.labelling import LabelOptions
from nodesure.pipeline.model import classify
from nodesure.reproduce.scoring import split_nodes
from nodesure.runtime.run import Run

COVERAGE = 0.9
RANKING_MEASURES = average_precision_score, roc_auc_score


def classified(name, rows, label_all=True):
    result, labels = default_fit(name), dataset(name)[1]
    given = dict(zip(result.graph.ids[rows], map(str, labels[rows]), strict=True))
    return result.classify(given, label_all=label_all)


def covered(nodes, truth):
    """Whether each node's set holds its class, and the set's size."""
    sets = [text.split("|") if text else [] for text in nodes["label_set"]]
    holds = [str(own) in each for own, each in zip(truth, sets, strict=True)]
    return np.array(holds), np.array([len(each) for each in sets])


def chosen_rows(labels, regime, seed):
    """The labelled nodes and the test nodes."""
    train, validation, test = split_nodes(labels, seed)
    pool = np.concatenate([train, validation])
    if regime == "a fifth":
        return pool, test
    if regime != "100:1":
        per_class = int(regime.split()[0])
        return np.concatenate(
            [pool[labels[pool] == each][:per_class] for each in set(labels[pool])]
        ), test
    # The smallest class is thinned to a hundredth of the largest, among labels and tests alike.
    sizes = np.bincount(labels[labels >= 0])
    rare, share = sizes.argmin(), min(sizes.max() / sizes.min() / 100, 1)

    def thinned(rows):
        members = rows[labels[rows] == rare]
        return np.setdiff1d(rows, members[max(1, round(share * len(members))) :])

    return thinned(pool), thinned(test)


def split_conformal_size(embeddings, labels, seed):
    """The plain method: a linear model on the training nodes, cut on the validation nodes."""
    train, validation, test = split_nodes(labels, seed)
    model = LogisticRegression(C=16, max_iter=500).fit(embeddings[train], labels[train])
    probabilities = np.zeros((len(labels), labels.max() + 1))
    probabilities[:, model.classes_] = model.predict_proba(embeddings)
    scores = np.sort(probabilities[validation, labels[validation]])
    cut = scores[least_rank(len(scores), COVERAGE) - 1]
    return (probabilities[test] >= cut).sum(axis=1).mean()


@kept()
def label_figures(name, regime, splits=SPLITS):
    labels, runs = dataset(name)[1], []
    for seed in range(splits):
        given, test = chosen_rows(labels, regime, seed)
        nodes, truth = classified(name, given).nodes.iloc[test], labels[test].astype(str)
        right, confidence = nodes["label"].to_numpy() == truth, nodes["label_confidence"].to_numpy()
        holds, sizes = covered(nodes, truth)
        figures = {
            "accuracy": 100 * right.mean(),
            "aurc": risk_area(right, confidence),
            "ece": calibration_error(right, confidence),
            "coverage": 100 * holds.mean(),
            "size": sizes.mean(),
        }
        if regime == "a fifth":
            figures["plain_size"] = split_conformal_size(default_fit(name).embeddings, labels, seed)
        runs.append(figures)
    return {key: np.mean([run[key] for run in runs]) for key in runs[0]}


@kept()
def novelty_area():
    """Cora, with a fifth of classes 4 to 6 labelled: finding classes 0 to 2."""
    labels, areas = dataset("cora")[1], []
    for seed in range(SPLITS):
        given, test = chosen_rows(labels, "a fifth", seed)
        novelty = classified("cora", given[labels[given] >= 4]).nodes["novelty"].to_numpy()
        test = test[labels[test] != 3]
        areas.append(roc_auc_score(labels[test] <= 2, novelty[test]))
    return 100 * np.mean(areas)


@kept()
def suggestion_gain(name, count=40, repeats=5):
    """Accuracy after two labels a class and `count` more, suggested or drawn at random."""
    labels, accuracies = dataset(name)[1], []
    for seed in range(repeats):
        given, test = chosen_rows(labels, "2 a class", seed)
        suggested = classified(name, given).suggest(count).index.to_numpy()
        pair = []
        for more in (suggested[labels[suggested] >= 0], test[:count]):
            rest = np.setdiff1d(test, more)
            predicted = classified(name, np.concatenate([given, more])).nodes["label"].to_numpy()
            pair.append(100 * np.mean(predicted[rest] == labels[rest].astype(str)))
        accuracies.append(pair)
    return np.mean(accuracies, axis=0)


@kept()
def drawn_figures(name, count, draws, is_noise=False):
    """In percent, over random draws of `count` labels. Noise is three classes dealt by chance."""
    fitted, labels, runs, by_class = default_fit(name), dataset(name)[1], [], []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        truth = rng.integers(3, size=len(labels)) if is_noise else labels
        given, test = np.split(rng.permutation(np.flatnonzero(truth >= 0)), [count])
        known = np.full(len(truth), None)
        known[given] = truth[given].astype(str)
        result, _ = classify(
            fitted, fitted.model, known, LabelOptions(COVERAGE, label_all=True), Run(0)
        )
        nodes, shown = result.nodes.iloc[test], result.summary["labels"]
        holds, sizes = covered(nodes, truth[test])
        by_class.append([holds[truth[test] == each].mean() for each in range(truth.max() + 1)])
        shown_coverage = sum(
            each["coverage"] * each["labelled"] / count for each in shown["per_class"].values()
        )
        right = balanced_accuracy_score(truth[test].astype(str), nodes["label"].to_numpy(str))
        runs.append([holds.mean(), shown_coverage, right, shown["balanced_accuracy"], sizes.mean()])
    *shares, size = np.mean(runs, axis=0)
    error = np.std(runs, axis=0)[0] / np.sqrt(draws)
    shares = [shares[0], error, np.mean(by_class, axis=0).min(), *shares[1:]]
    return [*(100 * share for share in shares), f"{size:.2f}"]


def print_draws(title, cases):
    header = ("Graph", "Labels", "Draws", "Coverage", "Standard error", "Least covered class")
    header += ("Coverage shown", "Balanced accuracy", "Balanced accuracy shown", "Set size")
    print_table(title, header, ((*case[:3], *drawn_figures(*case)) for case in cases))


def coverage():
    names = ("cora", "citeseer", "amazon_photo")
    print_draws("Few labels", [(name, count, 400) for name in names for count in (19, 29)])
    print_draws("Labels that are noise", [("cora", 29, 400, True)])
    half = len(dataset("reddit_banned")[1]) // 2
    print_draws("Rare classes", [("reddit_banned", half, 20), ("cora", 400, 100)])


def binary_draws(labels, count):
    """Labelled nodes, with two of the rare class at least, and test nodes. 0 stands for half."""
    rng, known = np.random.default_rng(0), np.flatnonzero(labels >= 0)
    for _ in range(20 if count else 5):
        while labels[(order := rng.permutation(known))[: count or len(known) // 2]].sum() < 2:
            pass
        yield np.split(order, [count or len(known) // 2])


def ranking_figures(result, labels, count):
    figures = []
    for given, test in binary_draws(labels, count):
        labelled = result.classify(dict(zip(result.graph.ids[given], labels[given], strict=True)))
        scores = labelled.probabilities["probability_1"].to_numpy()[test]
        figures.append([each(labels[test], scores) for each in RANKING_MEASURES])
    return 100 * np.mean(figures, axis=0)


@kept()
def our_ranking(name, count):
    graph, labels, _ = dataset(name)
    return ranking_figures(nodesure.fit(graph), labels, count)


@kept(of_peer=True)
def boosted_ranking(name, count):
    """On own and neighbour-averaged features, tuned by cross-validation on the same labels."""
    graph, labels, _ = dataset(name)
    own, figures = sp.csr_array(graph.features).toarray(), []
    inputs = np.hstack([own, normalize(graph.adjacency, "l1") @ own])
    trees = HistGradientBoostingClassifier(
        learning_rate=0.05, max_features=0.3, max_bins=32, random_state=0
    )
    grid = {"max_depth": [2, 5], "max_iter": [50, 200], "min_samples_leaf": [5 if count else 20]}
    for given, test in binary_draws(labels, count):
        folds = min(3, int(labels[given].sum()))
        tuned = GridSearchCV(trees, grid, scoring="average_precision", cv=folds)
        scores = tuned.fit(inputs[given], labels[given]).decision_function(inputs[test])
        figures.append([each(labels[test], scores) for each in RANKING_MEASURES])
    return 100 * np.mean(figures, axis=0)


def ranking():
    cases = [(name, count) for name in ("tolokers", "reddit_banned") for count in (100, 0)]
    rows = (
        (*(case[0], case[1] or "half"), *our_ranking(*case), *boosted_ranking(*case))
        for case in cases
    )
    header = ("Graph", "Labels", "Average precision", "AUROC", "Trees' precision", "Trees' AUROC")
    print_table("Ranking a rare class", header, rows)


def bitcoin():
    """An account is bad if its mean rating, of three or more, is negative. Ratings are not read."""
    file = Path(os.environ["NODESURE_DATA"], "files/soc-sign-bitcoinotc.csv.gz")
    result = nodesure.fit(file, weight="none")
    ratings = pd.read_csv(file, header=None).groupby(1)[2].agg(["mean", "size"]).query("size >= 3")
    labels = np.full(len(result.nodes), -1)
    labels[result.graph.rows_of(ratings.index)] = ratings["mean"] < 0
    rows = [(100, *ranking_figures(result, labels, 100))]
    print_table("Bitcoin OTC", ("Labels", "Average precision", "AUROC"), rows)


@kept()
def unlike_figures(name, count):
    """Each class in turn has no labels. Left without one: the share of it, and of the others."""
    labels, rng, figures = dataset(name)[1], np.random.default_rng(0), []
    for missing in range(labels.max() + 1):
        given, rest = np.split(rng.permutation(np.flatnonzero(labels != missing)), [count])
        is_blank = classified(name, given, label_all=False).nodes["label"].isna().to_numpy()
        rest = rest[np.isin(labels[rest], labels[given])]
        figures.append([is_blank[labels == missing].mean(), is_blank[rest].mean()])
    return 100 * np.mean(figures, axis=0)


def unlike():
    cases = [
        (name, count)
        for name in ("digits", "pbmc68k", "cora", "amazon_photo")
        for count in (30, 300)
    ]
    rows = ((*case, *unlike_figures(*case)) for case in cases)
    print_table(
        "Left without a label", ("Graph", "Labels", "Of the missing class", "Of others"), rows
    )
