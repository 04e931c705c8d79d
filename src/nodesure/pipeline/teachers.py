"""VGECLE's teachers, with a learned weight: each node hears its neighbours' clusters.

Sampling the clusters (Gibbs) instead of averaging them keeps a node from hearing its own echo,
which is what makes the result calibrated.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from nodesure.maths.rows import chunks, picked, sums_by_group
from nodesure.maths.shard import Shard
from nodesure.pipeline.blocks import Blocks

LEAST_BURN_IN = 3
LEAST_DRAWS = 4
# A chain in which every node moves at every sweep gets this many more of each.
EXTRA_BURN_IN = 60
EXTRA_DRAWS = 150


class Draw(NamedTuple):
    groups: Tensor  # of all nodes
    edge_shares: Tensor

    @classmethod
    def of(cls, shard: Shard, groups: Tensor, n_groups: int) -> "Draw":
        volumes = sums_by_group(shard.all_degrees, groups, n_groups)
        return cls(groups.int(), volumes / volumes.sum().clamp_min(1e-9))


class Sweep(NamedTuple):
    draw: Draw
    inside: Tensor  # per local node: the weight of its edges into its new cluster
    moving: float  # the share of nodes that changed cluster


@dataclass(frozen=True)
class Teachers:
    shard: Shard
    blocks: Blocks
    student: Callable[[slice], Tensor]  # some rows' log odds before they hear anyone

    def sweep(self, last: Draw, generator: torch.Generator) -> Sweep:
        """Draw every node's cluster anew, given its neighbours' last ones."""
        shard, count = self.shard, len(last.edge_shares)
        coins = torch.rand(shard.n_local, generator=generator).to(shard.device)
        drawn, inside = torch.empty_like(coins, dtype=torch.long), torch.empty_like(coins)
        for rows in chunks(shard.n_local, count, shard.device):
            probabilities, votes = self._heard(rows, self.student(rows), last)
            below = probabilities.cumsum_(dim=1) < coins[rows, None]
            drawn[rows] = below.sum(dim=1).clamp_max_(count - 1)
            inside[rows] = picked(votes, drawn[rows])
        draw = Draw.of(shard, shard.ranks.joined(drawn, shard.n_nodes), count)
        return Sweep(draw, inside, float((draw.groups != last.groups).sum()) / shard.n_nodes)

    def draws(self, start: Draw, generator: torch.Generator) -> list[Draw]:
        """The more nodes keep moving, the more draws it takes."""
        sweep, done = self.sweep(start, generator), 1
        while done < LEAST_BURN_IN + EXTRA_BURN_IN * sweep.moving:
            sweep, done = self.sweep(sweep.draw, generator), done + 1
        draws = [sweep.draw]
        for _ in range(LEAST_DRAWS - 1 + int(EXTRA_DRAWS * sweep.moving)):
            draws.append(self.sweep(draws[-1], generator).draw)
        return draws

    def marginals(self, rows: slice, draws: Sequence[Draw]) -> Tensor:
        """The rows' cluster probabilities, averaged over draws of their neighbours' clusters."""
        student = self.student(rows)
        total = torch.zeros_like(student)
        for draw in draws:
            total += self._heard(rows, student, draw)[0]
        return total / len(draws)

    def _heard(self, rows: slice, student: Tensor, draw: Draw) -> tuple[Tensor, Tensor]:
        votes = self.shard.votes(rows, draw.groups, len(draw.edge_shares))
        lesson = self.blocks.log_likelihoods(votes, self.shard.degrees[rows], draw.edge_shares)
        return lesson.add_(student).softmax(dim=1), votes
