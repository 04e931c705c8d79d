import numpy as np
import pytest

from nodesure.reproduce import scoring


def test_splits_partition_the_labelled_nodes():
    labels = np.repeat([0, -1, 1], 50)
    split = scoring.split_nodes(labels, 0)
    assert [len(part) for part in split] == [10, 10, 80]
    assert sorted(np.concatenate(split)) == list(np.flatnonzero(labels >= 0))


def test_test_labels_do_not_reach_the_classifier():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=400) * 5
    points = rng.normal(size=(400, 3)) + labels[:, None] - 2.5
    honest = scoring.probe(points, labels, 0)
    labels[honest.test] = 5 - labels[honest.test]
    misled = scoring.probe(points, labels, 0)
    assert honest.right.mean() > 0.95 and np.array_equal(misled.right, ~honest.right)
    assert np.array_equal(misled.confidence, honest.confidence)


def test_each_class_is_paired_with_one_cluster_at_most():
    labels, clusters = np.array([0, 0, 0, 4, 4, -1]), np.array([7, 7, 2, 9, 9, 2])
    assert scoring.rightly_clustered(labels, clusters).tolist() == [True, True, False, True, True]
    assert scoring.clustering_scores(labels, 9 - labels) == pytest.approx({"acc": 100, "nmi": 100})
    assert scoring.largest_class_share(labels) == 60
