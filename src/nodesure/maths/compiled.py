"""Loops that no library vectorises are compiled once, kept on the disk, and run without the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
import numpy as np
import torch

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
Answer = TypeVar("Answer")


def compiled(loop: Kernel) -> Kernel:
    try:
        return cast(Kernel, numba.njit(cache=True, nogil=True)(loop))
    except RuntimeError:  # there is no folder that it may write to
        return cast(Kernel, numba.njit(nogil=True)(loop))


def in_threads(work: Callable[..., Answer], *arguments: Iterable[Any]) -> list[Answer]:
    """`map` on as many threads as PyTorch may use."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(work, *arguments))


def by_spans(work: Callable[[slice], np.ndarray], n_rows: int, least: int) -> np.ndarray:
    """Joins what `work` gives for a span of the rows per thread, of at least `least` rows."""
    count = int(np.clip(n_rows // max(least, 1), 1, torch.get_num_threads()))
    if count == 1:
        return work(slice(0, n_rows))
    bounds = np.linspace(0, n_rows, count + 1).astype(int)
    return np.concatenate(in_threads(work, map(slice, bounds[:-1], bounds[1:])))
