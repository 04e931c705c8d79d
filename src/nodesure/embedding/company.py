"""The company that a node keeps: its clusters in all the tree's draws, on their principal axes.

Edges give it only for the fitted nodes. Features predict it for any node. `members` has a
row per atom, and a column for each cluster of each draw.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from nodesure.arrays import Floats, Groups, Integers, looked_up
from nodesure.embedding.known_rows import KnownRows
from nodesure.embedding.reduction import Reduction
from nodesure.maths.propagation import CPU
from nodesure.maths.ridge import ridge_regression
from nodesure.maths.rows import as_array, as_tensor, by_chunks, unit_rows
from nodesure.maths.subspace import eigen
from nodesure.runtime.shard import Shard

MOST_KNOWN, MOST_PREDICTED = 8192, 256  # of the draws' clusters


class Signals(NamedTuple):
    """A rank's rows of the signal, before and after smoothing."""

    shard: Shard
    own: Tensor
    smooth: Tensor

    def heard(self, width: int) -> Tensor:
        """The direction of the neighbours' smoothed signal, or of its own for a lone node."""
        smooth, is_alone = self.smooth[:, :width].contiguous(), self.shard.degrees == 0
        sums = self.shard.neighbour_sums(smooth)
        sums[is_alone] = smooth[is_alone]
        return unit_rows(sums, in_place=True)


@dataclass(frozen=True, eq=False)
class KnownCompany:
    atoms: Groups  # of each fitted node, or -1
    by_atom: KnownRows

    @classmethod
    def fit(
        cls, members: sp.csr_array, atoms: Groups, width: int, generator: torch.Generator
    ) -> Self:
        members, sizes = _by_rarity(members, atoms)
        members = members[:, np.argsort(-sizes, kind="stable")[:MOST_KNOWN]]
        present = np.bincount(atoms[atoms >= 0], minlength=members.shape[0]) > 0
        reduction = Reduction.fit(members, present, width, generator, CPU)
        rows = unit_rows(reduction.transform(members, present, CPU))
        return cls(atoms, KnownRows(rows.half().numpy()))

    def transform(self, signals: Signals, known: Integers) -> Tensor:
        """After two steps along the edges, which tell the nodes of one atom apart."""
        shard = signals.shard
        rows = self.by_atom.transform(looked_up(self.atoms, known[shard.span]), shard)
        return shard.convolution.accumulate(rows, shard.convolution @ rows, keep=0, scale=1)


@dataclass(frozen=True, eq=False)
class PredictedCompany:
    """(unit(relu(x W + b)) - centre) R, where x is a node's signal beside its neighbours'."""

    weights: Floats  # a column per cluster, by least squares
    offsets: Floats
    centre: Floats
    readout: Floats

    @classmethod
    def fit(
        cls,
        signals: Signals,
        members: sp.csr_array,
        atoms: Groups,
        sample: Tensor,
        width: int,
        ridge: float,
        generator: torch.Generator,
    ) -> Self:
        shard, sampled = signals.shard, atoms[as_array(sample)]
        sides = signals.own, signals.heard(signals.own.shape[1])
        inputs = torch.cat([shard.gather(side, sample) for side in sides], dim=1)
        members, sizes = _by_rarity(members, sampled)
        # Large clusters are few, and small ones are hard to predict.
        odds = torch.from_numpy(sizes).sqrt()
        chosen = odds.multinomial(min(MOST_PREDICTED, int((odds > 0).sum())), generator=generator)
        targets = as_tensor(members[sampled][:, chosen.numpy()].toarray(), inputs)
        weights, offsets = ridge_regression(inputs, targets, ridge)
        # Ridge shrinks a faint cluster most. Its members get their mean score back.
        scores = torch.addmm(offsets, inputs, weights)
        gains = targets.square().sum(dim=0) / (scores * targets).sum(dim=0)
        hidden = unit_rows((scores * gains).relu_())
        centre = hidden.mean(dim=0)
        squares, axes = (
            each[..., :width] for each in eigen((hidden - centre).T @ (hidden - centre))
        )
        # Half whitened, or the broadest split would be nearly all of it.
        readout = axes * (squares + squares.mean()).clamp_min(1e-12).rsqrt()
        return cls(*map(as_array, (weights * gains, offsets * gains, centre, readout)))

    def transform(self, signals: Signals, known: Integers) -> Tensor:
        width, own = len(self.weights) // 2, signals.own
        heard = signals.heard(width)
        weights, offsets, centre, readout = (
            as_tensor(each, own) for each in (self.weights, self.offsets, self.centre, self.readout)
        )

        def predicted(rows: slice) -> Tensor:
            inputs = torch.cat([own[rows, :width], heard[rows]], dim=1)
            hidden = torch.addmm(offsets, inputs, weights).relu_()
            return unit_rows(hidden, in_place=True).sub_(centre) @ readout

        return by_chunks(predicted, len(own), len(offsets), own.device)


def _by_rarity(members: sp.csr_array, atoms: Groups) -> tuple[sp.csr_array, Floats]:
    """A small cluster says more of its members. Also the sizes, among these `atoms`."""
    counts = np.bincount(atoms[atoms >= 0], minlength=members.shape[0]).astype(np.float32)
    sizes = counts @ members
    return sp.csr_array(members * sizes.clip(min=1) ** -0.25), sizes
