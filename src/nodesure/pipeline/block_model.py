"""A degree-corrected block model: how much more often edges stay within a cluster."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.maths.rows import as_array, as_tensor, by_chunks, picked, sums_by_group
from nodesure.maths.shard import Shard

# Dispersion within the first is sampling noise; at the second the model plainly misfits.
DISPERSION_RANGE = (0.03, 0.05)
# So does it where triangles close more often than it expects, by this factor and this share.
TRIANGLE_FACTOR = 1.5
TRIANGLE_EXCESS = 0.01
WEDGES = 20_000


@dataclass(frozen=True, eq=False)
class BlockModel:
    node_shares: Floats
    edge_shares: Floats
    within: Floats  # the density of each cluster's edges, relative to a random graph's
    between: float
    dispersion: float  # how much a node's edges repeat one another: 0 if they are independent
    excess_triangles: float = 0.0

    @classmethod
    def fit(cls, shard: Shard, groups: Tensor, n_groups: int, generator: torch.Generator) -> Self:
        """`groups` covers all nodes."""
        own = groups[shard.span]

        def inside(rows: slice) -> Tensor:
            return picked(shard.votes(rows, groups, n_groups), own[rows])

        blocks = cls.of(shard, own, by_chunks(inside, len(own), n_groups, shard.device), n_groups)
        return replace(blocks, excess_triangles=blocks._excess_triangles(shard, groups, generator))

    @classmethod
    def of(cls, shard: Shard, groups: Tensor, inside: Tensor, n_groups: int) -> Self:
        """From each local node's cluster, and the weight of its edges into that cluster."""
        total, degrees = shard.ranks.total, shard.degrees
        table = torch.stack([torch.ones_like(degrees), degrees, inside], dim=1).double()
        sizes, volumes, insides = total(sums_by_group(table, groups, n_groups)).T + 0.5
        whole = volumes.sum()
        between = (whole - insides.sum() + 1) * whole / (whole**2 - volumes.square().sum() + 1)
        within = (insides * whole / volumes**2).clamp_min(between)

        several = degrees > 1
        share, degrees = (
            (insides / volumes).float().clamp(0.01, 0.99)[groups[several]],
            degrees[several],
        )
        binomial = share * (1 - share)
        observed = (inside[several] - degrees * share).square() / degrees
        excess = (observed - binomial) / (degrees - 1).clamp_min(1)
        sums = total(torch.stack([excess.sum(), binomial.sum()]))
        return cls(
            node_shares=as_array((sizes / sizes.sum()).float()),
            edge_shares=as_array((volumes / whole).float()),
            within=as_array(within.float()),
            between=float(between),
            dispersion=min(max(float(sums[0] / (sums[1] + 1)), 0.0), 1.0),
        )

    @property
    def misfit(self) -> float:
        """0 if the model could have made this graph, up to 1 if it plainly could not."""
        low, high = DISPERSION_RANGE
        signs = ((self.dispersion - low) / (high - low), self.excess_triangles / TRIANGLE_EXCESS)
        return min(max(*signs, 0.0), 1.0)

    def towards(self, other: Self, rate: float) -> Self:
        names = ("node_shares", "edge_shares", "within", "between", "dispersion")
        pairs = {name: (getattr(self, name), getattr(other, name)) for name in names}
        return replace(
            self, **{name: old + rate * (new - old) for name, (old, new) in pairs.items()}
        )

    def only(self, kept: np.ndarray) -> Self:
        names = ("node_shares", "edge_shares", "within")
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

    def log_likelihoods(
        self, votes: Tensor, degrees: Tensor, edge_shares: Tensor, options: Tensor | None = None
    ) -> Tensor:
        """Of each node's edges under each cluster, or each of its `options`.

        An edge into a cluster speaks for it; every edge that a member would have had, against.
        Counting votes from the clusters' present `edge_shares` keeps sizes from swinging when
        all nodes move at once.
        """
        gains = as_tensor(np.log(self.within / self.between), votes)
        usual = as_tensor(self.edge_shares, votes)
        costs = usual * as_tensor(self.within - self.between, votes) + (edge_shares - usual) * gains
        if options is not None:
            gains, costs = (
                each.expand(len(votes), -1).gather(1, options) for each in (gains, costs)
            )
        repeats = 1 + (degrees - 1).clamp_min(0) * self.dispersion * self.misfit
        return (votes * gains).addcmul_(degrees[:, None], costs, value=-1).div_(repeats[:, None])

    def _excess_triangles(self, shard: Shard, groups: Tensor, generator: torch.Generator) -> float:
        centres = torch.randint(shard.n_nodes, (WEDGES,), generator=generator).to(shard.device)
        ends, degrees = shard.neighbours(centres, 2, generator), shard.all_degrees
        ends = ends[ends[:, 0] != ends[:, 1]]
        # The edge is looked for in the shorter row, as a hub's may hold a million entries.
        first, second = ends.gather(1, degrees[ends].argsort(dim=1)).T
        within = as_tensor(self.within, degrees)[groups[first]]
        density = torch.where(groups[first] == groups[second], within, self.between)
        expected = (density * degrees[first] * degrees[second] / degrees.sum()).clamp_max(1)
        excess = shard.are_linked(first, second) - TRIANGLE_FACTOR * expected
        return float(excess.sum()) / max(len(first), 1)
