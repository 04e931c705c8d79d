"""A command's process: alone, or one rank of those that torchrun started."""

import atexit
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from nodesure.cli.display import say
from nodesure.progress import SILENT, Progress
from nodesure.storage.atomic import check_output, scratch_folder

if TYPE_CHECKING:
    from nodesure.runtime.run import Run

PATIENCE = timedelta(hours=6)  # the other ranks wait while the first reads


@contextmanager
def leading(
    device_name: str, out: Path, force: bool, inputs: Iterable[Path]
) -> Iterator[Path | None]:
    """Around the work of a lone process or the first rank, which gets a scratch folder.

    Ranks meet before anything can fail, so that they would notice. The others do their share, and
    exit.
    """
    if _rank_and_size()[1] == 1:
        check_output(out, force, inputs)
        yield None
        return
    from nodesure.methods.sharing import assist
    from nodesure.runtime.heartbeat import heartbeat

    run = _joined(device_name)
    with heartbeat(_give_up):
        if run.ranks.rank:
            assist(run)
        else:
            check_output(out, force, inputs)
            with scratch_folder(out) as scratch:
                yield scratch
    if run.ranks.rank:
        raise typer.Exit


def _joined(device_name: str) -> "Run":
    import torch
    import torch.distributed as dist

    from nodesure.runtime.heap import map_large_arrays

    map_large_arrays()
    run = own_run(device_name)
    if run.device.type == "cuda":
        torch.cuda.set_device(run.device)
    dist.init_process_group("nccl" if run.device.type == "cuda" else "gloo", timeout=PATIENCE)
    atexit.register(dist.destroy_process_group)
    return run


def _give_up() -> None:
    """The main thread may be in a transfer that no exception can reach."""
    from nodesure.runtime.ranks import LOST

    say(f"Error: {LOST}", style="red")
    os._exit(1)


def own_run(
    device_name: str, seed: int = 0, progress: Progress = SILENT, scratch: Path | None = None
) -> "Run":
    """This process's device and rank."""
    from nodesure.runtime.device import resolve_device
    from nodesure.runtime.ranks import Ranks
    from nodesure.runtime.run import Run

    ranks = Ranks(*_rank_and_size())
    if ranks.size == 1:
        return Run.on(device_name, seed, progress)
    device = resolve_device(device_name, index=int(os.environ.get("LOCAL_RANK", 0)))
    return Run(seed, device, progress, ranks=ranks, scratch=scratch)


def _rank_and_size() -> tuple[int, int]:
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1
