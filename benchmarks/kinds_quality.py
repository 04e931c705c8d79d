"""Graphs of several types, and made-up ones with skewed sizes. Figures are in percent."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

import nodesure
from benchmarks import peers
from benchmarks.measures import SEEDS
from benchmarks.planted import skewed
from benchmarks.tables import kept, print_table
from benchmarks.tree_quality import best_ari, classes_found

TYPED = ("acm", "freebase", "imdb")


@kept()
def typed_nmi(name, no_features):
    """Of the one type that has labels, with their number given."""
    folder = Path(os.environ["NODESURE_DATA"], "typed", name)
    files = folder / "edges.csv.gz", folder / "nodes.csv.gz"
    graph = nodesure.read_graph(*files, no_features=no_features)
    labels = pd.read_csv(folder / "labels.csv")
    rows, count = graph.rows_of(labels["id"]), labels["label"].nunique()
    found = (nodesure.fit(graph, clusters=count, seed=seed).nodes["cluster"] for seed in SEEDS)
    return 100 * np.mean([normalized_mutual_info_score(labels["label"], x[rows]) for x in found])


def types():
    rows = ((name, typed_nmi(name, False), typed_nmi(name, True)) for name in TYPED)
    print_table("NMI, the number given", ("Graph", "nodesure", "Without features"), rows)


@kept()
def skewed_figures(n_nodes, inside):
    edges, _, groups = skewed(n_nodes, inside=inside, seed=1)
    graph = nodesure.read_graph(edges, undirected=True)
    found = nodesure.fit(graph).nodes["cluster"].to_numpy(), peers.leiden(graph, 0)
    scores = (score(groups, [each]) for each in found for score in (best_ari, classes_found))
    return int(groups.max() + 1), *scores


def sizes():
    cases = (5000, 0.7), (5000, 0.5), (100_000, 0.7), (100_000, 0.5)
    rows = ((f"{size:,}", str(inside), *skewed_figures(size, inside)) for size, inside in cases)
    header = ("Nodes", "Inside", "Groups", "ARI", "Groups found", "Leiden ARI", "Groups found")
    print_table("Skewed degrees and group sizes, no number given", header, rows)
