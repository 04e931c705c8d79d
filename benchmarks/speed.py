"""Time and peak memory of every feature, beside the peers in the same run.

    python -m benchmarks.speed [PART ...]

Whatever is timed as a command runs in a process of its own. Keep the machine otherwise idle.
"""

import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

import nodesure
from benchmarks import paper_steps, peers
from benchmarks.planted import planted
from benchmarks.tables import print_table, run_parts
from nodesure.config import METHODS
from nodesure.reproduce.scoring import clustering_scores

WORK = tempfile.TemporaryDirectory()
OUT = Path(WORK.name)


def process(*arguments):
    """Seconds, and peak gigabytes."""
    launch = [sys.executable, "-m", "benchmarks.process", *map(str, arguments)]
    return tuple(map(float, subprocess.check_output(launch).split()))


def command(*arguments):
    return process("-m", "nodesure", *arguments)


def writing(name, *arguments):
    return command(*arguments, "--out", OUT / name, "--force")


def seconds(call, *arguments, **keywords):
    started = time.perf_counter()
    result = call(*arguments, **keywords)
    return time.perf_counter() - started, result


def scores(labels, name="run"):
    return clustering_scores(
        labels, pd.read_parquet(OUT / name / "nodes.parquet")["cluster"].to_numpy()
    )


def saved(name, edges, features=None):
    if features is not None and sp.issparse(features):
        arrays = {
            f"attr_{part}": getattr(features, part)
            for part in ("data", "indices", "indptr", "shape")
        }
    else:
        arrays = {} if features is None else {"attr_matrix": features}
    arrays |= {
        f"adj_{part}": getattr(edges, part) for part in ("data", "indices", "indptr", "shape")
    }
    np.savez(OUT / f"{name}.npz", **arrays)
    return OUT / f"{name}.npz"


@cache
def whole_fit(name):
    labels = nodesure.load_dataset(name)[1]
    cost = writing("run", "fit", name, "--clusters", labels.max() + 1)
    return *cost, scores(labels)["nmi"]


def steps():
    """The papers' training steps, and the whole default fit in steps of the same reference."""
    references = paper_steps.compare(paper_steps.WORK)
    rows = (
        (name, *whole_fit(name)[:2], f"{whole_fit(name)[0] / references[name]:.2f}", target)
        for name, target in (("cora", 30), ("pubmed", 0.5))
    )
    print_table("The default fit", ("Graph", "Seconds", "GB", "Reference steps", "Target"), rows)


def ns4gc():
    def row(name, target):
        labels, path = nodesure.load_dataset(name)[1], OUT / "peer.npy"
        theirs = process("-m", "benchmarks.peers", name, labels.max() + 1, path)
        their_nmi = clustering_scores(labels, np.load(path))["nmi"]
        return name, *whole_fit(name), *theirs, their_nmi, theirs[0] / whole_fit(name)[0], target

    header = ("Graph", "Seconds", "GB", "NMI", "NS4GC seconds", "GB", "NMI", "Speed-up", "Target")
    print_table(
        "Beside NS4GC", header, (row(*case) for case in (("cora", 4), ("amazon_photo", 30)))
    )


