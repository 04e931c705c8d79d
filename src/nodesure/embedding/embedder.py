"""The embedding: a node's own features, its neighbourhood, its company, roles and clusters."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats, Integers
from nodesure.embedding.company import KnownCompany, PredictedCompany, Signals
from nodesure.embedding.signal import Smoothed
from nodesure.maths.rows import as_array, as_tensor, by_chunks, unit_rows
from nodesure.recipe import Recipe
from nodesure.runtime.shard import BLOCK, Shard

# The columns of each part. Together they are at most 512.
MOST_WIDTH, OWN_WIDTH, UNSHARED_WIDTH, PART_WIDTH, CODE_WIDTH = 512, 256, 416, 128, 32


class Inputs(NamedTuple):
    """A shard's rows, but `known` is for all nodes."""

    signals: Signals
    features: Tensor | None
    roles: Tensor
    known: Integers
    options: Tensor  # a few clusters of each node
    probabilities: Tensor


@dataclass(frozen=True, eq=False)
class Layout:
    own_width: int
    part_width: int  # of the neighbourhood, and at most of the company
    unshared: Floats | None  # a weight per feature axis, if neighbours agree on hardly any
    spreads_features: bool  # the neighbourhood is two steps of the features, not the signal
    codes: Floats  # a direction per cluster, by which memberships enter the embedding

    @classmethod
    def fit(
        cls,
        inputs: Inputs,
        is_unshared: bool,
        spreads_features: bool,
        n_clusters: int,
        generator: torch.Generator,
    ) -> Self:
        """Without neighbours to tell signal from noise, the axes that vary most lead."""
        features, width, weights = inputs.features, 0, None
        if features is not None:
            width = min(features.shape[1], UNSHARED_WIDTH if is_unshared else OWN_WIDTH)
            if is_unshared:
                squares = torch.linalg.vector_norm(features[:, :width], dim=0).square()
                weights = as_array(inputs.signals.shard.total(squares) ** 0.25)
        codes = np.eye(n_clusters, dtype=np.float32)
        if n_clusters > CODE_WIDTH:
            codes = unit_rows(torch.randn(n_clusters, CODE_WIDTH, generator=generator)).numpy()
        room = MOST_WIDTH - width - inputs.roles.shape[1] - CODE_WIDTH
        return cls(width, min(PART_WIDTH, room // 2), weights, spreads_features, codes)


class Parts(NamedTuple):
    """All that the embedding is made of, so that the signals can be freed before it is."""

    scaled: list[tuple[float, Tensor]]  # each with its length
    roles: Tensor
    codes: Tensor
    options: Tensor
    probabilities: Tensor

    @classmethod
    def of(
        cls,
        inputs: Inputs,
        layout: Layout,
        company: KnownCompany | PredictedCompany,
        recipe: Recipe,
    ) -> Self:
        signals, features, roles, known, options, probabilities = inputs
        own_share, own = _own(signals.own if features is None else features, layout, recipe)
        kept = company.transform(signals, known).half()
        around, shard = signals.smooth[:, : layout.part_width], signals.shard
        if layout.spreads_features:
            around = _two_steps(shard, own[:, : layout.part_width])
        shard.free_convolution()
        scaled = [(own_share, own), (1.0, around), (recipe.company_share, kept)]
        codes = recipe.code_share * as_tensor(layout.codes, own)
        return cls(scaled, recipe.role_share * roles, codes, options, probabilities)

    def joined(self) -> Tensor:
        """Each part at its own length, and then each row at length 1."""

        def embedding(rows: slice) -> Tensor:
            code = (self.probabilities[rows, None] @ self.codes[self.options[rows].long()])[:, 0]
            scaled = [unit_rows(part[rows].float()).mul_(share) for share, part in self.scaled]
            return unit_rows(torch.cat([*scaled, self.roles[rows], code], dim=1), in_place=True)

        return by_chunks(embedding, len(self.roles), MOST_WIDTH, self.roles.device)


def _two_steps(shard: Shard, rows: Tensor) -> Tensor:
    """A few columns at a time, into half precision, since memory is at its peak here."""
    step, result = shard.convolution, torch.empty_like(rows, dtype=torch.half)
    for into, block in zip(*(each.split(BLOCK, dim=1) for each in (result, rows)), strict=True):
        into.copy_(step @ (step @ block.contiguous()))
    return result


def _own(rows: Tensor, layout: Layout, recipe: Recipe) -> tuple[float, Tensor]:
    """The length of the part that is the node's own, and that part."""
    own = rows[:, : layout.own_width]
    if layout.unshared is None:
        return recipe.own_share, own
    bonus = recipe.unshared_bonus * min(layout.own_width / OWN_WIDTH, 1) ** 2
    return recipe.own_share + bonus, own * as_tensor(layout.unshared, rows)


def side_by_side(shard: Shard, parts: list[Smoothed]) -> Signals:
    """All signals as one. It uses up the parts, and empties their list."""
    own, around = (
        unit_rows(each[0] if len(each) == 1 else torch.cat(each, dim=1), in_place=True)
        for each in ([part.own for part in parts], [part.around for part in parts])
    )
    parts.clear()
    return Signals(shard, own, around)
