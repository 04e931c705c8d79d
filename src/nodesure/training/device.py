"""From a device's name to a device that is present."""

import re

import torch

from nodesure.errors import InputError


def resolve_device(name: str | torch.device = "auto") -> torch.device:
    """`auto` is CUDA where present, else the CPU. Others, such as Apple's, lack needed kernels."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|cuda(:[1-9]?\d)?", str(name)):
        raise InputError(f"nodesure cannot run on '{name}'. Use auto, cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"PyTorch finds no device '{name}' on this machine. Use auto or cpu.")
    return device
