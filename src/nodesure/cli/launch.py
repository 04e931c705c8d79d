"""A command's process: alone, or one rank of those that torchrun started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.distributed as dist

from nodesure.maths.ranks import Ranks
from nodesure.training.device import resolve_device


@contextmanager
def launched(device_name: str) -> Iterator[tuple[torch.device, Ranks]]:
    device = resolve_device(device_name)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or "RANK" not in os.environ:
        yield device, Ranks()
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device, Ranks(dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
