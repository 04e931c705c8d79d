"""Time and peak memory of every feature, beside the peers in the same run.

    python -m benchmarks.speed [PART ...]

Whatever is timed as a command runs in a process of its own. Keep the machine otherwise idle.
A GPU is used where there is one; CUDA_VISIBLE_DEVICES= hides it.
"""

from functools import cache
from itertools import starmap

import numpy as np
import pandas as pd
import scipy.sparse as sp

import nodesure
from benchmarks import paper_steps
from benchmarks.cells import cells, recall
from benchmarks.planted import planted, skewed
from benchmarks.running import (
    OUT,
    browser_seconds,
    command,
    peer,
    process,
    ranks_of,
    saved,
    scores,
    seconds,
    writing,
)
from benchmarks.tables import print_table, run_parts
from nodesure.config import METHODS
from nodesure.report.page import render_page
from nodesure.runtime.device import resolve_device

# How many groups on an edge leads.
STEPS = {"across": [1, 2], "directed": [0, 1, 1], "signed": [0, 1, 2], "typed": [0]}


@cache
def whole_fit(name):
    labels = nodesure.load_dataset(name)[1]
    cost = writing("run", "fit", name, "--clusters", labels.max() + 1)
    return *cost, scores(labels)["nmi"]


def steps():
    """The papers' training steps, and the whole default fit in steps of the same reference."""
    references = paper_steps.compare(paper_steps.WORK, resolve_device())
    rows = (
        (name, *whole_fit(name)[:2], f"{whole_fit(name)[0] / references[name]:.2f}")
        for name in ("cora", "pubmed")
    )
    print_table("The default fit", ("Graph", "Seconds", "GB", "Reference steps"), rows)


def ns4gc():
    def row(name):
        theirs, _, found = peer("ns4gc", name, nodesure.load_dataset(name)[1])
        ratio = theirs.seconds / whole_fit(name)[0]
        return name, *whole_fit(name), *theirs, found["nmi"], ratio

    header = ("Graph", "Seconds", "GB", "NMI", "NS4GC seconds", "GB", "NMI", "Speed-up")
    print_table("Beside NS4GC", header, map(row, ("cora", "amazon_photo")))


def start():
    """A small graph's whole command beside the import of PyTorch, in turns."""
    turns = [(writing("run", "fit", "cora"), process("-c", "import torch")) for _ in range(5)]
    (ours, gigabytes), (theirs, _) = np.median(turns, axis=0)
    header = ("Seconds", "GB", "Seconds to import torch", "Ratio")
    print_table("Cora, no number given", header, [(ours, gigabytes, theirs, ours / theirs)])


def _modularity(edges, clusters):
    sources, targets = clusters[edges.row] + 1, clusters[edges.col] + 1
    return np.mean(sources == targets) - np.square(np.bincount(sources) / edges.nnz).sum()


def _beside_leiden(title, graph, edges_alone, groups):
    """No number is given. Our modularity is that of the level with the most."""
    edges = nodesure.read_graph(graph).adjacency.tocoo()
    ours = writing("run", "fit", graph)
    levels = pd.read_parquet(OUT / "run" / "levels.parquet").filter(regex=r"^cluster_\d")
    best = max(_modularity(edges, each) for each in levels.to_numpy().T)
    cost, taken, found = peer("leiden", edges_alone(), groups)
    theirs = _modularity(edges, np.load(OUT / "peer.npz")["clusters"])
    figures = scores(groups)["nmi"], f"{best:.3f}", taken, cost.gigabytes, found["nmi"]
    return title, *ours, *figures, f"{theirs:.3f}", f"{ours.seconds / taken:.2f}"


BESIDE_LEIDEN = ("Graph", "Seconds", "GB", "NMI", "Modularity")
BESIDE_LEIDEN += ("Leiden seconds", "GB", "NMI", "Modularity", "Ratio")


