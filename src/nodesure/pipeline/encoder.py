"""VGCL on a smoothed signal: a Gaussian embedding and a CMDS for every node."""

import copy
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.config import Recipe
from nodesure.maths.infonce import info_nce
from nodesure.maths.precision import fast_products
from nodesure.maths.rows import as_array, as_tensor, chunks, unit_rows
from nodesure.maths.shard import Shard
from nodesure.maths.subspace import eigen
from nodesure.maths.views import keep_mask
from nodesure.nn.linear import prior_penalty
from nodesure.nn.neighbourhood import NeighbourhoodEncoder
from nodesure.nn.state import Arrays, load_arrays, to_arrays
from nodesure.progress import Progress
from nodesure.training.loop import Schedule, train
from nodesure.trust.measures import Likelihoods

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


class Encoded(NamedTuple):
    mean: Tensor  # over draws of the weights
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
            return recipe.prior_weight * prior_penalty(
                network, recipe.prior_variance, None, recipe.deviation_hyperprior_variance
            )

        schedule = Schedule(recipe.steps, recipe.learning_rate)
        train(network, loss_at, schedule, penalty=penalty, progress=progress, stage=TRAINING)

        sample = inputs_of(shard.sample(READOUT_SAMPLE, generator))
        hidden = unit_rows(network(sample)[0].detach())
        centre = hidden.mean(dim=0)
        axes = eigen((hidden - centre).T @ (hidden - centre))[1]
        readout = axes[:, : max(LEAST_OUTPUTS, min(own.shape[1], MOST_OUTPUTS))]
        return cls(to_arrays(network), *map(as_array, (centre, readout, sample[:NEGATIVES])))

    @torch.no_grad()
    def transform(
        self, signals: Signals, recipe: Recipe, generator: torch.Generator, progress: Progress
    ) -> Encoded:
        shard, own, smooth = signals
        network = _network(own, recipe, generator)
        load_arrays(network, self.weights)
        drawn, own_generator = copy.deepcopy(network), shard.own_generator(generator)
        readout, negatives = as_tensor(self.readout, own), as_tensor(self.negatives, own)
        offset = as_tensor(self.centre, own) @ readout
        context = shard.neighbour_sum @ smooth
        context[shard.degrees == 0] = smooth[shard.degrees == 0]

        sums, squares = own.new_zeros(len(own), readout.shape[1]), own.new_zeros(len(own))
        likelihoods, losses = Likelihoods(), own.new_empty(len(own))
        for _ in progress.track(SAMPLING, range(recipe.draws), recipe.draws):
            drawn.load_draw(network, generator)
            mask = _masked(own.new_ones(1, negatives.shape[1]), recipe, generator)
            coins = torch.rand(len(own), recipe.view_neighbours, generator=own_generator)
            every_row = torch.arange(len(own), device=own.device)
            view = shard.summed(smooth, shard.own_neighbours(every_row, coins.to(own.device)))
            with fast_products(own.device):
                others = unit_rows(drawn(negatives)[1]) / recipe.temperature
                for rows in chunks(len(own), network.n_hidden, own.device):
                    hidden, anchors = drawn(_inputs(own[rows], context[rows]))
                    positives = drawn(_inputs(own[rows], view[rows]).mul_(mask))[1]
                    losses[rows] = _contrastive_loss(anchors, positives, others, recipe.temperature)
                    lengths = hidden.norm(dim=1, keepdim=True).clamp_min(1e-12)
                    embedded = (hidden @ readout).float().div_(lengths).sub_(offset)
                    sums[rows] += embedded
                    squares[rows] += embedded.square().sum(dim=1)
            likelihoods.add(losses)

        mean = sums.div_(recipe.draws)
        lengths = mean.norm(dim=1).clamp_min(1e-6)
        variance = (squares / recipe.draws - lengths.square()).clamp_min(0) / mean.shape[1]
        return Encoded(mean, variance.sqrt() / lengths, likelihoods.cmds)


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


def _contrastive_loss(
    anchors: Tensor, positives: Tensor, others: Tensor, temperature: float
) -> Tensor:
    """Against fixed negatives, so that a node's score does not depend on the rows beside it."""
    anchors = unit_rows(anchors.float())
    matches = (anchors * unit_rows(positives.float())).sum(dim=1) / temperature
    return ((anchors @ others.T).float().exp_().sum(dim=1) + matches.exp()).log() - matches
