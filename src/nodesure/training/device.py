"""From a device's name to a device that is present."""

import torch

from nodesure.errors import InputError


def resolve_device(name: str | torch.device = "auto") -> torch.device:
    """`auto` is CUDA where present, else the CPU. Any other device must be named."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise InputError(f"'{name}' is not a device. Use auto, cpu, cuda or cuda:N.") from error
    backend = getattr(torch, device.type, None)
    is_available = getattr(backend, "is_available", None)
    count = backend.device_count() if backend and is_available and is_available() else 0
    if (device.index or 0) >= count:
        raise InputError(f"PyTorch finds no device '{name}' on this machine. Use auto or cpu.")
    return device
