"""Every quality figure in docs/, beside its peers.

    python -m benchmarks.quality [PART ...]

Figures are kept in benchmarks/.results, so an interrupted run resumes. Any change to the source
starts them afresh.
"""

from itertools import combinations

import numpy as np
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import nodesure
from benchmarks import label_quality
from benchmarks.ablation import ablation
from benchmarks.cells import batches
from benchmarks.embedding_quality import cmds, probes
from benchmarks.kinds_quality import sizes, types
from benchmarks.label_quality import bitcoin, coverage, ranking, unlike
from benchmarks.link_quality import links
from benchmarks.measures import (
    SEEDS,
    SPLITS,
    baseline,
    calibration_error,
    dataset,
    features_alone,
    leiden,
    ns4gc,
    ours,
)
from benchmarks.planted import planted
from benchmarks.tables import kept, print_table, run_parts, with_mean
from benchmarks.tree_quality import hierarchy, sure, tree
from nodesure.reproduce.scoring import rightly_clustered

EIGHT = (
    *("cora", "citeseer", "pubmed", "amazon_photo", "amazon_computers", "coauthor_cs"),
    *("blogcatalog", "flickr"),
)
OTHERS = ("wiki", "actor", "texas", "digits", "email_eu_core", "football", "airports_usa")
EDGES_ALONE = (
    "cora",
    "pubmed",
    "amazon_photo",
    "blogcatalog",
    "flickr",
    "email_eu_core",
    "football",
)
NS4GC_GRAPHS = ("cora", "citeseer", "amazon_photo")  # it takes hours on the others


def mean_of(runs, key):
    return float(np.mean([run[key] for run in runs]))


def seeds_of(name):
    return [ours(name, seed, SPLITS) for seed in SEEDS]


def triple(runs):
    return " / ".join(f"{mean_of(runs, key):.1f}" for key in ("probe", "acc", "nmi"))


def defaults():
    def row(name):
        runs = seeds_of(name)
        pairs = combinations((run["clusters"] for run in runs), 2)
        agreement = np.mean([adjusted_rand_score(*pair) for pair in pairs])
        return (
            name,
            triple(runs),
            triple([baseline(name)]),
            leiden(name)["nmi"],
            f"{agreement:.2f}",
        )

    header = ("Graph", "nodesure", "Baseline", "Leiden NMI", "Seeds' ARI")
    print_table("Probe / ACC / NMI", header, map(row, (*EIGHT, *OTHERS)))
    rows = (
        (name, mean_of(seeds_of(name), "probe"), features_alone(name)["probe"])
        for name in ("actor", "texas")
    )
    print_table("Probe where neighbours differ", ("Graph", "nodesure", "Features alone"), rows)


def peer():
    rows = (
        (
            name,
            *(
                mean_of(runs, key)
                for runs in (seeds_of(name), [ns4gc(name)])
                for key in ("acc", "nmi")
            ),
        )
        for name in NS4GC_GRAPHS
    )
    print_table("Beside NS4GC", ("Graph", "ACC", "NMI", "NS4GC ACC", "NS4GC NMI"), rows)


def edges():
    def row(name):
        bare = f"{name}:edges"
        runs = [ours(bare, seed, 0) for seed in SEEDS]
        return name, mean_of(runs, "nmi"), leiden(name)["nmi"], baseline(bare, 0)["nmi"]

    header = ("Graph", "nodesure", "Leiden", "Spectral")
    print_table("NMI from edges alone, the number given", header, map(row, EDGES_ALONE))


@kept()
def found_in_planted(first, last, count, inside):
    edges, _, _ = planted(np.linspace(first, last, count).astype(int), inside=inside)
    return len(nodesure.fit(edges).clusters)


def number():
    cases = [(100, 100, count, 0.6) for count in (2, 5, 20, 60, 200)]
    cases += [(100, 3000, 3, 0.6), (100, 1000, 30, 0.6), (100, 300, 200, 0.6), (2000, 2000, 1, 0.0)]
    rows = ((case[2], f"{case[0]} to {case[1]}", found_in_planted(*case)) for case in cases)
    print_table("Planted groups", ("Groups", "Sizes", "Found"), rows)