def million():
    def row(n_nodes):
        edges, features, groups = planted([n_nodes // 20] * 20, signal=1.5)
        path = saved("planted", edges, features)
        ours = (*writing("run", "fit", path, "--clusters", 20), scores(groups)["acc"])
        taken, clusters = seconds(peers.leiden, nodesure.read_graph(edges))
        return f"{n_nodes:,}", *ours, taken, clustering_scores(groups, clusters)["acc"]

    header = ("Nodes", "Seconds", "GB", "ACC", "Leiden seconds", "Leiden ACC")
    print_table("20 planted groups, degree 20, 64 features", header, map(row, (100_000, 1_000_000)))


def dblp():
    graph, labels = nodesure.load_dataset("com_dblp")
    taken, clusters = seconds(peers.leiden, graph)
    old = np.random.default_rng(0).random(graph.n_nodes) > 0.01
    edges = pd.DataFrame(
        np.column_stack(sp.triu(graph.adjacency).coords), columns=["source", "target"]
    )
    edges[old[edges["source"]] & old[edges["target"]]].to_csv(OUT / "old.csv", index=False)
    rows = [("Leiden", taken, "", clustering_scores(labels, clusters)["nmi"])]
    rows.append(("fit", *writing("run", "fit", OUT / "old.csv"), ""))
    rows.append(
        (
            "apply, 1% new nodes",
            *writing("new", "apply", OUT / "run", "com_dblp"),
            scores(labels, "new")["nmi"],
        )
    )
    print_table(
        "com_dblp, the number of clusters not given", ("Work", "Seconds", "GB", "NMI"), rows
    )


def shapes():
    """Each shape at two sizes: cost should grow as the size does."""

    def hub(n_nodes):
        edges, features, _ = planted([n_nodes // 10] * 10, degree=4, signal=3, width=16)
        spokes = (np.ones(n_nodes, np.float32), np.arange(n_nodes), np.r_[0, [n_nodes] * n_nodes])
        return saved("shape", edges + sp.csr_array(spokes), features), 10

    def clusters(n_nodes):
        return saved("shape", *planted([n_nodes // 1000] * 1000, signal=6)[:2]), 1000

    def columns(n_nodes):
        edges, _, groups = planted([n_nodes // 10] * 10)
        random, rows = np.random.default_rng(0), np.repeat(np.arange(n_nodes), 30)
        words = (random.zipf(1.2, len(rows)) + 10_000 * groups[rows]) % 100_000
        return saved(
            "shape", edges, sp.csr_array((np.ones(len(rows), np.float32), (rows, words)))
        ), 10

    def row(title, make, n_nodes):
        path, count = make(n_nodes)
        return title, f"{n_nodes:,}", *writing("run", "fit", path, "--clusters", count)

    cases = [
        ("A hub beside every node", hub, (250_000, 1_000_000)),
        ("1,000 clusters", clusters, (25_000, 100_000)),
    ]
    cases += [("100,000 sparse columns", columns, (25_000, 100_000))]
    rows = (row(title, make, size) for title, make, sizes in cases for size in sizes)
    print_table("Awkward shapes", ("Shape", "Nodes", "Seconds", "GB"), rows)


def ranks():
    path = saved("planted", *planted([25_000] * 20, signal=1.5)[:2])
    fit = ("-m", "nodesure", "fit", path, "--clusters", 20, "--out", OUT / "run", "--force")
    launch = (
        "-m",
        "torch.distributed.run",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    )
    rows = ((count, *process(*launch, f"--nproc-per-node={count}", *fit)) for count in (1, 2, 4))
    print_table("500,000 nodes on one machine", ("Ranks", "Seconds", "GB of the largest"), rows)


def commands():
    """Every feature, as a command and as a call, on a small and a larger graph."""

    def rows(title, path, groups):
        count, run, some = (
            groups.max() + 1,
            OUT / "run",
            dict(enumerate(groups[: len(groups) // 10])),
        )
        for name, classes in (("labels", some), ("clusters", groups)):
            pd.Series(classes, name="class").to_csv(OUT / f"{name}.csv", index_label="id")
        graph = nodesure.read_graph(path)
        taken, result = seconds(nodesure.fit, graph, clusters=count)
        yield title, "fit", *writing("run", "fit", path, "--clusters", count), f"{taken:.2f}"
        yield title, "of which CMDS", "", "", f"{result.summary['seconds']['sampling']:.2f}"
        work = {
            "check": (command("check", path), lambda: nodesure.read_graph(path)),
            "apply": (writing("new", "apply", run, path), lambda: result.apply(graph)),
            "audit": (
                writing("new", "audit", path, OUT / "clusters.csv"),
                lambda: nodesure.audit(graph, groups),
            ),
            "classify": (
                writing("new", "classify", run, OUT / "labels.csv"),
                lambda: result.classify(some),
            ),
            "suggest": (command("suggest", run), result.suggest),
            "explain": (command("explain", run, 1), lambda: result.explain("1")),
            "save, with the report": (("", ""), lambda: result.save(OUT / "new", force=True)),
        }
        for name, (cost, call) in work.items():
            yield title, name, *cost, f"{seconds(call)[0]:.2f}"

    edges, features, groups = planted([10_000] * 10, signal=2)
    table = [("", "--help", *command("--help"), "")]
    table += rows("wiki", "wiki", nodesure.load_dataset("wiki")[1])
    table += rows("100,000 planted", saved("planted", edges, features), groups)
    print_table("Commands", ("Graph", "Work", "Seconds", "GB", "Seconds in Python"), table)
    fit = ("fit", "cora", "--clusters", 7, "--epochs", 10, "--method")
    print_table(
        "Ten epochs on Cora",
        ("Method", "Seconds", "GB"),
        ((name, *writing("run", *fit, name)) for name in METHODS[1:]),
    )


def reading():
    edges = planted([50_000] * 20)[0].tocoo()
    pd.DataFrame({"source": edges.row, "target": edges.col}).to_csv(OUT / "edges.csv", index=False)
    readers = (nodesure.read_graph, pd.read_csv)
    ours, theirs = np.median(
        [[seconds(read, OUT / "edges.csv")[0] for read in readers] for _ in range(5)], axis=0
    )
    row = (f"{ours:.2f}", f"{theirs:.2f}", ours / theirs, 2)
    print_table(
        "Seconds to read 10 million edges", ("read_graph", "pandas", "Ratio", "Target"), [row]
    )


if __name__ == "__main__":
    run_parts(__doc__, commands, reading, steps, million, dblp, shapes, ranks, ns4gc)
