"""VGECLE and VaDE as published: a variational autoencoder of adjacency rows."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from nodesure.arrays import Floats, Integers, Texts
from nodesure.errors import InputError, TrainingError
from nodesure.graph import Graph
from nodesure.maths.gaussians import kl_divergence, sample
from nodesure.maths.mixture import Mixture, estimate_mixture, log_responsibilities
from nodesure.maths.propagation import CPU, SparseMatrix, typical_value
from nodesure.methods.vgecle.network import MixturePrior, RowDecoder, RowEncoder
from nodesure.presets import VGECLESettings
from nodesure.progress import SILENT, Progress
from nodesure.training.loop import Schedule
from nodesure.training.row_batches import RowBatch, RowBatches
from nodesure.training.state import Arrays, load_arrays, to_arrays

MAX_NODES = 100_000  # an epoch's time grows as n^2; the paper's largest graph has 80,513 nodes
COLLAPSED_SHARE = 0.98  # of the nodes with edges, in one cluster
CHUNK_ROWS = 8192


@dataclass(frozen=True, eq=False)
class VGECLEModel:
    settings: VGECLESettings
    ids: Texts  # the node behind each input column
    edge_unit: float
    encoder: Arrays
    mixture: Arrays


@dataclass(frozen=True, eq=False)
class VGECLEOutput:
    embeddings: Floats  # (n, width): the mean of each node's Gaussian
    spread: Floats  # (n, width): its deviation
    log_probabilities: Floats  # (n, clusters)


class Training:
    """The networks, and the three stages that fit them."""

    def __init__(
        self,
        adjacency: sp.csr_array,
        settings: VGECLESettings,
        generator: torch.Generator,
        progress: Progress = SILENT,
    ) -> None:
        self._adjacency, self._settings = adjacency, settings
        self._generator, self._progress = generator, progress
        self._batches = RowBatches(adjacency, settings.batch_size, generator)
        self.encoder = RowEncoder(adjacency.shape[0], settings, generator)
        self.decoder = RowDecoder(adjacency.shape[0], settings, generator)
        self.decoder.start_from(torch.tensor(adjacency.mean(axis=0)))

    def pretrain(self) -> None:
        """Train the networks as a plain autoencoder."""

        def losses(batch: RowBatch) -> Tensor:
            return self.decoder.loss(self.encoder(batch.matrix)[0], batch.entries)

        networks = nn.ModuleList([self.encoder, self.decoder])
        schedule = Schedule(self._settings.pretraining_epochs, self._settings.pretraining_rate)
        self._batches.train(networks, losses, schedule, self._progress, "Pretraining")

    def start_prior(self, n_clusters: int, seed: int) -> MixturePrior:
        """Give the mixture the moments of the k-means clusters of the autoencoder's codes."""
        # Imported here, as every fit imports this module and scikit-learn is slow to load.
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        codes, _ = encode(self.encoder, self._adjacency)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # too few distinct codes
            kmeans = KMeans(n_clusters, n_init=10, random_state=seed % 2**32)
            clusters = torch.tensor(kmeans.fit_predict(codes.cpu().numpy()), device=codes.device)
        shares = nn.functional.one_hot(clusters.long(), n_clusters).to(codes.dtype)
        # Nodes start far narrower than the cloud, so that the first draws keep its shape.
        variance = self._settings.initial_variance * codes.var(dim=0, correction=0) + 1e-6
        self.encoder.set_variance(variance)
        return MixturePrior(estimate_mixture(codes, shares, variance))

    def train(self, prior: MixturePrior) -> list[float]:
        """Minimise minus the ELBO plus the teacher-student term. Returns each step's loss."""
        settings = self._settings
        # Each node teaches with its Gaussian from the last batch that it was in.
        teacher_means, teacher_variances = encode(self.encoder, self._adjacency)

        def losses(batch: RowBatch) -> Tensor:
            mean, variance = self.encoder(batch.matrix)
            teacher_means[batch.nodes] = mean.detach()
            teacher_variances[batch.nodes] = variance.detach()
            draw = sample(mean, variance.sqrt(), self._generator)
            loss = self.decoder.loss(draw, batch.entries) + prior.kl(mean, variance, draw)
            if not settings.teacher_weight:
                return loss
            _, students, teachers, weights = batch.entries
            distances = kl_divergence(
                mean.index_select(0, students),
                variance.index_select(0, students),
                teacher_means.index_select(0, teachers),
                teacher_variances.index_select(0, teachers),
            )
            return loss + settings.teacher_weight * batch.entries.row_sums(weights * distances)

        networks = nn.ModuleList([self.encoder, self.decoder, prior])
        schedule = Schedule(
            settings.epochs,
            settings.learning_rate,
            decay=settings.decay,
            decay_every=settings.decay_epochs,
            warm_up=settings.warm_up_epochs,
        )
        return self._batches.train(networks, losses, schedule, self._progress, "Training")


