"""The processes that share one job. Each owns a run of consecutive nodes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

State = TypeVar("State")


@dataclass(frozen=True)
class Ranks:
    """Every rank must make the same calls in the same order. A lone process passes through."""

    rank: int = 0
    size: int = 1

    def spans(self, n_nodes: int) -> list[slice]:
        edges = [n_nodes * rank // self.size for rank in range(self.size + 1)]
        return [slice(edges[rank], edges[rank + 1]) for rank in range(self.size)]

    def total(self, part: Tensor) -> Tensor:
        """The sum of every rank's part."""
        if self.size > 1:
            part = part.contiguous()
            dist.all_reduce(part)
        return part

    def from_first(self, state: State) -> State:
        """The first rank's value, so that unlike processors cannot drift apart by rounding."""
        if self.size == 1:
            return state
        box = [state]
        dist.broadcast_object_list(box)
        return box[0]

    def each_block(self, local: Tensor, n_nodes: int) -> Iterator[Tensor]:
        """Every rank's rows in turn; only one foreign block is held at a time."""
        for owner, span in enumerate(self.spans(n_nodes)):
            shape = (span.stop - span.start, *local.shape[1:])
            block = local.contiguous() if owner == self.rank else local.new_empty(shape)
            if self.size > 1:
                dist.broadcast(block, owner)
            yield block

    def joined(self, local: Tensor, n_nodes: int) -> Tensor:
        """All nodes' rows on every rank: for narrow arrays."""
        return local if self.size == 1 else torch.cat(list(self.each_block(local, n_nodes)))

    def collected(self, local: Tensor, n_nodes: int) -> Tensor:
        """All nodes' rows in the first rank's main memory. Other ranks get no rows."""
        if self.size == 1:
            return local.cpu()
        whole = torch.empty(0 if self.rank else n_nodes, *local.shape[1:], dtype=local.dtype)
        for span, block in zip(self.spans(n_nodes), self.each_block(local, n_nodes), strict=True):
            if self.rank == 0:
                whole[span] = block
        return whole
