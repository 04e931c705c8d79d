"""Time and peak memory of the papers' training steps, beside the usual way to write them.

Each side runs in a process of its own. The reference on PubMed needs about 12 GB.
"""

import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import pairwise
from multiprocessing import get_context

import numpy as np
import scipy.sparse as sp
import torch
from torch import nn
from torch.nn import functional

from nodesure.maths.propagation import CPU
from nodesure.methods.vgcl import model as vgcl
from nodesure.methods.vgecle import model as vgecle
from nodesure.presets import vgcl_settings, vgecle_settings
from nodesure.progress import Progress
from nodesure.reading.datasets import load_dataset


def dense(matrix, device):
    return torch.tensor(matrix.toarray() if sp.issparse(matrix) else matrix, device=device).float()


def grace_step(graph, settings=None, device=CPU):
    """One training step of GRACE on PyTorch Geometric, as a function without arguments."""
    from torch_geometric.nn import GCNConv
    from torch_geometric.utils import dropout_edge, mask_feature

    settings = settings or vgcl_settings("infonce")
    features, width = dense(graph.features, device), settings.width
    edges = torch.tensor(np.stack(graph.adjacency.nonzero()), dtype=torch.int64, device=device)
    layers = nn.ModuleList([GCNConv(features.shape[1], width), GCNConv(width, width)])
    head = nn.Sequential(nn.Linear(width, width), nn.ELU(), nn.Linear(width, width))
    parameters = nn.ModuleList([layers, head]).to(device).parameters()
    optimiser = torch.optim.Adam(parameters, settings.learning_rate)

    def project(edge_drop, feature_drop):
        hidden, kept = mask_feature(features, feature_drop)[0], dropout_edge(edges, edge_drop)[0]
        for layer in layers:
            hidden = layer(hidden, kept).relu()
        return functional.normalize(head(hidden))

    def one_sided(anchors, others):
        within = torch.exp(anchors @ anchors.T / settings.temperature)
        between = torch.exp(anchors @ others.T / settings.temperature)
        return -torch.log(between.diag() / (within.sum(1) + between.sum(1) - within.diag()))

    def step():
        optimiser.zero_grad()
        first = project(settings.edge_drop_first, settings.feature_drop_first)
        second = project(settings.edge_drop_second, settings.feature_drop_second)
        loss = (one_sided(first, second) + one_sided(second, first)).mean() / 2
        loss.backward()
        optimiser.step()
        return loss.item()

    return step


def dense_vgecle_epoch(graph, n_clusters, settings, device=CPU):
    """One epoch of the same model and batches, on a dense float32 adjacency matrix."""

    def network(*widths):
        layers = [part for pair in pairwise(widths) for part in (nn.Linear(*pair), nn.ReLU())]
        return nn.Sequential(*layers[:-1]).to(device)

    def kl(mean, log_variance, other_mean, other_log_variance):
        spread = (log_variance.exp() + (mean - other_mean) ** 2) / other_log_variance.exp()
        return 0.5 * (other_log_variance - log_variance + spread - 1).sum(-1)

    adjacency, hidden = dense(graph.adjacency, device), settings.second_hidden
    encoder = network(graph.n_nodes, settings.first_hidden, hidden, 2 * settings.width)
    decoder = network(settings.width, hidden, settings.first_hidden, graph.n_nodes)
    prior = nn.Parameter(0.1 * torch.randn(2, n_clusters, settings.width, device=device))
    optimiser = torch.optim.Adam([prior, *encoder.parameters(), *decoder.parameters()], 1e-3)
    teachers = torch.zeros(2, graph.n_nodes, settings.width, device=device)

    def epoch():
        for nodes in torch.randperm(graph.n_nodes, device=device).split(settings.batch_size):
            rows = adjacency[nodes]
            mean, log_variance = encoder(functional.normalize(rows)).chunk(2, dim=1)
            teachers[:, nodes] = torch.stack([mean, log_variance]).detach()
            draw = mean + (log_variance / 2).exp() * torch.randn_like(mean)
            densities = -0.5 * (prior[1] + (draw[:, None] - prior[0]) ** 2 / prior[1].exp()).sum(-1)
            log_shares = densities.log_softmax(1)
            to_prior = kl(mean[:, None], log_variance[:, None], *prior) + log_shares
            students, neighbours = rows.nonzero().T
            to_teachers = kl(mean[students], log_variance[students], *teachers[:, neighbours])
            loss = (
                -(rows * decoder(draw).log_softmax(1)).sum()
                + (log_shares.exp() * to_prior).sum()
                + settings.teacher_weight * (rows[students, neighbours] * to_teachers).sum()
            ) / len(nodes)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        return loss.item()

    return epoch


