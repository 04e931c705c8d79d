"""Which number format matrix products run in."""

from contextlib import AbstractContextManager
from functools import cache

import torch


@cache
def gains_from_bfloat16(device: torch.device) -> bool:
    """Whether the device has bfloat16 instructions. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    # Older releases cannot say, and keep to float32.
    can_say = hasattr(torch.cpu, "get_capabilities")
    return can_say and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def product_dtype(tensor: torch.Tensor) -> torch.dtype:
    """The format to multiply `tensor` in. Float64 is a request for exactness, and is kept."""
    if tensor.dtype == torch.float64:
        return torch.float64
    return torch.bfloat16 if gains_from_bfloat16(tensor.device) else torch.float32


def fast_products(device: torch.device, enabled: bool = True) -> AbstractContextManager[object]:
    """Inside, dense layers multiply in (and return) bfloat16 where the device gains by it."""
    device_type = "cuda" if device.type == "cuda" else "cpu"
    enabled = enabled and gains_from_bfloat16(device)
    # Inside a caller's own autocast, cached copies of the weights would outlive a training step.
    return torch.autocast(device_type, torch.bfloat16, enabled, cache_enabled=False)


def widened(tensor: torch.Tensor) -> torch.Tensor:
    """`tensor` in at least float32."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))
