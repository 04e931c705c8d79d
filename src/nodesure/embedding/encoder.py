"""VGCL on a smoothed signal: a Gaussian embedding and a CMDS for every node."""

import copy
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.embedding.measures import Likelihoods
from nodesure.embedding.network import NeighbourhoodEncoder
from nodesure.maths.infonce import info_nce
from nodesure.maths.precision import fast_products, product_dtype
from nodesure.maths.rows import as_array, as_tensor, by_chunks, chunks, unit_rows
from nodesure.maths.subspace import eigen
from nodesure.maths.views import keep_mask
from nodesure.progress import Progress
from nodesure.recipe import Recipe
from nodesure.runtime.shard import Shard
from nodesure.training.layers import prior_penalty
from nodesure.training.loop import Schedule, train
from nodesure.training.state import Arrays, load_arrays, to_arrays

MOST_OUTPUTS = 112
LEAST_OUTPUTS = 16
READOUT_SAMPLE = 8192
NEGATIVES = 128
TRAINING, SAMPLING = "Training", "Sampling"


class Signals(NamedTuple):
    """A rank's rows of the signal, before and after smoothing."""

    shard: Shard
    own: Tensor
    smooth: Tensor

    def narrowed(self, width: int) -> "Signals":
        return Signals(self.shard, self.own[:, :width], self.smooth[:, :width].contiguous())


class Encoded(NamedTuple):
    mean: Tensor
    spread: Tensor  # one deviation per node, relative to the mean's length
    cmds: Tensor