class Stopwatch(Progress):
    """Times the steps of the last stage that reports to it."""

    def advance(self, stage, done, total):
        self.times = [*(self.times if done else []), time.perf_counter()]

    def median(self, count):
        """Seconds for one of `count` equal parts of the stage. The first part only warms up."""
        marks = self.times[:: (len(self.times) - 1) // count]
        return statistics.median(np.diff(marks)[1:])


def seconds_per_call(step, count):
    stopwatch = Stopwatch()
    for _ in stopwatch.track("", range(count), count):
        step()
    return stopwatch.median(count)


def measure(dataset, side, count, device):
    """Seconds per step (or epoch), and the process's peak bytes on the device."""
    (graph, labels), stopwatch = load_dataset(dataset), Stopwatch()
    n_clusters, is_infonce = int(labels.max()) + 1, WORK[dataset][0] == "infonce step"
    if is_infonce:
        settings = vgcl_settings("infonce", dataset, count)
    else:
        settings = replace(vgecle_settings("vgecle", dataset, count), pretraining_epochs=1)

    if side == "reference" and is_infonce:
        seconds = seconds_per_call(grace_step(graph, settings, device), count)
    elif side == "reference":
        seconds = seconds_per_call(dense_vgecle_epoch(graph, n_clusters, settings, device), count)
    elif is_infonce:
        vgcl.fit(graph.adjacency, graph.features, settings, device=device, progress=stopwatch)
        seconds = stopwatch.median(count)
    else:
        generator = torch.Generator(device).manual_seed(0)
        training = vgecle.Training(graph.adjacency, settings, generator, stopwatch)
        training.pretrain()
        training.train(training.start_prior(n_clusters, seed=0))
        seconds = stopwatch.median(count)

    if device.type == "cuda":
        return seconds, torch.cuda.max_memory_allocated(device)
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


# What is timed on each graph, and how many times.
WORK = {
    "cora": ("infonce step", 21),
    "pubmed": ("infonce step", 3),
    "blogcatalog": ("vgecle epoch", 5),
    "flickr": ("vgecle epoch", 5),
}
ROUNDS = 3


def _side_by_side(dataset, count, device):
    """The sides take turns, since a shared machine's speed changes by the minute."""
    # A spawned process would start with the peak memory of this one as its own.
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as pool:
        sides = ("reference", "nodesure") * ROUNDS
        costs = [pool.submit(measure, dataset, side, count, device).result() for side in sides]
    return np.median(np.reshape(costs, (ROUNDS, 2, 2)), axis=0)


def compare(datasets, device):
    """Print the table, and return the seconds of the reference on each graph."""
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device
    print(f"\n{name}, {torch.get_num_threads()} threads, torch {torch.__version__}\n")
    print("| Work | Graph | Reference | nodesure | Speed-up |\n" + "| --- " * 5 + "|")
    references = {}
    for dataset in datasets:
        work, count = WORK[dataset]
        theirs, ours = _side_by_side(dataset, count, device)
        costs = " | ".join(
            f"{seconds:.3f} s, {peak / 1e9:.2f} GB" for seconds, peak in (theirs, ours)
        )
        print(f"| {work} | {dataset} | {costs} | {theirs[0] / ours[0]:.1f}x |", flush=True)
        references[dataset] = theirs[0]
    return references
