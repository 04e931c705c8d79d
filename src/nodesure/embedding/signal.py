"""What is known of each node, as rows to smooth: from its features, and from the structure."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats, Integers
from nodesure.embedding.agreement import Agreement
from nodesure.embedding.known_rows import KnownRows
from nodesure.embedding.smoothing import smoothed
from nodesure.maths.rows import as_tensor, by_chunks, unit_rows
from nodesure.recipe import Recipe
from nodesure.runtime.shard import Shard

MOST_CELLS = 2**22


class Smoothed(NamedTuple):
    """A shard's rows of a signal. Zero rows are nodes of which nothing is known."""

    own: Tensor
    around: Tensor  # after personalised PageRank
    focus: Tensor


@dataclass(frozen=True, eq=False)
class Signal:
    source: Floats | KnownRows  # directions among the reduced features, or a row for each node
    focus: Floats  # a weight for each leading column; the clusters rest on those
    reach: float  # of the smoothing: the chance that a walk takes another step

    @classmethod
    def of_features(cls, agreement: Agreement, n_nodes: int, recipe: Recipe) -> Self:
        """Beside the structure or in a large graph, only directions that beat chance are kept."""
        width = min(agreement.n_significant, recipe.latent_width)
        if agreement.share > 1 - recipe.least_share:
            width = min(max(agreement.n_significant, MOST_CELLS // n_nodes), recipe.signal_width)
        reliabilities = agreement.reliabilities[:width]
        scales = np.sqrt(reliabilities + recipe.least_reliability)
        focus = (reliabilities / scales)[: recipe.latent_width]
        focus *= np.sqrt(agreement.share / np.mean(focus**2))
        return cls(agreement.directions[:, :width] * scales, focus, recipe.feature_reach)

    @classmethod
    def of_structure(cls, rows: Floats, share: float, recipe: Recipe) -> Self:
        known = KnownRows(unit_rows(torch.from_numpy(rows)).half().numpy())
        return cls(known, np.full(rows.shape[1], share**0.5, np.float32), recipe.structure_reach)

    def transform(self, shard: Shard, known: Integers, features: Tensor | None) -> Smoothed:
        if isinstance(self.source, KnownRows):
            own = self.source.transform(known[shard.span], shard)
        else:
            assert features is not None
            own = unit_rows(features @ as_tensor(self.source, features), in_place=True)
        return Smoothed(
            own, smoothed(shard.convolution, own, self.reach), as_tensor(self.focus, own)
        )


def latent_of(parts: list[Smoothed]) -> Tensor:
    """What the clusters rest on: the smoothed signals in focus, as rows of length 1."""

    def latent(rows: slice) -> Tensor:
        focused = [part.around[rows, : len(part.focus)] * part.focus for part in parts]
        return unit_rows(torch.cat(focused, dim=1))

    first = parts[0].around
    return by_chunks(latent, len(first), first.shape[1], first.device)
