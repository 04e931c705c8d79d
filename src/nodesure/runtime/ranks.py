"""The processes that share one job. Each owns a run of consecutive nodes."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast
from uuid import uuid4

import torch
import torch.distributed as dist
from torch import Tensor

from nodesure.arrays import Floats
from nodesure.errors import InputError, NodesureError
from nodesure.lazy_rows import FileRows, LazyRows

State = TypeVar("State")

LOST = "Lost another rank, so there is no result. Its own output may say why."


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
        """This rank's rows of the first rank's array, sparse matrix or file."""
        if self.size == 1:
            return whole
        if self.from_first(isinstance(whole, LazyRows)):
            return self._read(whole, n_nodes)
        if self.rank:
            return _received_from(0)
        own, *others = self.spans(n_nodes)
        for rank, span in enumerate(others, start=1):
            dist.send_object_list([whole[span]], rank)
        return whole[own]

    def _read(self, source: LazyRows, n_nodes: int) -> Floats:
        """This rank's rows of the first rank's file: from its own copy, or else from the first."""
        source, spans, own = self.from_first(source), self.spans(n_nodes), None
        try:
            own = source[spans[self.rank]]
        except InputError:  # on this machine the file is absent, or another
            if not self.rank:
                raise
        for rank in self._those(own is None):
            if not self.rank:
                dist.send_object_list([source[spans[rank]]], rank)
            elif rank == self.rank:
                own = _received_from(0)
        return cast(Floats, own)

    def written(self, local: Floats, n_nodes: int, folder: Path | None) -> FileRows:
        """A file in the first rank's `folder`. It writes the rows of a rank that cannot."""

        def created() -> FileRows:
            assert folder is not None
            return FileRows.created(folder / f"{uuid4().hex}.npy", (n_nodes, local.shape[1]))

        file, spans = self.by_first(created), self.spans(n_nodes)
        if can_write := not self.rank or os.access(file.path, os.W_OK):
            file.write(spans[self.rank].start, local)
        for rank in self._those(not can_write):
            for start in range(0, spans[rank].stop - spans[rank].start, file.block_size):
                if not self.rank:
                    file.write(spans[rank].start + start, _received_from(rank))
                elif rank == self.rank:
                    dist.send_object_list([local[start : start + file.block_size]], 0)
        return file

    def _those(self, holds: bool) -> list[int]:
        """The ranks for which this holds, once all have come so far."""
        answers = [False] * self.size
        dist.all_gather_object(answers, holds)
        return [rank for rank, answer in enumerate(answers) if answer]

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
            dist.send(_as_bytes(local.contiguous()), 0)
            return torch.empty(0, *local.shape[1:], dtype=local.dtype)
        whole = torch.empty(n_nodes, *local.shape[1:], dtype=local.dtype)
        for owner, span in enumerate(self.spans(n_nodes)):
            if owner:
                local = local.new_empty(whole[span].shape)
                dist.recv(_as_bytes(local), owner)
            whole[span] = local
        return whole


@contextmanager
def noticing_losses() -> Iterator[None]:
    """Gloo reports a closed connection as a plain RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        if "gloo/transport" not in str(error):
            raise
        raise NodesureError(f"{LOST} ({error})") from error


def _as_bytes(tensor: Tensor) -> Tensor:
    """The same memory. NCCL has no 16-bit integers."""
    return tensor.view(-1).view(torch.uint8)


def _received_from(rank: int) -> Any:
    box = [None]
    dist.recv_object_list(box, rank)
    return box[0]
