"""Freed memory, handed back to the system."""

import ctypes
import platform

import psutil
import pyarrow as pa

WORTH_RELEASING = 8 * 10**8  # bytes in use; a small job would only pay to get its pages back
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # as in malloc.h


def map_large_arrays() -> None:
    """For the whole process, so that freeing an array of over 5 MB returns it at once.

    A rank's share of an array is often under glibc's own limit of 32 MB, and then every block that
    it receives leaves a hole.
    """
    if _GLIBC:
        _GLIBC.mallopt(_MMAP_THRESHOLD, 5 * 2**20)
        _GLIBC.mallopt(_TRIM_THRESHOLD, 2**25)


def release_memory() -> None:
    """Allocators keep the holes that middling arrays leave, and large ones cannot use them."""
    if psutil.Process().memory_info().rss < WORTH_RELEASING:
        return
    pa.default_memory_pool().release_unused()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
