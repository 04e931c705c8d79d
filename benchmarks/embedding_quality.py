"""The embedding under a linear classifier, and whether CMDS finds that classifier's errors.

The number of clusters is not given. Every embedding meets the same classifier on the same splits.
"""

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits
from torch.nn import functional

import nodesure
from benchmarks.measures import dataset, probe_figures
from benchmarks.tables import kept, print_table, with_mean
from benchmarks.tree_quality import SUITES
from nodesure.embedding.company import KnownCompany
from nodesure.maths.rows import unit_rows
from nodesure.progress import SILENT
from nodesure.reproduce.embedding_baselines import skip_gram
from nodesure.reproduce.scoring import probe
from nodesure.reproduce.walks import random_walks

SPLITS = 3
WIDTH = 128  # of the peers, as in their papers
TOO_SMALL = ("karate", "dolphins")  # a tenth of their nodes may hold only one class
ERRORS = (
    *("cora", "citeseer", "pubmed", "amazon_photo", "blogcatalog"),
    *("cora:edges", "cora_ai", "email_eu_core"),
)
OURS = {"probe": "nodesure", "bare": "Without the company", "trained": "With a trained encoder"}


def netmf(adjacency, window=10):
    """The exact form for small windows: an SVD of log max(1, volume mean(P^t) / degree)."""
    walk, degrees = normalize(adjacency, "l1"), adjacency.sum(axis=1).clip(min=1e-9)
    blocks = []
    for start in range(0, len(degrees), 256):
        total = power = walk[:, start : start + 256].toarray()
        for _ in range(window - 1):
            power = walk @ power
            total = total + power
        ratios = total * degrees.sum() / window / degrees[start : start + 256]
        blocks.append(sp.csc_array(np.log(ratios.clip(min=1))))
    vectors, values, _ = randomized_svd(sp.hstack(blocks), WIDTH, n_iter=3, random_state=0)
    return vectors * values**0.5


def with_trained_encoder(adjacency, embeddings, steps=300, batch_size=256):
    """Beside a layer on it, trained by InfoNCE with nodes one and two steps away as positives."""
    torch.manual_seed(0)
    rows, random = torch.tensor(embeddings), np.random.default_rng(0)
    inputs, walks = rows * rows.shape[1] ** 0.5, random_walks(adjacency, 20, 3, random)
    layer = torch.nn.Sequential(torch.nn.Linear(rows.shape[1], 256), torch.nn.ReLU())
    optimiser = torch.optim.Adam(layer.parameters(), 1e-2)
    for step in range(steps):
        pairs = random.choice(walks, batch_size)[:, [0, 1 + step % 2]].T
        hidden = layer(functional.dropout(inputs[torch.tensor(pairs)], 0.3))
        first, second = unit_rows(hidden - hidden.mean(dim=(0, 1)))
        optimiser.zero_grad()
        functional.cross_entropy(first @ second.T / 0.5, torch.arange(batch_size)).backward()
        optimiser.step()
    hidden = layer(inputs).detach()
    return torch.cat([rows, unit_rows(hidden - hidden.mean(dim=0))], dim=1).numpy()


def without_company(result):
    embedder = result.model.method.embedder
    company = embedder.company
    axes = company.by_atom.rows if isinstance(company, KnownCompany) else company.readout
    end = -embedder.layout.codes.shape[1] - len(embedder.roles.moments)
    return np.delete(result.embeddings, np.s_[end - axes.shape[1] : end], axis=1)


@kept()
def embedding_figures(name):
    graph, labels, _ = dataset(name)
    result = nodesure.fit(graph)
    with threadpool_limits(1):
        probes = [probe(result.embeddings, labels, split) for split in range(SPLITS)]
    sureness = {
        "cmds": result.nodes["cmds"].to_numpy(),
        "spread": -result.spread,
        "confidence": result.nodes["confidence"].to_numpy(),
        "degree": np.diff(graph.adjacency.indptr),
    }
    others = {
        "bare": without_company(result),
        "trained": with_trained_encoder(graph.adjacency, result.embeddings),
    }
    figures = {key: probe_figures(rows, labels, SPLITS)["probe"] for key, rows in others.items()}
    for key, score in sureness.items():
        areas = [roc_auc_score(each.right, score[each.test]) for each in probes]
        figures[key] = 100 * np.mean(areas)
    return figures | {"probe": 100 * np.mean([each.right.mean() for each in probes])}


@kept(of_peer=True)
def walk_figures(name):
    graph, labels, _ = dataset(name)
    peers = skip_gram(graph.adjacency, None, 0, SILENT), netmf(graph.adjacency)
    return [probe_figures(rows, labels, SPLITS)["probe"] for rows in peers]


def _row(name, keys):
    return name, *(embedding_figures(name)[key] for key in keys)


def cmds():
    keys = ("cmds", "spread", "confidence", "degree")
    rows = with_mean(_row(name, keys) for name in ERRORS)
    print_table("AUROC for a linear classifier's errors", ("Graph", *keys), rows)


def probes():
    names = [name for name in SUITES["Edges alone"] if name not in TOO_SMALL]
    rows = with_mean((*_row(name, OURS), *walk_figures(name)) for name in names)
    print_table("Accuracy from edges alone", ("Graph", *OURS.values(), "DeepWalk", "NetMF"), rows)
    rows = with_mean(_row(name, OURS) for name in SUITES["With features"])
    print_table("Accuracy with features", ("Graph", *OURS.values()), rows)
