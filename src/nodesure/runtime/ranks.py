"""The processes that share one job. Each owns a run of consecutive nodes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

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

    def received(self) -> Any:
        """The other side of the first rank's `from_first`."""
        return self.from_first(None)

    def by_first(self, compute: Callable[[], State]) -> State:
        """What only the first rank can compute, since it takes the whole input."""
        return cast(State, self.received()) if self.rank else self.from_first(compute())

    def dealt(self, whole: Any, n_nodes: int) -> Any:
        """This rank's rows of the first rank's array or sparse matrix."""
        if self.size == 1:
            return whole
        if self.rank:
            box = [None]
            dist.recv_object_list(box, 0)
            return box[0]
        own, *others = self.spans(n_nodes)
        for rank, span in enumerate(others, start=1):
            dist.send_object_list([whole[span]], rank)
        return whole[own]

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
        if self.rank:
            dist.send(local.contiguous(), 0)
            return torch.empty(0, *local.shape[1:], dtype=local.dtype)
        whole = torch.empty(n_nodes, *local.shape[1:], dtype=local.dtype)
        for owner, span in enumerate(self.spans(n_nodes)):
            if owner:
                local = local.new_empty(whole[span].shape)
                dist.recv(local, owner)
            whole[span] = local
        return whole