def million():
    def row(n_nodes):
        edges, features, groups = planted([n_nodes // 20] * 20, signal=1.5)
        return _beside_leiden(f"{n_nodes:,}", saved(edges, features), lambda: saved(edges), groups)

    print_table(
        "20 planted groups, degree 20, 64 features", BESIDE_LEIDEN, map(row, (10**5, 10**6))
    )


def ten_million():
    """It needs a machine with 24 GB, so it runs only when it is named."""

    def row(n_nodes):
        edges, features, groups = planted([n_nodes // 20] * 20, signal=1.5)
        path, n_edges = saved(edges, features), edges.nnz
        del edges, features
        seconds, gigabytes = writing("run", "fit", path)
        return f"{n_nodes:,}", f"{n_edges:,}", seconds, f"{gigabytes:.2f}", scores(groups)["nmi"]

    header = ("Nodes", "Edges", "Seconds", "GB", "NMI")
    print_table("20 planted groups, 64 features", header, map(row, (10**6, 10**7)))


def sparse():
    edges, _, groups = skewed(300_000, seed=1)
    cases = [("com_dblp", "com_dblp", nodesure.load_dataset("com_dblp")[1])]
    cases.append(("300,000 skewed", saved(edges), groups))
    rows = (_beside_leiden(title, path, lambda x=path: x, labels) for title, path, labels in cases)
    print_table("Edges alone", BESIDE_LEIDEN, rows)


def grown():
    graph, labels = nodesure.load_dataset("com_dblp")
    is_old = np.random.default_rng(0).random(graph.n_nodes) > 0.01
    edges = np.column_stack(sp.triu(graph.adjacency).coords)
    np.savetxt(OUT / "old.txt", edges[is_old[edges].all(axis=1)], "%d")
    before = writing("run", "fit", OUT / "old.txt")
    applied = writing("new", "apply", OUT / "run", "com_dblp")
    row = *before, *applied, scores(labels, "new")["nmi"], f"{applied[0] / before[0]:.2f}"
    header = ("Seconds to fit", "GB", "Seconds to apply", "GB", "NMI", "Ratio")
    print_table("com_dblp: fitted without 1% of its nodes, and applied to all", header, [row])


def kinds():
    """Three groups that only each kind of edge shows, at two sizes."""

    def row(kind, n_nodes):
        random, sources = np.random.default_rng(0), np.arange(n_nodes).repeat(10)
        steps = random.choice(STEPS[kind], len(sources))
        targets = 3 * random.integers(n_nodes // 3, size=len(sources)) + (sources + steps) % 3
        table = pd.DataFrame({"source": sources, "target": targets})
        if kind == "signed":
            table["weight"] = np.where(steps, -1, 1)
        if kind == "typed":
            is_noise = np.arange(len(table)) % 2 == 1
            table["kind"] = np.where(is_noise, "noise", "groups")
            table.loc[is_noise, "target"] = random.integers(n_nodes, size=is_noise.sum())
        table.to_parquet(OUT / "edges.parquet")
        options = {"directed": ["--directed"], "typed": ["--edge-type", "kind"]}.get(kind, [])
        cost = writing("run", "fit", OUT / "edges.parquet", *options)
        return kind, f"{n_nodes:,}", *cost, scores(np.arange(n_nodes) % 3)["acc"]

    rows = (row(kind, size) for kind in STEPS for size in (30_000, 300_000))
    print_table("Kinds of graph", ("Kind", "Nodes", "Seconds", "GB", "ACC"), rows)


def shapes():
    """Each shape at two sizes: cost should grow no faster than the size does."""

    def hub(n_nodes):
        edges, features, groups = planted([n_nodes // 10] * 10, degree=4, signal=3, width=16)
        spokes = (np.ones(n_nodes, np.float32), np.arange(n_nodes), np.r_[0, [n_nodes] * n_nodes])
        return edges + sp.csr_array(spokes), features, groups

    def clusters(n_nodes):
        return planted([n_nodes // 1000] * 1000, signal=6)

    def columns(n_nodes):
        edges, _, groups = planted([n_nodes // 10] * 10)
        random, rows = np.random.default_rng(0), np.repeat(np.arange(n_nodes), 30)
        words = (random.zipf(1.2, len(rows)) + 10_000 * groups[rows]) % 100_000
        return edges, sp.csr_array((np.ones(len(rows), np.float32), (rows, words))), groups

    def row(title, make, n_nodes):
        edges, features, groups = make(n_nodes)
        cost = writing("run", "fit", saved(edges, features), "--clusters", groups.max() + 1)
        return title, f"{n_nodes:,}", *cost, scores(groups)["acc"]

    cases = [
        ("A hub beside every node", hub, 250_000),
        ("1,000 clusters", clusters, 100_000),
        ("100,000 sparse columns", columns, 50_000),
    ]
    rows = (row(title, make, size * times) for title, make, size in cases for times in (1, 4))
    print_table("Awkward shapes", ("Shape", "Nodes", "Seconds", "GB", "ACC"), rows)


def ranks():
    """The first row is a tiny graph, whose memory is the libraries'."""

    def row(count, n_nodes):
        edges, features, groups = planted([n_nodes // 20] * 20, signal=1.5)
        np.save(OUT / "features.npy", features)
        inputs = saved(edges), "--nodes", OUT / "features.npy"
        first, *others = ranks_of(count, "fit", *inputs, "--clusters", 20, "--device", "cpu")
        other = f"{max(each.gigabytes for each in others):.2f}" if others else ""
        cells = f"{n_nodes:,}", count, first.seconds, f"{first.gigabytes:.2f}", other
        return *cells, scores(groups)["acc"]

    header = ("Nodes", "Ranks", "Seconds", "GB of the first", "GB of another", "ACC")
    cases = [(2, 400), *((count, 10**6) for count in (1, 2, 4, 8))]
    print_table("Ranks on one machine", header, starmap(row, cases))


def report():
    def row(title, graph, count):
        fitting, result = seconds(nodesure.fit, graph, clusters=count)
        making, page = seconds(render_page, result)
        (OUT / "report.html").write_bytes(page)
        costs = f"{making:.2f}", f"{making / fitting:.2f}"
        return title, len(page) / 1e6, *costs, *browser_seconds(OUT / "report.html")

    def cases():
        for name, count in (("cora", 7), ("pubmed", 3)):
            yield name, nodesure.load_dataset(name)[0], count
        yield "A million planted", nodesure.read_graph(*planted([50_000] * 20, signal=1.5)[:2]), 20

    header = ("Graph", "MB", "Seconds to make", "Share of the fit", "To open", "To choose a node")
    print_table("The report", header, starmap(row, cases()))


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
        work = {
            "check": (command("check", path), lambda: nodesure.read_graph(path)),
            "cut": (
                writing("new", "cut", run, "--clusters", 2 * count),
                lambda: result.cut(clusters=2 * count),
            ),
            "apply": (writing("new", "apply", run, path), lambda: result.apply(graph)),
            "audit": (
                writing("new", "audit", path, OUT / "clusters.csv"),
                lambda: nodesure.audit(graph, groups),
            ),
            "classify": (
                writing("new", "classify", run, OUT / "labels.csv"),
                lambda: result.classify(some),
            ),
            "links": (command("links", run, "--for", 1), result.links),
            "export": (
                command("export", run, "--out", OUT / "graph.graphml", "--force"),
                lambda: result.to_graphml(OUT / "graph.graphml", force=True),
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
    table += rows("100,000 planted", saved(edges, features), groups)
    print_table("Commands", ("Graph", "Work", "Seconds", "GB", "Seconds in Python"), table)


def links():
    writing("run", "fit", "com_dblp")
    costs = [command("links", OUT / "run") for _ in range(2)]
    result = nodesure.load(OUT / "run")
    first, later = (seconds(result.links, [node], 20)[0] for node in result.graph.ids[:2])
    rows = [("`links`, every node", *costs[0]), ("The same again", *costs[1])]
    rows += [("One node's twenty, after `load`", first, ""), ("Another", f"{later:.2f}", "")]
    print_table("Links on com_dblp", ("Work", "Seconds", "GB"), rows)


def methods():
    def row(name, graph, count, epochs):
        fit = ("fit", graph, "--clusters", count, "--epochs", epochs, "--method", name)
        return name, graph, epochs, *writing("run", *fit)

    cases = (("cora", 7, 10), ("amazon_photo", 8, 2))
    rows = (row(name, *case) for case in cases for name in METHODS[1:])
    print_table("The papers' models", ("Method", "Graph", "Epochs", "Seconds", "GB"), rows)


def reading():
    edges = planted([50_000] * 20)[0].tocoo()
    pd.DataFrame({"source": edges.row, "target": edges.col}).to_csv(OUT / "edges.csv", index=False)
    readers = (nodesure.read_graph, pd.read_csv)
    ours, theirs = np.median(
        [[seconds(read, OUT / "edges.csv")[0] for read in readers] for _ in range(5)], axis=0
    )
    row = (f"{ours:.2f}", f"{theirs:.2f}", ours / theirs)
    print_table("Seconds to read 10 million edges", ("read_graph", "pandas", "Ratio"), [row])


if __name__ == "__main__":
    writing("run", "fit", "digits")  # so that no timed fit is the one that compiles the kernels
    parts = start, commands, methods, reading, steps, million, sparse, grown, shapes, kinds
    run_parts(__doc__, *parts, links, cells, recall, ranks, report, ns4gc, on_request=[ten_million])