@dataclass(frozen=True, eq=False)
class Encoder:
    weights: Arrays
    centre: Floats
    readout: Floats  # the hidden layer's principal axes
    negatives: Floats  # inputs of a few nodes, the same in every draw and every later graph

    @classmethod
    def fit(
        cls, signals: Signals, recipe: Recipe, generator: torch.Generator, progress: Progress
    ) -> Self:
        shard, own, smooth = signals
        network = _network(own, recipe, generator)

        def inputs_of(nodes: Tensor) -> Tensor:
            near = shard.neighbours(nodes, recipe.view_neighbours, generator)
            return _inputs(shard.gather(own, nodes), shard.gather(smooth, near).sum(dim=1))

        def loss_at(_: int) -> Tensor:
            nodes = _batch(shard, recipe.batch_size, generator)
            stay = keep_mask(len(nodes), recipe.neighbour_positives, generator, shard.device)
            partners = torch.where(stay, nodes, shard.neighbours(nodes, 1, generator)[:, 0])
            views = [_masked(inputs_of(each), recipe, generator) for each in (nodes, partners)]
            with fast_products(shard.device):
                first, second = network(torch.cat(views), generator)[1].chunk(2)
            return info_nce(first, second, recipe.temperature).mean()

        def penalty() -> Tensor:
            return recipe.prior_weight * prior_penalty(network, recipe.prior_variance, None, 1.0)

        schedule = Schedule(recipe.steps, recipe.learning_rate)
        train(network, loss_at, schedule, penalty=penalty, progress=progress, stage=TRAINING)

        sample = inputs_of(shard.sample(READOUT_SAMPLE, generator))
        hidden = unit_rows(network(sample)[0].detach())
        centre = hidden.mean(dim=0)
        axes = eigen((hidden - centre).T @ (hidden - centre))[1]
        readout = axes[:, : max(LEAST_OUTPUTS, min(own.shape[1], MOST_OUTPUTS))]
        return cls(to_arrays(network), *map(as_array, (centre, readout, sample[:NEGATIVES])))

    @property
    def width(self) -> int:
        """How many of the signal's columns it reads."""
        return int(self.negatives.shape[1]) // 2

    @torch.no_grad()
    def transform(
        self, signals: Signals, recipe: Recipe, generator: torch.Generator, progress: Progress
    ) -> Encoded:
        network = _network(signals.own, recipe, generator)
        load_arrays(network, self.weights)
        mean, spread, anchors = self._gaussians(network, signals)
        likelihoods, drawn = Likelihoods(), copy.deepcopy(network)
        narrow = signals._replace(smooth=signals.smooth.to(product_dtype(signals.smooth)))
        for _ in progress.track(SAMPLING, range(recipe.weight_draws), recipe.weight_draws):
            drawn.load_draw(network, generator)
            likelihoods.add(self._losses(drawn, narrow, anchors, recipe, generator))
        return Encoded(mean, spread, likelihoods.cmds)

    def _gaussians(
        self, network: NeighbourhoodEncoder, signals: Signals
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Each node's mean, spread and projection, from its whole neighbourhood.

        The layer is nearly linear in its weights, so its moments need no draws.
        """
        shard, own, smooth = signals
        readout = as_tensor(self.readout, own)
        offset, gains = as_tensor(self.centre, own) @ readout, readout.square().mean(dim=1)
        context = shard.neighbour_sums(smooth)
        context[shard.degrees == 0] = smooth[shard.degrees == 0]
        mean, spread = own.new_empty(len(own), readout.shape[1]), own.new_empty(len(own))
        anchors = own.new_empty(len(own), network.n_projected, dtype=product_dtype(own))
        for rows in chunks(len(own), network.n_hidden, own.device):
            inputs = _inputs(own[rows], context[rows])
            with fast_products(own.device):
                hidden, projections = network(inputs)
                variances = network.layer.output_variance(inputs).mul_(hidden.sign())
                embedded, deviations = hidden @ readout, (variances @ gains[:, None]).sqrt()
            lengths = hidden.norm(dim=1, keepdim=True).float().clamp_min(1e-12)
            mean[rows], anchors[rows] = embedded / lengths - offset, unit_rows(projections)
            spread[rows] = (deviations / lengths)[:, 0] / mean[rows].norm(dim=1).clamp_min(1e-6)
        return mean, spread, anchors

    def _losses(
        self,
        drawn: NeighbourhoodEncoder,
        signals: Signals,
        anchors: Tensor,
        recipe: Recipe,
        generator: torch.Generator,
    ) -> Tensor:
        """Each node's loss for finding a random view of itself under these weights.

        The negatives are fixed, so that a node's score does not depend on the rows beside it.
        """
        shard, own, smooth = signals
        negatives = as_tensor(self.negatives, own)
        mask = _masked(own.new_ones(1, negatives.shape[1]), recipe, generator).to(smooth.dtype)
        view = shard.drawn_sums(smooth, recipe.view_neighbours, shard.own_generator(generator))

        def losses(rows: slice) -> Tensor:
            inputs = _inputs(own[rows].to(view.dtype), view[rows]).mul_(mask)
            positives = unit_rows(drawn(inputs)[1].float())
            matches = (anchors[rows] * positives).sum(dim=1) / recipe.temperature
            totals = (anchors[rows] @ others.T).float().exp_().sum(dim=1) + matches.exp()
            return totals.log() - matches

        with fast_products(own.device):
            others = unit_rows(drawn(negatives)[1]) / recipe.temperature
            return by_chunks(losses, len(own), drawn.n_hidden, own.device)


def _network(own: Tensor, recipe: Recipe, generator: torch.Generator) -> NeighbourhoodEncoder:
    network = NeighbourhoodEncoder(own.shape[1], generator, recipe.initial_raw_deviation)
    return network.to(own.device)


def _batch(shard: Shard, size: int, generator: torch.Generator) -> Tensor:
    # Shuffling all nodes would make a step's cost grow with the graph; repeats are rare there.
    if shard.n_nodes > 100 * size:
        return torch.randint(shard.n_nodes, (size,), generator=generator).to(shard.device)
    return shard.sample(size, generator)


def _inputs(own: Tensor, context: Tensor) -> Tensor:
    """Entries of about size 1, which is what the layer's starting weights expect."""
    return torch.cat([own, unit_rows(context)], dim=1).mul_(own.shape[1] ** 0.5)


def _masked(inputs: Tensor, recipe: Recipe, generator: torch.Generator) -> Tensor:
    kept = keep_mask(inputs.shape[1], recipe.column_drop, generator, inputs.device)
    return inputs * (kept / math.sqrt(1 - recipe.column_drop))
