"""The tree that a fit finds when it is not told the number of clusters. Figures are in percent."""

from dataclasses import replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import nodesure
from benchmarks import peers
from benchmarks.dendrogram import scores_of_cuts
from benchmarks.measures import SEEDS, dataset
from benchmarks.tables import kept, mean_row, print_table, with_mean
from nodesure.reading.datasets import dataset_arrays
from nodesure.reproduce.scoring import rightly_clustered

SUITES = {
    "Edges alone": (
        *("karate", "dolphins", "football", "school_day1", "eurosis", "news2a", "news3a", "news5a"),
        *("cora_ai", "cora_os", "cora_taxonomy", "email_eu_core", "openflights"),
        *("cora:edges", "amazon_photo:edges", "blogcatalog:edges"),
    ),
    "With features": (
        *("cora", "citeseer", "pubmed", "amazon_photo", "amazon_computers", "coauthor_cs"),
        *("blogcatalog", "flickr", "wiki"),
    ),
    "Cells and points": ("digits", "pbmc68k", "bladder", "osmfish_types", "osmfish_domains"),
}
UNTUNED = ("dolphins", "eurosis", "news3a", "cora_os", "openflights")
REFITTED = (
    *("cora", "citeseer", "wiki", "bladder", "osmfish_domains"),
    *("cora_ai", "cora_os", "eurosis", "cora_taxonomy"),
)
TAXONOMIES = ("cora_taxonomy", "wikispeedia")
TRUE_LEVELS = ("labels", "labels_coarse")
EIGHT_CUTS = 2 ** np.arange(1, 9)  # as many as a fit has levels at most
SMALLEST_CLASS = 5
REFIT_SEEDS = (1, 2, 3)


def levels_of(result):
    """A row per level."""
    count = len(result.summary["levels"])
    return np.stack([result.levels[f"cluster_{level + 1}"] for level in range(count)])


def best_score(score, labels, partitions):
    known = labels >= 0
    return 100 * max(score(labels[known], clusters[known]) for clusters in partitions)


def best_ari(labels, partitions):
    return best_score(adjusted_rand_score, labels, partitions)


def classes_found(labels, partitions):
    """The mean, over the classes that are not tiny, of the best F1 of any cluster."""
    known, best = labels >= 0, 0
    for clusters in partitions:
        shared = pd.crosstab(labels[known], clusters[known]).to_numpy()
        class_sizes = shared.sum(axis=1)
        f1 = 2 * shared / np.add.outer(class_sizes, shared.sum(axis=0))
        best = np.maximum(best, f1.max(axis=1))
    return 100 * best[class_sizes >= SMALLEST_CLASS].mean()


@kept()
def tree_figures(name):
    graph, labels, _ = dataset(name)
    result = nodesure.fit(graph)
    levels, first = levels_of(result), result.nodes["cluster"].to_numpy()
    return best_ari(labels, [first]), best_ari(labels, levels), classes_found(labels, levels)


@kept(of_peer=True)
def leiden_figures(name):
    graph, labels, _ = dataset(name)
    runs = ([peers.leiden(graph, seed)] for seed in SEEDS)
    return np.mean([(best_ari(labels, run), classes_found(labels, run)) for run in runs], axis=0)


def tree():
    def row(name):
        return name, *tree_figures(name), *leiden_figures(name)

    header = ("ARI", "Best level's ARI", "Classes found", "Leiden ARI", "Leiden classes found")
    for title, names in SUITES.items():
        print_table(f"{title}, no number given", ("Graph", *header), with_mean(map(row, names)))
    means = [mean_row("Edges alone", map(row, UNTUNED))]
    print_table("Means over the graphs that no constant was tuned on", ("Suite", *header), means)


def thinned(graph, seed):
    """Without a random tenth of its edges."""
    edges = sp.triu(graph.adjacency, 1, format="csr")
    edges.data *= np.random.default_rng(seed).random(edges.nnz) >= 0.1
    return replace(graph, adjacency=edges + edges.T)


@kept()
def sure_figures(name):
    """A refit keeps a node if its likest level does, with the clusters paired one to one.

    The excess is that of confidence over the share kept, in ten bins of equal size.
    """
    graph = dataset(name)[0]
    nodes = nodesure.fit(graph).nodes
    first = nodes["cluster"].to_numpy() + 1  # so that unplaced nodes are scored too
    stays = np.zeros(len(nodes))
    for seed in REFIT_SEEDS:
        levels = levels_of(nodesure.fit(thinned(graph, seed), seed=seed))
        pairings = np.stack([rightly_clustered(first, level) for level in levels])
        stays += pairings[pairings.sum(axis=1).argmax()] / len(REFIT_SEEDS)
    confidence, is_sure = nodes["confidence"].to_numpy(), nodes["status"].eq("sure").to_numpy()
    gaps = np.array_split((confidence - stays)[np.argsort(confidence)], 10)
    excess = np.clip([gap.mean() for gap in gaps], 0, None).mean()
    of_sure = stays[is_sure].mean() if is_sure.any() else np.nan
    return 100 * np.array([is_sure.mean(), of_sure, stays.mean(), excess])


def sure():
    header = ("Graph", "Sure", "Sure nodes kept", "All nodes kept", "Excess confidence")
    rows = ((name, *sure_figures(name)) for name in REFITTED)
    print_table("Fitted again on nine tenths of the edges", header, with_mean(rows))


def true_levels(name):
    arrays = dataset_arrays(name)
    return [np.asarray(arrays[key]) for key in TRUE_LEVELS]


@kept()
def level_figures(name):
    """For each true level, the best ARI and the best NMI of any level."""
    levels = levels_of(nodesure.fit(dataset(name)[0]))
    scores = adjusted_rand_score, normalized_mutual_info_score
    return [[best_score(score, labels, levels) for score in scores] for labels in true_levels(name)]


@kept(of_peer=True)
def paris_figures(name):
    """Likewise, of any cut and then of the eight."""
    merges = peers.paris(dataset(name)[0])
    by_count = (100 * scores_of_cuts(merges, labels) for labels in true_levels(name))
    return [[*each.max(axis=0), *each[EIGHT_CUTS - 1].max(axis=0)] for each in by_count]


def hierarchy():
    def rows(name):
        columns = TRUE_LEVELS, true_levels(name), level_figures(name), paris_figures(name)
        for key, labels, ours, theirs in zip(*columns, strict=True):
            yield name, key, len(set(labels) - {-1}), *ours, *theirs

    sides = ("Best level", "Paris, any cut", "Paris, 8 cuts")
    header = ("Graph", "Truth", "Classes", *(f"{x}: {y}" for x in sides for y in ("ARI", "NMI")))
    title = "Two true levels; the 8 cuts have 2, 4, ... 256 clusters"
    print_table(title, header, (row for name in TAXONOMIES for row in rows(name)))
