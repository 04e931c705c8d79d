"""A command's process: alone, or one rank of those that torchrun started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from nodesure.pipeline.run import Run

PATIENCE = timedelta(hours=6)  # the other ranks wait while the first reads


def assist_unless_first(device_name: str) -> None:
    """A rank other than the first reads and writes nothing: it does its share, and exits."""
    if _rank_and_size()[0] == 0:
        return
    from nodesure.pipeline.sharing import assist

    with launched(device_name) as run:
        assist(run)
    raise typer.Exit


@contextmanager
def launched(device_name: str) -> Iterator["Run"]:
    import torch
    import torch.distributed as dist

    from nodesure.maths.ranks import Ranks
    from nodesure.pipeline.run import Run
    from nodesure.training.device import resolve_device

    device, ranks = resolve_device(device_name), Ranks(*_rank_and_size())
    if ranks.size == 1:
        yield Run(device=device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield Run(device=device, ranks=ranks)
    finally:
        dist.destroy_process_group()


def _rank_and_size() -> tuple[int, int]:
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1
