"""Figures, in percent, for one method on one labelled graph."""

from functools import cache

import numpy as np
import scipy.sparse as sp
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import nodesure
from benchmarks import peers
from benchmarks.tables import kept
from nodesure.reproduce.scoring import clustering_scores, probe, rightly_clustered
from nodesure.trust.retention import retention_area

SPLITS = 10
SEEDS = (0, 1, 2)


@cache
def dataset(name):
    """The graph, its labels and its number of classes. `NAME:edges` leaves out the features."""
    stem = name.removesuffix(":edges")
    graph, labels = nodesure.load_dataset(stem)
    return graph if stem == name else graph.without_features(), labels, len(set(labels) - {-1})


@cache
def default_fit(name):
    graph, _, n_classes = dataset(name)
    return nodesure.fit(graph, clusters=n_classes)


def calibration_error(right, confidence):
    """Over 15 bins of equal size."""
    bins = np.array_split(np.argsort(confidence), 15)
    return 100 * float(
        np.mean([abs(right[each].mean() - confidence[each].mean()) for each in bins])
    )


def risk_area(right, confidence):
    return 100 * (1 - retention_area(right, confidence))


def probe_figures(embeddings, labels, splits):
    if not splits:
        return {}
    with threadpool_limits(1):
        probes = [probe(embeddings, labels, split) for split in range(splits)]
    return {
        "probe": 100 * np.mean([each.right.mean() for each in probes]),
        "aurc": np.mean([risk_area(each.right, each.confidence) for each in probes]),
    }


def cluster_figures(labels, clusters, **sureness):
    right = rightly_clustered(labels, clusters)
    areas = {
        name: 100 * roc_auc_score(right, score[labels >= 0]) for name, score in sureness.items()
    }
    return clustering_scores(labels, clusters) | areas


def result_figures(result, labels, splits):
    graph = result.graph
    nodes, edges = result.nodes, graph.adjacency.tocoo()
    clusters, degrees = nodes["cluster"].to_numpy(), graph.adjacency.sum(axis=1)
    alike = np.bincount(edges.row, clusters[edges.row] == clusters[edges.col], graph.n_nodes)
    figures = cluster_figures(
        labels,
        clusters,
        confidence=nodes["confidence"].to_numpy(),
        cmds=nodes["cmds"].to_numpy(),
        degree=degrees,
        neighbours=alike / degrees.clip(min=1),
    )
    right, sure = rightly_clustered(labels, clusters), (nodes["status"] == "sure")[labels >= 0]
    figures |= {"sure": 100 * sure.mean(), "sure_acc": 100 * right[sure].sum() / max(sure.sum(), 1)}
    return figures | probe_figures(result.embeddings, labels, splits)


@kept()
def ours(name, seed, splits):
    """With the number of clusters given."""
    graph, labels, n_classes = dataset(name)
    result = nodesure.fit(graph, clusters=n_classes, seed=seed)
    return result_figures(result, labels, splits) | {"clusters": result.nodes["cluster"].to_numpy()}


@kept(of_peer=True)
def baseline(name, splits=SPLITS):
    graph, labels, n_classes = dataset(name)
    embeddings, clusters, margin = peers.training_free(graph, n_classes)
    figures = cluster_figures(labels, clusters, confidence=margin)
    return figures | probe_figures(embeddings, labels, splits)


@kept(of_peer=True)
def features_alone(name):
    graph, labels, _ = dataset(name)
    return probe_figures(sp.csr_array(graph.features), labels, SPLITS)


@kept(of_peer=True)
def leiden(name):
    graph, labels, _ = dataset(name)
    return cluster_figures(labels, peers.leiden(graph))


@kept(of_peer=True)
def ns4gc(name):
    graph, labels, n_classes = dataset(name)
    return cluster_figures(labels, peers.ns4gc(graph, n_classes))