@torch.no_grad()
def encode(encoder: RowEncoder, rows: sp.csr_array) -> tuple[Tensor, Tensor]:
    """The mean and variance of every row's Gaussian."""
    device = encoder.first.mean.device
    chunks = [
        encoder(SparseMatrix.from_scipy(rows[start : start + CHUNK_ROWS], device))
        for start in range(0, rows.shape[0], CHUNK_ROWS)
    ]
    means, variances = zip(*chunks, strict=True)
    return torch.cat(means), torch.cat(variances)


def check_size(graph: Graph, n_clusters: int) -> None:
    """Refuse at once what `fit` cannot do."""
    if graph.n_nodes > MAX_NODES:
        raise InputError(
            f"VGECLE's decoder takes time in the square of the number of nodes, and is limited "
            f"to {MAX_NODES:,}; this graph has {graph.n_nodes:,}. Use --method auto."
        )
    if not graph.n_edges:
        raise InputError("VGECLE learns from edges alone, and this graph has none.")
    if not 1 <= n_clusters <= graph.n_nodes:
        raise InputError(f"Ask for 1 to {graph.n_nodes:,} clusters, not {n_clusters:,}.")


def fit(
    graph: Graph,
    n_clusters: int,
    settings: VGECLESettings,
    *,
    seed: int = 0,
    device: torch.device = CPU,
    progress: Progress = SILENT,
    retries: int = 2,
) -> VGECLEModel:
    """Fit on the graph's edges. A collapse into one cluster is never returned.

    After a collapse or a divergence, training starts again with a tenth of the learning rate and
    of the teacher weight, up to `retries` times. The model holds the settings that were used.
    """
    check_size(graph, n_clusters)
    for _ in range(retries):
        try:
            return _fit_once(graph, n_clusters, settings, seed, device, progress)
        except TrainingError:
            weight, rate = settings.teacher_weight / 10, settings.learning_rate / 10
            settings = replace(settings, teacher_weight=weight, learning_rate=rate)
            progress.notice(
                f"Training collapsed. Starting again with teacher weight {weight:g} "
                f"and learning rate {rate:g}."
            )
    return _fit_once(graph, n_clusters, settings, seed, device, progress)


def _fit_once(
    graph: Graph,
    n_clusters: int,
    settings: VGECLESettings,
    seed: int,
    device: torch.device,
    progress: Progress,
) -> VGECLEModel:
    edge_unit = typical_value(graph.adjacency)
    generator = torch.Generator(device).manual_seed(seed)
    training = Training(graph.adjacency / edge_unit, settings, generator, progress)
    training.pretrain()
    prior = training.start_prior(n_clusters, seed)
    training.train(prior)
    mixture = {name: part.numpy(force=True) for name, part in prior.mixture._asdict().items()}
    model = VGECLEModel(settings, graph.ids, edge_unit, to_arrays(training.encoder), mixture)
    if _has_collapsed(transform(model, graph, device=device), graph):
        raise TrainingError(
            "The clusters collapsed into one. Try another --preset or --seed, or --method auto."
        )
    return model


def _has_collapsed(output: VGECLEOutput, graph: Graph) -> bool:
    clusters = output.log_probabilities.argmax(axis=1)[np.diff(graph.adjacency.indptr) > 0]
    is_one_cluster = np.bincount(clusters).max() > COLLAPSED_SHARE * len(clusters)
    return bool(is_one_cluster and output.log_probabilities.shape[1] > 1)


def transform(
    model: VGECLEModel, graph: Graph, known: Integers | None = None, *, device: torch.device = CPU
) -> VGECLEOutput:
    """Embed and cluster each node by its edges to the nodes seen in fit.

    `known` has each node's row among those, or -1. Without it, they are matched by id.
    """
    columns = pd.Index(model.ids).get_indexer(pd.Index(graph.ids)) if known is None else known
    seen = np.flatnonzero(columns >= 0)
    if not len(seen):
        raise InputError("The graph shares no node id with the one that the model was fitted on.")
    scales = np.full(len(seen), 1 / model.edge_unit, dtype=np.float32)
    to_fitted = sp.csr_array((scales, (seen, columns[seen])), (graph.n_nodes, len(model.ids)))

    encoder = RowEncoder(len(model.ids), model.settings, torch.Generator(device))
    load_arrays(encoder, model.encoder)
    mean, variance = encode(encoder, graph.adjacency @ to_fitted)
    mixture = Mixture(
        *(torch.tensor(model.mixture[name], device=device) for name in Mixture._fields)
    )
    parts = mean, variance.sqrt(), log_responsibilities(mean, mixture)
    return VGECLEOutput(*(part.cpu().numpy() for part in parts))
