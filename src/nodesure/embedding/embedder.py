"""The embedding: a node's own signal, its neighbourhood's, the encoder's mean, and its clusters."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.embedding.encoder import SAMPLING, TRAINING, Encoder, Signals
from nodesure.embedding.signal import Smoothed
from nodesure.maths.rows import as_array, as_tensor, by_chunks, unit_rows
from nodesure.recipe import Recipe
from nodesure.runtime.run import Run
from nodesure.runtime.shard import Shard

# The columns of each part. Together they are at most 512.
MOST_WIDTH, OWN_WIDTH, UNSHARED_WIDTH, AROUND_WIDTH, CODE_WIDTH = 512, 256, 416, 112, 32


class Embedded(NamedTuple):
    """A shard's rows."""

    embeddings: Tensor
    spread: Tensor
    cmds: Tensor


@dataclass(frozen=True, eq=False)
class Embedder:
    encoder: Encoder
    unshared: Floats | None  # a weight per feature axis, if neighbours agree on hardly any
    codes: Floats  # a direction per cluster, by which memberships enter the embedding

    @classmethod
    def fit(
        cls, signals: Signals, unshared: Tensor | None, n_clusters: int, recipe: Recipe, run: Run
    ) -> Self:
        """Without neighbours to tell signal from noise, the `unshared` axes that vary most lead."""
        narrow = signals.narrowed(recipe.signal_width)
        encoder = run.fitted(
            TRAINING, Encoder, lambda random: Encoder.fit(narrow, recipe, random, run.progress)
        )
        weights, codes = None, np.eye(n_clusters, dtype=np.float32)
        if unshared is not None:
            squares = torch.linalg.vector_norm(unshared[:, :UNSHARED_WIDTH], dim=0).square()
            weights = as_array(signals.shard.total(squares) ** 0.25)
        if n_clusters > CODE_WIDTH:
            directions = torch.randn(n_clusters, CODE_WIDTH, generator=run.generator("Codes"))
            codes = unit_rows(directions).numpy()
        return cls(encoder, weights, codes)

    def transform(
        self,
        signals: Signals,
        features: Tensor | None,
        spreads_features: bool,
        memberships: tuple[Tensor, Tensor],
        recipe: Recipe,
        run: Run,
    ) -> Embedded:
        """`memberships` are a few clusters of each node, and their probabilities.

        With `spreads_features`, the neighbourhood's part is two steps of the features themselves.
        """
        shard, (options, probabilities) = signals.shard, memberships
        with run.timed(SAMPLING):
            narrow = signals.narrowed(self.encoder.width)
            encoded = self.encoder.transform(narrow, recipe, run.generator(SAMPLING), run.progress)
            own_share, own = self._own(signals.own if features is None else features, recipe)
            rest = min(AROUND_WIDTH, (MOST_WIDTH - CODE_WIDTH - own.shape[1]) // 2)
            around, codes = signals.smooth[:, :rest], as_tensor(self.codes, own)
            if spreads_features:
                around = shard.convolution @ (shard.convolution @ own[:, :rest])
            parts = [(own_share, own), (1.0, around), (1.0, encoded.mean[:, :rest])]

            def embedding(rows: slice) -> Tensor:
                code = probabilities[rows, None] @ codes[options[rows].long()]
                scaled = [share * unit_rows(part[rows]) for share, part in parts]
                return unit_rows(torch.cat([*scaled, recipe.code_share * code[:, 0]], dim=1))

            embeddings = by_chunks(embedding, len(own), MOST_WIDTH, own.device)
        # The spread is the encoder's, whose part is this share of the embedding's length.
        length = (sum(share**2 for share, _ in parts) + recipe.code_share**2) ** 0.5
        return Embedded(embeddings, encoded.spread / length, encoded.cmds)

    def _own(self, rows: Tensor, recipe: Recipe) -> tuple[float, Tensor]:
        """The part of the embedding that is the node's own, and its length."""
        if self.unshared is None:
            return recipe.own_share, rows[:, :OWN_WIDTH]
        own = rows[:, : len(self.unshared)] * as_tensor(self.unshared, rows)
        return recipe.own_share + recipe.unshared_bonus * min(own.shape[1] / OWN_WIDTH, 1) ** 2, own


def side_by_side(shard: Shard, parts: list[Smoothed]) -> Signals:
    """The encoder's input. It may overwrite the parts."""
    own, around = (
        unit_rows(each[0] if len(each) == 1 else torch.cat(each, dim=1), in_place=True)
        for each in ([part.own for part in parts], [part.around for part in parts])
    )
    return Signals(shard, own, around)