@kept()
def planted_calibration(count, degree, inside, signal):
    figures = []
    for seed in SEEDS:
        edges, features, groups = planted(
            [4000 // count] * count, degree, inside, signal, seed=seed
        )
        nodes = nodesure.fit(edges, features, clusters=count, seed=seed).nodes
        right = rightly_clustered(groups, nodes["cluster"].to_numpy())
        figures.append(
            (100 * right.mean(), calibration_error(right, nodes["confidence"].to_numpy()))
        )
    return np.mean(figures, axis=0)


@kept()
def audit_area():
    graph, labels, count = dataset("cora")
    areas = []
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        moved = random.permutation(len(labels)) < len(labels) // 20
        given = np.where(moved, (labels + random.integers(1, count, len(labels))) % count, labels)
        areas.append(
            roc_auc_score(~moved, nodesure.audit(graph, given, seed=seed).nodes["confidence"])
        )
    return 100 * np.mean(areas)


def trust():
    def row(name):
        figures = (
            mean_of(seeds_of(name), key) for key in ("confidence", "cmds", "degree", "neighbours")
        )
        kept_sure = (mean_of(seeds_of(name), key) for key in ("sure", "sure_acc", "acc"))
        return name, *figures, baseline(name)["confidence"], *kept_sure

    header = ("Graph", "Confidence", "CMDS", "Degree", "Neighbours", "k-means margin")
    print_table("Error AUROC", (*header, "Sure", "ACC of sure", "ACC"), with_mean(map(row, EIGHT)))
    cases = [(2, 20, 0.26, None), (2, 20, 0.45, None), (4, 6, 0.5, None), (5, 20, 0.27, None)]
    cases += [(5, 20, 0.35, None), (10, 20, 0.26, None), (10, 20, 0.4, None), (5, 20, 0.3, 0.0)]
    cases += [(5, 10, 0.1, 1.5), (5, 10, 0.3, 1.5), (10, 20, 0.2, 1.5), (10, 10, 0.4, 2.5)]
    rows = ((*map(str, case), *planted_calibration(*case)) for case in cases)
    header = ("Groups", "Degree", "Inside", "Feature signal", "Accuracy", "Calibration error")
    print_table("Calibration on planted graphs", header, rows)
    print(f"\nAudit of Cora with 5% of its classes moved: AUROC {audit_area():.1f}")


def labels():
    def row(name, regime):
        figures = label_quality.label_figures(name, regime)
        cells = [
            name,
            *(figures[key] for key in ("accuracy", "ece", "coverage")),
            f"{figures['size']:.3f}",
        ]
        if regime == "a fifth":
            cells += [
                f"{figures['plain_size']:.3f}",
                f"{figures['aurc'] / baseline(name)['aurc']:.2f}",
            ]
        return cells

    header = ("Accuracy", "Calibration error", "Coverage", "Set size")
    rows = (row(name, "a fifth") for name in EIGHT)
    print_table("A fifth labelled", ("Graph", *header, "Split conformal", "AURC ratio"), rows)
    few = ("cora", "pubmed", "amazon_photo", "flickr")
    rows = (
        (regime, *row(name, regime))
        for regime in ("5 a class", "20 a class", "100:1")
        for name in few
    )
    print_table("Few or unbalanced labels", ("Labels", "Graph", *header), rows)
    rows = ((name, *label_quality.suggestion_gain(name)) for name in few)
    print_table("Accuracy after 40 more labels", ("Graph", "Suggested", "Random"), rows)
    print(f"\nNovelty on Cora: AUROC {label_quality.novelty_area():.1f}")


if __name__ == "__main__":
    of_clusters = tree, sure, hierarchy, sizes, types, batches, defaults, edges, number, trust
    of_labels = labels, coverage, ranking, bitcoin, unlike
    run_parts(__doc__, *of_clusters, cmds, probes, *of_labels, links, ablation, peer)
