"""From a device's name to a device that works, and back to the processor when a card fails."""

import re
from collections.abc import Callable
from typing import TypeVar

import torch

from nodesure.errors import InputError, NodesureError
from nodesure.maths.propagation import CPU
from nodesure.progress import SILENT, Progress

Answer = TypeVar("Answer")

# PyTorch raises these libraries' failures, lack of memory among them, as plain RuntimeErrors.
_CUDA_FAILURE = re.compile(r"CUDA|(?i:cublas|cusparse|cusolver)")


def resolve_device(
    name: str | torch.device = "auto", progress: Progress = SILENT, index: int | None = None
) -> torch.device:
    """`auto` is CUDA where it works, else the CPU. Others, such as Apple's, lack needed kernels.

    `index` picks the card, in place of any in the name.
    """
    is_auto = name == "auto"
    if is_auto:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:[1-9]?\d)?", str(name)):
        raise InputError(f"nodesure cannot run on '{name}'. Use auto, cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cpu":
        return device
    device = device if index is None else torch.device("cuda", index)
    is_sole_choice = is_auto and index is None  # ranks must all use one kind of device
    if not is_sole_choice and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"PyTorch finds no device '{device}' on this machine. Use auto or cpu.")
    try:
        # A card that this build has no kernels for is still reported as available.
        torch.ones(1, device=device).add(1).item()
    except Exception as error:  # starting CUDA raises errors of several unrelated types
        _give_up(device, error, is_sole_choice, progress)
        return CPU
    return device


def with_fallback(
    work: Callable[[torch.device], Answer], device: torch.device, allowed: bool, progress: Progress
) -> Answer:
    """`work` on the device, and if that is a card that fails, again on the processor."""
    try:
        return work(device)
    except RuntimeError as error:
        is_full = isinstance(error, torch.cuda.OutOfMemoryError)
        if device.type != "cuda" or not (is_full or _CUDA_FAILURE.search(str(error))):
            raise
        _give_up(device, error, allowed, progress)
    # Only here, outside the handler, has the traceback let go of the card's tensors.
    torch.cuda.empty_cache()
    return work(CPU)


def _give_up(device: torch.device, error: Exception, allowed: bool, progress: Progress) -> None:
    cause = re.split(r"\n|\. ", str(error))[0].rstrip(".")
    if not allowed:
        raise NodesureError(f"Cannot run on {device} ({cause}). Use --device cpu.") from error
    progress.notice(f"Cannot run on {device} ({cause}), so this runs on the processor.")
