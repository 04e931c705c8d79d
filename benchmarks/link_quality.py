"""Missing and suspect links: what they find, and whether their probabilities hold."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

import nodesure
from benchmarks.measures import SEEDS, dataset
from benchmarks.tables import kept, print_table, with_mean

SOURCES, PER_NODE = 1500, 10


def graph_of(name):
    """And how many of its first nodes are asked about. `NAME:items` links nodes to features."""
    graph = dataset(name.removesuffix(":items"))[0]
    if not name.endswith(":items"):
        return graph, graph.n_nodes
    uses = sp.csr_array(graph.features > 0, dtype=np.float32)
    return nodesure.read_graph(sp.bmat([[None, uses], [uses.T, None]], "csr")), graph.n_nodes


def split(graph, share, rng):
    """The graph without this share of its edges, and those."""
    upper = sp.triu(graph.adjacency, format="csr")
    upper.data[rng.random(upper.nnz) < share] = 0
    remaining = sp.csr_array(upper + upper.T)
    return replace(graph, adjacency=remaining), sp.csr_array(graph.adjacency - remaining > 0)


def non_edges(graph, count, rng):
    ends = np.unique(np.sort(rng.integers(graph.n_nodes, size=(2, 2 * count)), axis=0), axis=1)
    ends = ends[:, (ends[0] != ends[1]) & (graph.adjacency[*ends] == 0)]
    return rng.permutation(ends, axis=1)[:, :count]


def rows_of(graph, table):
    return graph.rows_of(table["source"]), graph.rows_of(table["target"])


def peer_scores(result, sources, n_asked):
    """Each peer's score for every target. For items, EASE (Steck 2019) at a ridge of 300."""
    edges = sp.csr_array(result.graph.adjacency > 0, dtype=np.float32)
    walk = normalize(edges, "l1")
    second = walk[sources] @ walk
    yield result.embeddings[sources] @ result.embeddings.T
    yield (edges[sources] @ walk).toarray()
    yield (second + 0.5 * second @ walk).toarray()
    if n_asked < edges.shape[0]:
        uses = edges[:n_asked, n_asked:]
        gram = (uses @ uses.T).toarray()
        solved = np.linalg.solve(gram + 300 * np.eye(n_asked, dtype=np.float32), uses.toarray())
        scores = gram[sources] @ solved / (1 - uses.multiply(solved).sum(axis=0))
        yield np.pad(scores, ((0, 0), (n_asked, 0)))


@kept()
def listed_figures(name):
    (graph, n_asked), rng = graph_of(name), np.random.default_rng(0)
    graph, hidden = split(graph, 0.1, rng)
    result, sources = nodesure.fit(graph), rng.permutation(n_asked)[:SOURCES]
    wanted, barred = hidden[sources].toarray(), graph.adjacency[sources].toarray() > 0
    barred[np.arange(len(sources)), sources] = True
    barred[:, :n_asked] |= n_asked < graph.n_nodes
    peers = [np.nan] * 4
    for at, scores in enumerate(peer_scores(result, sources, n_asked)):
        best = np.argpartition(np.where(barred, np.inf, -scores), PER_NODE, axis=1)[:, :PER_NODE]
        peers[at] = 100 * np.take_along_axis(wanted, best, axis=1).sum() / wanted.sum()
    table = result.links(graph.ids[sources], PER_NODE)
    found = hidden[rows_of(graph, table)].sum()
    return [*peers, *(100 * each / wanted.sum() for each in (found, table["probability"].sum()))]


@kept()
def pair_area(name, seed):
    """85% of the edges are given; two thirds of the rest are tested against as many non-edges."""
    whole, rng = dataset(name)[0], np.random.default_rng(seed)
    graph, hidden = split(whole, 0.15, rng)
    edges = rng.permutation(np.array(sp.triu(hidden).nonzero()), axis=1)[:, : hidden.nnz // 3]
    pairs = np.hstack([edges, non_edges(whole, edges.shape[1], rng)])
    table = nodesure.fit(graph, seed=seed).links(pairs=graph.ids[pairs.T])
    return 100 * roc_auc_score(np.arange(len(table)) < edges.shape[1], table["probability"])


@kept()
def suspect_area(name, seed):
    graph = dataset(name)[0]
    ends = non_edges(graph, graph.n_edges // 50, np.random.default_rng(seed))
    added = sp.csr_array((np.ones(ends.shape[1], np.float32), ends), graph.adjacency.shape)
    added = added + added.T
    noisy = replace(graph, adjacency=sp.csr_array(graph.adjacency + added))
    table = nodesure.fit(noisy, seed=seed).links(suspect=True)
    return 100 * roc_auc_score(added[rows_of(graph, table)] > 0, -table["probability"])


def listed():
    names = ("cora", "citeseer", "amazon_photo", "openflights", "cora_ai", "flickr:items")
    header = ("Graph", "Cosine", "Resource allocation", "Walks", "EASE", "nodesure", "Promised")
    rows = with_mean((name, *listed_figures(name)) for name in names)
    print_table("Hidden edges among a node's ten likeliest", header, rows)


def _print_areas(title, measure, names):
    areas = ((name, [measure(name, seed) for seed in SEEDS]) for name in names)
    rows = ((name, np.mean(each), min(each), max(each)) for name, each in areas)
    print_table(title, ("Graph", "AUROC", "Lowest", "Highest"), rows)


def links():
    listed()
    _print_areas("Hidden edges against non-edges", pair_area, ("cora", "citeseer", "pubmed"))
    _print_areas("2% of random edges, found as suspects", suspect_area, ("cora", "amazon_photo"))
