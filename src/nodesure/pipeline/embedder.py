"""The default pipeline's first half: from a graph to an embedding and a latent space."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.features.inputs import Inputs, Signal
from nodesure.maths.rows import as_array, as_tensor, by_chunks, is_filled, unit_rows
from nodesure.maths.shard import Shard
from nodesure.maths.smoothing import smoothed
from nodesure.pipeline.encoder import SAMPLING, TRAINING, Encoder, Signals
from nodesure.pipeline.job import Job

MOST_WIDTH = 480  # of the three blocks made here
OWN_WIDTH = 256
AROUND_WIDTH = 112
ENCODED_LATENT = 32
OWN_SHARE = 0.85
# Where a wealth of features is not shared by neighbours, they say little about a node's kind.
UNSHARED_BONUS = 8.0
UNSHARED_WIDTH = 416
FEW_DIRECTIONS = 3

INPUTS, SMOOTHING = "Inputs", "Smoothing"


class Embedded(NamedTuple):
    """A rank's rows."""

    parts: list[tuple[float, Tensor]]  # the embedding: blocks of columns, and each one's length
    latent: Tensor  # what the mixture sees: rows of length 1, or 0 where nothing is known
    spread: Tensor
    cmds: Tensor


@dataclass(frozen=True, eq=False)
class Embedder:
    inputs: Inputs
    encoder: Encoder
    unshared: Floats | None  # a weight per feature axis, if neighbours agree on hardly any

    @classmethod
    def fit_transform(cls, job: Job, features: Tensor | None) -> tuple[Self, Embedded]:
        graph, shard, settings, run = job.graph, job.shard, job.settings, job.run
        recipe = replace(settings.recipe, steps=settings.epochs or settings.recipe.steps)
        inputs = run.fitted(
            INPUTS,
            Inputs,
            lambda random: Inputs.fit(graph, shard, features, settings, random),
        )
        signal, smooth = _signals(inputs, job, features)
        narrow = _narrow(shard, signal, smooth, inputs.encoded_width(recipe))
        encoder = run.fitted(
            TRAINING,
            Encoder,
            lambda random: Encoder.fit(narrow, recipe, random, run.progress),
        )
        embedder = cls(inputs, encoder, _unshared(inputs, shard, features))
        return embedder, embedder._embed(job, features, signal, smooth)

    def transform(self, job: Job, features: Tensor | None) -> Embedded:
        return self._embed(job, features, *_signals(self.inputs, job, features))

    def _embed(self, job: Job, features: Tensor | None, signal: Signal, smooth: Tensor) -> Embedded:
        shard, recipe, run = job.shard, job.settings.recipe, job.run
        with run.timed(SAMPLING):
            narrow = _narrow(shard, signal, smooth, self.inputs.encoded_width(recipe))
            encoded = self.encoder.transform(narrow, recipe, run.generator(SAMPLING), run.progress)

            def latent_of(rows: slice) -> Tensor:
                focused = unit_rows(smooth[rows, : len(signal.focus)] * signal.focus)
                learned = recipe.encoder_share * unit_rows(encoded.mean[rows, :ENCODED_LATENT])
                return unit_rows(torch.cat([focused, learned], 1)) * is_filled(focused)[:, None]

            latent = by_chunks(latent_of, shard.n_local, smooth.shape[1], shard.device)
            own_share, own = self._own(signal, features)
            rest = min(AROUND_WIDTH, (MOST_WIDTH - own.shape[1]) // 2)
            around = smooth[:, :rest]
            if self.inputs.structure is None and self.inputs.reach:
                around = shard.convolution @ (shard.convolution @ own[:, :rest])
        learned_share = float(recipe.encoder_share > 0)
        parts = [(own_share, own), (1.0, around), (learned_share, encoded.mean[:, :rest])]
        return Embedded(parts, latent, encoded.spread, encoded.cmds)

    def _own(self, signal: Signal, features: Tensor | None) -> tuple[float, Tensor]:
        """The block of the embedding that is the node's own, and its length."""
        if features is None or self.unshared is None:
            return OWN_SHARE, (signal.rows if features is None else features)[:, :OWN_WIDTH]
        own = features[:, : len(self.unshared)] * as_tensor(self.unshared, features)
        return OWN_SHARE + UNSHARED_BONUS * min(own.shape[1] / OWN_WIDTH, 1) ** 2, own


def _unshared(inputs: Inputs, shard: Shard, features: Tensor | None) -> Floats | None:
    """With no neighbours to tell signal from noise, the axes that vary most are the best guess."""
    if features is None or inputs.survey.n_agreeing >= FEW_DIRECTIONS:
        return None
    squares = torch.linalg.vector_norm(features[:, :UNSHARED_WIDTH], dim=0).square()
    return as_array(shard.ranks.total(squares) ** 0.25)


def _signals(inputs: Inputs, job: Job, features: Tensor | None) -> tuple[Signal, Tensor]:
    with job.run.timed(SMOOTHING):
        signal = inputs.transform(job.known, job.shard, features)
        smooth = smoothed(job.shard.convolution, signal.rows, inputs.reach)
        return signal, unit_rows(smooth, in_place=True)


def _narrow(shard: Shard, signal: Signal, smooth: Tensor, width: int) -> Signals:
    return Signals(shard, signal.rows[:, :width], smooth[:, :width].contiguous())
