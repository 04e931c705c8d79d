"""The clusterings that VGECLE is compared with. The deep ones share its networks and epochs."""

import warnings
from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.cluster import KMeans, spectral_clustering
from sklearn.preprocessing import normalize
from torch import Tensor, nn
from torch.distributions import Bernoulli, kl_divergence

from nodesure.arrays import Integers
from nodesure.maths.reconstruction import squared_error
from nodesure.methods.vgecle.model import encode
from nodesure.methods.vgecle.network import RowDecoder, RowEncoder
from nodesure.presets import VGECLESettings
from nodesure.progress import Progress
from nodesure.training.loop import Schedule
from nodesure.training.row_batches import RowBatch, RowBatches

SPARSE_ACTIVITY = 0.1  # GraphEncoder's target for the mean of each code unit
SPARSITY_WEIGHT = 1e-3
EDGE_ERROR_WEIGHT = 25.0  # SDNE's beta squared
EIGENMAP_WEIGHT = 0.01  # SDNE's alpha


def k_means(rows: sp.csr_array | np.ndarray, n_clusters: int, seed: int) -> Integers:
    return np.asarray(KMeans(n_clusters, n_init=10, random_state=seed).fit_predict(rows))


def spectral(adjacency: sp.csr_array, n_clusters: int, seed: int) -> Integers:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Graph is not fully connected|Exited ")
        return np.asarray(
            spectral_clustering(
                adjacency.astype(np.float64),
                n_clusters=n_clusters,
                eigen_solver="lobpcg",
                random_state=seed,
            )
        )


class _Autoencoder(nn.Module):
    def __init__(self, rows: sp.csr_array, settings: VGECLESettings, seed: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        self.encoder = RowEncoder(rows.shape[0], settings, generator)
        self.decoder = RowDecoder(rows.shape[0], settings, generator)
        self._rows, self._batches = rows, RowBatches(rows, settings.batch_size, generator)
        epochs = settings.pretraining_epochs + settings.epochs
        self._schedule = Schedule(epochs, settings.pretraining_rate)

    def codes(self) -> Tensor:
        return encode(self.encoder, self._rows)[0]

    def fit(self, losses: Callable[[RowBatch], Tensor], progress: Progress) -> Tensor:
        self._batches.train(self, losses, self._schedule, progress, "Training")
        return self.codes()


def graph_encoder(
    adjacency: sp.csr_array, settings: VGECLESettings, seed: int, progress: Progress
) -> Tensor:
    """Tian et al. 2014: the codes of a sparse autoencoder of the rows of D^-1 S."""
    # Scaled to the size of adjacency rows, which the networks' starting weights suit.
    rows = normalize(adjacency, "l1") * (adjacency.nnz / adjacency.shape[0])
    model = _Autoencoder(sp.csr_array(rows), settings, seed)

    def losses(batch: RowBatch) -> Tensor:
        codes = model.encoder(batch.matrix)[0].sigmoid()
        activity = Bernoulli(codes.mean(dim=0).clamp(1e-6, 1 - 1e-6))
        sparsity = kl_divergence(Bernoulli(SPARSE_ACTIVITY), activity).sum()
        return squared_error(model.decoder(codes), batch.entries) + SPARSITY_WEIGHT * sparsity

    return model.fit(losses, progress).sigmoid()


def sdne(
    adjacency: sp.csr_array, settings: VGECLESettings, seed: int, progress: Progress
) -> Tensor:
    """Wang et al. 2016: an autoencoder that stresses edges and draws neighbours together."""
    model = _Autoencoder(adjacency, settings, seed)
    latest_codes = model.codes()

    def losses(batch: RowBatch) -> Tensor:
        codes = model.encoder(batch.matrix)[0]
        latest_codes[batch.nodes] = codes.detach()
        _, rows, neighbours, weights = batch.entries
        distances = (codes.index_select(0, rows) - latest_codes[neighbours]).square().sum(dim=1)
        errors = squared_error(model.decoder(codes), batch.entries, EDGE_ERROR_WEIGHT)
        return errors + EIGENMAP_WEIGHT * batch.entries.row_sums(weights * distances)

    return model.fit(losses, progress)


SHALLOW = {"k-means": k_means, "spectral": spectral}
DEEP = {"graphencoder": graph_encoder, "sdne": sdne}
