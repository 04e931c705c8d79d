"""A rank's rows of a graph, and the few ways in which they meet other nodes' rows."""

import copy
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from nodesure.arrays import Floats, with_values
from nodesure.lazy_rows import FileRows
from nodesure.maths.propagation import CPU, to_torch_csr, typical_value
from nodesure.maths.rows import as_array
from nodesure.runtime.ranks import Ranks

Whole = TypeVar("Whole")

BLOCK = 32  # columns of a wide array that meet their neighbours at a time


class Shard:
    """Matrices called `local` hold a row for each of this rank's nodes; `nodes` are global."""

    def __init__(
        self, adjacency: sp.csr_array, device: torch.device = CPU, ranks: Ranks | None = None
    ) -> None:
        """Only the first rank's `adjacency` is read."""
        self.device, self.ranks = device, ranks or Ranks()
        sizes: tuple[int, int, float] = adjacency.shape[0], adjacency.nnz, typical_value(adjacency)
        self.n_nodes, n_entries, mean_weight = self.ranks.from_first(sizes)
        self.span: slice = self.ranks.spans(self.n_nodes)[self.ranks.rank]
        self.n_local: int = self.span.stop - self.span.start
        self.rows = self.dealt(adjacency)
        if mean_weight != 1:  # so that the unit of the weights never matters
            weights = (self.rows.data / np.float32(mean_weight)).astype(np.float32, copy=False)
            self.rows = with_values(self.rows, weights)
        self.degrees = torch.tensor(self.rows.sum(axis=1), device=device)
        self.all_degrees = self.joined(self.degrees)
        self.mean_degree = max(n_entries / self.n_nodes, 1e-6)

    def dealt(self, whole: Whole) -> Whole:
        """This rank's rows of an array, sparse matrix or file that the first rank holds."""
        return cast(Whole, self.ranks.dealt(whole, self.n_nodes))

    def collected(self, local: Tensor) -> Tensor:
        return self.ranks.collected(local, self.n_nodes)

    def stored(self, local: Tensor, folder: Path | None) -> Floats | FileRows:
        """All nodes' rows, for wide arrays: several ranks write theirs to a file in `folder`."""
        rows = as_array(local)
        return rows if self.ranks.size == 1 else self.ranks.written(rows, self.n_nodes, folder)

    def joined(self, local: Tensor) -> Tensor:
        """All nodes' rows on every rank: for narrow arrays."""
        return self.ranks.joined(local, self.n_nodes)

    def total(self, part: Tensor) -> Tensor:
        return self.ranks.total(part)

    def from_first(self, whole: Whole) -> Whole:
        return self.ranks.from_first(whole)

    def by_first(self, compute: Callable[[], Whole | None]) -> Whole:
        """Work on the whole input, which only the first rank has, for every rank."""
        return cast(Whole, self.ranks.by_first(compute))

    def scaled(self, extra_degree: float, self_loop: float = 0.0) -> "Propagator":
        """S (A + self_loop I) S, where S is (degree + extra_degree + self_loop) ** -0.5."""
        scales = as_array((self.all_degrees + extra_degree + self_loop).clamp_min(1e-12).rsqrt())
        rows = self.rows
        if self_loop:
            loops = sp.eye_array(*rows.shape, k=self.span.start, dtype=np.float32, format="csr")
            rows = rows + self_loop * loops
        weights = scales[rows.indices]
        weights *= rows.data
        weights *= scales[self.span].repeat(np.diff(rows.indptr))
        return Propagator(self, with_values(rows, weights))

    @cached_property
    def convolution(self) -> "Propagator":
        return self.scaled(0, self_loop=1)

    def free_convolution(self) -> None:
        """It is as large as the graph, and is made again if it is needed."""
        vars(self).pop("convolution", None)

    def neighbour_sums(self, local: Tensor, chosen: Tensor | None = None) -> Tensor:
        """For each local node, or the `chosen` ones, its neighbours' rows summed by weight."""
        return (
            Propagator(self, self.rows if chosen is None else self.rows[as_array(chosen)]) @ local
        )

    def own_generator(self, shared: torch.Generator) -> torch.Generator:
        """Random numbers for this rank's rows, which leave all ranks' `shared` in step."""
        seed = int(torch.randint(2**62, (), generator=shared))
        return torch.Generator().manual_seed(seed + self.ranks.rank)

    def gather(self, local: Tensor, nodes: Tensor) -> Tensor:
        """The rows of `nodes`, which every rank must ask for alike."""
        if self.ranks.size == 1:
            return local[nodes]
        found, mine = local.new_zeros(*nodes.shape, *local.shape[1:]), self._owns(nodes)
        found[mine] = local[nodes[mine] - self.span.start]
        return self.ranks.total(found)

    def sample(
        self, size: int, generator: torch.Generator, eligible: Tensor | None = None
    ) -> Tensor:
        """Up to `size` distinct nodes in random order, the same on every rank."""
        nodes = torch.randperm(self.n_nodes, generator=generator).to(self.device)
        if eligible is not None:
            nodes = nodes[self.joined(eligible.to(torch.uint8)).bool()[nodes]]
        return nodes[:size]

    def _owns(self, nodes: Tensor) -> Tensor:
        return nodes.ge(self.span.start) & nodes.lt(self.span.stop)


class Propagator:
    """Some rows of a sparse n x n matrix. `self @ local` multiplies all ranks' rows."""

    def __init__(self, shard: Shard, rows: sp.csr_array) -> None:
        self._ranks, self._n_nodes = shard.ranks, shard.n_nodes
        spans = shard.ranks.spans(shard.n_nodes)
        blocks = [rows] if len(spans) == 1 else [rows[:, span] for span in spans]
        self._blocks = [to_torch_csr(block, shard.device) for block in blocks]

    def __matmul__(self, local: Tensor) -> Tensor:
        product = local.new_zeros(self._blocks[0].shape[0], local.shape[1])
        return self.accumulate(product, local, keep=0, scale=1)

    def accumulate(self, into: Tensor, local: Tensor, keep: float, scale: float) -> Tensor:
        """into <- keep * into + scale * (self @ local), without another n x width array.

        `into` must be finite even if `keep` is 0.
        """
        parts = self._ranks.each_block(local, self._n_nodes)
        for index, (block, part) in enumerate(zip(self._blocks, parts, strict=True)):
            torch.addmm(into, block, part, beta=1 if index else keep, alpha=scale, out=into)
        return into

    def squared(self) -> "Propagator":
        """Entry by entry."""
        squared = copy.copy(self)
        squared._blocks = [block.clone() for block in self._blocks]
        for block in squared._blocks:
            block.values().square_()
        return squared
