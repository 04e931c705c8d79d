"""VGCL, VI-InfoNCE and InfoNCE as published: a GCN trained to match two views of each node."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor, nn

from nodesure.arrays import Floats, Matrix
from nodesure.errors import InputError, TrainingError
from nodesure.maths.infonce import info_nce
from nodesure.maths.measures import Likelihoods, Moments, astd, min_max_scaled, psfv
from nodesure.maths.precision import fast_products
from nodesure.maths.propagation import CPU, as_inputs, normalised_adjacency, typical_value
from nodesure.maths.views import EdgeDropper, View, keep_mask
from nodesure.methods.vgcl.network import GCNEncoder, ProjectionHead
from nodesure.presets import VGCLSettings
from nodesure.progress import SILENT, Progress
from nodesure.training.checkpoint import Checkpoint
from nodesure.training.layers import prior_penalty
from nodesure.training.loop import Schedule, train
from nodesure.training.state import Arrays, load_arrays, to_arrays

SCORING_BATCH = 4096  # where the loss cannot be exact, more negatives only make scoring slower


@dataclass(frozen=True, eq=False)
class VGCLModel:
    settings: VGCLSettings
    weights: Arrays
    n_features: int
    # Both are 1 on binary data. They keep the units of the input from mattering.
    edge_unit: float
    feature_unit: float
    seed: int
    losses: Floats  # the contrastive loss of each epoch


@dataclass(frozen=True, eq=False)
class VGCLOutput:
    embeddings: Floats  # (n, width): the mean over weight draws
    spread: Floats  # (n, width): the deviation over weight draws; zero without weight uncertainty
    cmds: Floats  # (n,)
    measures: dict[str, Floats]  # (n,) each, named as in maths.measures.SURENESS_SIGN


class _Network(nn.Module):
    def __init__(self, n_features: int, settings: VGCLSettings, generator: torch.Generator) -> None:
        super().__init__()
        width, raw_deviation = settings.width, settings.initial_raw_deviation
        self.encoder = GCNEncoder(n_features, width, generator, raw_deviation)
        self.head = ProjectionHead(width, width, generator, raw_deviation)

    def project(self, pair: list[Tensor], generator: torch.Generator | None) -> tuple[Tensor, ...]:
        projections: Tensor = self.head(torch.cat(pair), generator)
        return projections.chunk(2)


class _Views:
    def __init__(self, adjacency: sp.csr_array, features: Matrix, device: torch.device) -> None:
        if features.shape[0] != adjacency.shape[0]:
            raise InputError(
                f"The graph has {adjacency.shape[0]} nodes but {features.shape[0]} feature rows."
            )
        self.features = as_inputs(features, device)
        self._edges = EdgeDropper(adjacency, device)
        self._device = device

    def pair(self, settings: VGCLSettings, generator: torch.Generator) -> list[View]:
        return [self.draw(settings, side, generator) for side in (0, 1)]

    def draw(self, settings: VGCLSettings, side: int, generator: torch.Generator) -> View:
        edge_drop = (settings.edge_drop_first, settings.edge_drop_second)[side]
        feature_drop = (settings.feature_drop_first, settings.feature_drop_second)[side]
        kept_columns = keep_mask(self.features.shape[1], feature_drop, generator, self._device)
        return View(self._edges.draw(edge_drop, generator), kept_columns)


def fit(
    adjacency: sp.csr_array,
    features: Matrix,
    settings: VGCLSettings,
    *,
    seed: int = 0,
    device: torch.device = CPU,
    progress: Progress = SILENT,
    checkpoint: Path | None = None,
) -> VGCLModel:
    """Train on one graph, and keep the epoch of least contrastive loss."""
    n_nodes, n_features = features.shape
    edge_unit, feature_unit = typical_value(adjacency), typical_value(features)
    views = _Views(adjacency / edge_unit, features / feature_unit, device)
    generator = torch.Generator(device).manual_seed(seed)
    network = _Network(n_features, settings, generator)

    def loss_at(_: int) -> Iterator[Tensor]:
        pair = views.pair(settings, generator)
        batch = None
        if n_nodes > settings.batch_size:
            batch = _shuffled(n_nodes, generator)[: settings.batch_size]
        for _ in range(settings.samples):
            with fast_products(device):
                embeddings = network.encoder(views.features, pair, generator, batch)
                first, second = network.project(embeddings, generator)
            yield info_nce(first, second, settings.temperature).mean() / settings.samples

    losses = train(
        network,
        loss_at,
        Schedule(settings.epochs, settings.learning_rate, settings.weight_decay),
        penalty=(lambda: _prior_penalty(network, settings)) if settings.is_bayesian else None,
        keep_best=True,
        checkpoint=Checkpoint(checkpoint, generator) if checkpoint else None,
        progress=progress,
    )
    weights, history = to_arrays(network), np.array(losses, dtype=np.float32)
    return VGCLModel(settings, weights, n_features, edge_unit, feature_unit, seed, history)


def _shuffled(n_nodes: int, generator: torch.Generator) -> Tensor:
    return torch.randperm(n_nodes, generator=generator, device=generator.device)


def _prior_penalty(network: _Network, settings: VGCLSettings) -> Tensor:
    return settings.prior_weight * prior_penalty(
        network,
        settings.prior_variance,
        settings.mean_hyperprior_variance,
        settings.deviation_hyperprior_variance,
        settings.deviation_hyperprior_centre,
    )


@torch.no_grad()
def transform(
    model: VGCLModel,
    adjacency: sp.csr_array,
    features: Matrix,
    *,
    all_measures: bool = False,
    weight_uncertainty: bool = True,
    device: torch.device = CPU,
    progress: Progress = SILENT,
) -> VGCLOutput:
    """Embed and score the nodes of any graph that has the feature columns seen in fit.

    Each draw compares the graph as it is with a random view. ASTD and its normalised form
    exist only under weight uncertainty, and so never for the deterministic model.
    """
    settings, (n_nodes, n_features) = model.settings, features.shape
    if n_features != model.n_features:
        raise InputError(
            f"The model was fitted on {model.n_features} feature columns, not {n_features}."
        )
    adjacency = adjacency / model.edge_unit
    views = _Views(adjacency, features / model.feature_unit, device)
    whole = View(normalised_adjacency(adjacency, device))
    generator = torch.Generator(device).manual_seed(model.seed)
    network = _Network(n_features, settings, generator)
    load_arrays(network, model.weights)
    weight_noise = generator if weight_uncertainty and settings.is_bayesian else None
    # A node keeps its negatives over all draws, or their changes would pass for disagreement.
    size = n_nodes if n_nodes <= settings.batch_size else min(settings.batch_size, SCORING_BATCH)
    batches = _shuffled(n_nodes, generator).tensor_split(math.ceil(n_nodes / size))

    plain, scaled, augmented, likelihoods = Moments(), Moments(), Moments(), Likelihoods()
    losses = torch.empty(n_nodes, device=device)
    draws = settings.evaluation_samples
    for draw in progress.track("Sampling", range(draws), draws):
        view = views.draw(settings, draw % 2, generator)
        pair = network.encoder(views.features, [whole, view], weight_noise)
        with fast_products(device):
            first, second = network.project(pair, weight_noise)
        for batch in batches:
            losses[batch] = info_nce(first[batch], second[batch], settings.temperature)
        plain.add(pair[0])
        likelihoods.add(losses)
        if all_measures:
            scaled.add(min_max_scaled(pair[0]))
            augmented.add(pair[1])

    by_likelihood = likelihoods.measures()
    measures = {"cmds": by_likelihood["cmds"]}
    if not (plain.mean.isfinite().all() and measures["cmds"].isfinite().all()):
        raise TrainingError("The embeddings are not finite. Look for extreme feature values.")
    if all_measures:
        measures.update(by_likelihood, psfv=psfv(augmented))
        if weight_noise is not None:
            measures.update(astd=astd(plain), astd_norm=astd(scaled))
    arrays = {name: values.cpu().numpy() for name, values in measures.items()}
    spread = plain.variance.sqrt().cpu().numpy()
    return VGCLOutput(plain.mean.cpu().numpy(), spread, arrays["cmds"], arrays)
