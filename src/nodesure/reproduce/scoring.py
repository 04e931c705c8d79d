"""Scores against true labels. A label of -1 is unknown, and its node is left out."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from scipy.optimize import linear_sum_assignment
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import normalize

from nodesure.arrays import Integers, Mask

INVERSE_PENALTIES = (1, 4, 16, 64, 256)


class Split(NamedTuple):
    train: Integers
    validation: Integers
    test: Integers


class Probe(NamedTuple):
    """A linear classifier's results. `right` and `confidence` have a value per test node."""

    test: Integers
    right: Mask
    confidence: npt.NDArray[np.float64]


def split_nodes(labels: Integers, seed: int) -> Split:
    """A random tenth of the labelled nodes to train on, a tenth to validate, the rest to test."""
    nodes = np.random.default_rng(seed).permutation(np.flatnonzero(labels >= 0))
    size = len(nodes) // 10
    return Split(nodes[:size], nodes[size : 2 * size], nodes[2 * size :])


def probe(embeddings: Any, labels: Integers, seed: int) -> Probe:
    """Logistic regression on unit-length rows, with its penalty chosen on the validation nodes."""
    rows = normalize(embeddings)
    train, validation, test = split_nodes(labels, seed)
    best_accuracy = -1.0
    for inverse_penalty in INVERSE_PENALTIES:
        classifier = LogisticRegression(C=inverse_penalty, max_iter=500)
        classifier.fit(rows[train], labels[train])
        accuracy = float(classifier.score(rows[validation], labels[validation]))
        if accuracy > best_accuracy:
            best_accuracy, best = accuracy, classifier
    probabilities = best.predict_proba(rows[test])
    right = best.classes_[probabilities.argmax(axis=1)] == labels[test]
    return Probe(test, right, probabilities.max(axis=1))


def rightly_clustered(labels: Integers, clusters: Integers) -> Mask:
    """Per labelled node: whether the best pairing of clusters with classes gives it its class."""
    known = labels >= 0
    classes = np.unique(labels[known], return_inverse=True)[1]
    groups = np.unique(clusters[known], return_inverse=True)[1]
    paired_classes, paired_groups = linear_sum_assignment(-contingency_matrix(classes, groups))
    class_of_group = np.full(groups.max() + 1, -1)
    class_of_group[paired_groups] = paired_classes
    right: Mask = class_of_group[groups] == classes
    return right


def clustering_scores(labels: Integers, clusters: Integers) -> dict[str, float]:
    """Accuracy under the Kuhn-Munkres pairing (`acc`) and `nmi`, in percent."""
    known = labels >= 0
    return {
        "acc": 100 * float(rightly_clustered(labels, clusters).mean()),
        "nmi": 100 * float(normalized_mutual_info_score(labels[known], clusters[known])),
    }


def largest_class_share(labels: Integers) -> float:
    """The accuracy of one cluster for all, in percent."""
    return clustering_scores(labels, np.zeros_like(labels))["acc"]
