"""VGECLE's teachers, with a learned weight: each node hears its neighbours' clusters.

Sampling the clusters (Gibbs) instead of averaging them keeps a node from hearing its own echo,
which is what makes the result calibrated.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from nodesure.maths.rows import by_chunks, chunks, picked, sums_by_group
from nodesure.maths.shard import Shard
from nodesure.pipeline.block_model import BlockModel

MOST_OPTIONS = 16
LEAST_BURN_IN = 3
LEAST_DRAWS = 4
# A chain in which every node moves at every sweep gets this many more of each.
EXTRA_BURN_IN = 60
EXTRA_DRAWS = 100
EXTRA_DRAWS_IF_FITTING = 400  # the draws alone then make the confidence, so their noise must be low


class Draw(NamedTuple):
    groups: Tensor  # of all nodes
    edge_shares: Tensor

    @classmethod
    def of(cls, shard: Shard, groups: Tensor, n_groups: int) -> "Draw":
        volumes = sums_by_group(shard.all_degrees, groups, n_groups)
        return cls(groups.short(), volumes / volumes.sum().clamp_min(1e-9))


class Sweep(NamedTuple):
    draw: Draw
    inside: Tensor  # per local node: the weight of its edges into its new cluster
    moving: float  # the share of nodes that changed cluster


@dataclass(frozen=True)
class Teachers:
    """Each node chooses among a few options, so a sweep costs little more for many clusters."""

    shard: Shard
    blocks: BlockModel
    options: Tensor  # (local nodes, few): clusters, the first being the one that it starts in
    odds: Tensor  # the node's own log odds for each, before it hears anyone

    @classmethod
    def starting(
        cls, shard: Shard, blocks: BlockModel, student: Callable[[slice], Tensor], start: Draw
    ) -> Self:
        """`student` gives some rows' own log odds for every cluster."""
        count, own = len(start.edge_shares), start.groups[shard.span].long()
        options = own.new_empty(shard.n_local, min(count, MOST_OPTIONS))
        odds = shard.degrees.new_empty(options.shape)
        for rows in chunks(shard.n_local, count, shard.device):
            everything, votes = student(rows), shard.votes(rows, start.groups, count)
            heard = blocks.log_likelihoods(votes, shard.degrees[rows], start.edge_shares)
            heard.add_(everything).scatter_(1, own[rows, None], torch.inf)
            options[rows] = heard.topk(options.shape[1], dim=1).indices
            odds[rows] = everything.gather(1, options[rows])
        return cls(shard, blocks, options, odds)

    def sweep(self, last: Draw, generator: torch.Generator) -> Sweep:
        """Draw every node's cluster anew, given its neighbours' last ones."""
        shard, count = self.shard, len(last.edge_shares)
        coins = torch.rand(shard.n_local, generator=generator).to(shard.device)
        drawn, inside = torch.empty_like(coins, dtype=torch.long), torch.empty_like(coins)
        for rows in chunks(shard.n_local, count, shard.device):
            probabilities, votes = self._heard(rows, last)
            below = probabilities.cumsum_(dim=1)[:, :-1] < coins[rows, None]
            choice = below.sum(dim=1)
            drawn[rows], inside[rows] = picked(self.options[rows], choice), picked(votes, choice)
        draw = Draw.of(shard, shard.ranks.joined(drawn, shard.n_nodes), count)
        return Sweep(draw, inside, float((draw.groups != last.groups).sum()) / shard.n_nodes)

    def draws(self, start: Draw, generator: torch.Generator) -> list[Draw]:
        """The more nodes keep moving, the more draws it takes."""
        sweep, done = self.sweep(start, generator), 1
        while done < LEAST_BURN_IN + EXTRA_BURN_IN * sweep.moving:
            sweep, done = self.sweep(sweep.draw, generator), done + 1
        draws = [sweep.draw]
        extra = EXTRA_DRAWS + (1 - self.blocks.misfit) * EXTRA_DRAWS_IF_FITTING
        for _ in range(LEAST_DRAWS - 1 + int(extra * sweep.moving)):
            draws.append(self.sweep(draws[-1], generator).draw)
        return draws

    def marginals(self, draws: Sequence[Draw]) -> Tensor:
        """Each option's probability, averaged over draws of the neighbours' clusters."""

        def mean(rows: slice) -> Tensor:
            total = torch.zeros_like(self.odds[rows])
            for draw in draws:
                total += self._heard(rows, draw)[0]
            return total / len(draws)

        return by_chunks(mean, self.shard.n_local, len(self.blocks.within), self.shard.device)

    def _heard(self, rows: slice, draw: Draw) -> tuple[Tensor, Tensor]:
        options, degrees = self.options[rows], self.shard.degrees[rows]
        votes = self.shard.votes(rows, draw.groups, len(draw.edge_shares)).gather(1, options)
        lesson = self.blocks.log_likelihoods(votes, degrees, draw.edge_shares, options)
        return lesson.add_(self.odds[rows]).softmax(dim=1), votes
