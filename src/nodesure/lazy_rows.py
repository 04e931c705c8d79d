"""Tall matrices that are never in memory whole."""

import io
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from nodesure.arrays import Floats, Matrix
from nodesure.errors import InputError, NodesureError

BLOCK_CELLS, LEAST_BLOCK_SIZE = 2**19, 256


class LazyRows(ABC):
    """A dense float32 matrix that reads or computes the rows asked for, a block at a time."""

    ndim, dtype = 2, np.dtype(np.float32)

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def _within_block(self, rows: np.ndarray) -> Floats: ...

    @property
    def block_size(self) -> int:
        return max(BLOCK_CELLS // self.shape[1], LEAST_BLOCK_SIZE)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Floats:
        """By a slice, a mask or row numbers; and then by columns, if those are given."""
        key, columns = key if isinstance(key, tuple) else (key, slice(None))
        rows = np.arange(*key.indices(len(self))) if isinstance(key, slice) else np.asarray(key)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        found, blocks = np.empty((len(rows), self.shape[1]), self.dtype), rows // self.block_size
        order = np.argsort(blocks, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
            if len(places):
                found[places] = self._within_block(rows[places])
        return found[:, columns]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __matmul__(self, other: Floats) -> Floats:
        product = np.empty((len(self), *other.shape[1:]), self.dtype)
        for rows, block in self.blocks():
            product[rows] = block @ other
        return product

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(self), self.block_size):
            stop = min(start + self.block_size, len(self))
            yield slice(start, stop), self._within_block(np.arange(start, stop))


@dataclass(frozen=True, eq=False)
class FileRows(LazyRows):
    """A matrix of numbers in a `.npy` file, in row order. Infinities are read as blanks."""

    path: Path
    offset: int
    stored: np.dtype
    dimensions: tuple[int, int]
    checksums: tuple[int, ...] = ()  # of each block, if the file is not the job's own

    @classmethod
    def created(cls, path: Path, shape: tuple[int, int]) -> Self:
        """A new file, for `write` to fill."""
        _write_at(path, "wb", 0, header := _header(shape))
        return cls(path, len(header), cls.dtype, shape)

    @classmethod
    def opened(cls, path: Path) -> Self | None:
        """None if it holds anything else. Rows that differ from today's are refused later."""
        try:
            array = np.lib.format.open_memmap(path, "r")
        except (OSError, ValueError):
            return None
        is_matrix = array.ndim == 2 and array.size and array.dtype.kind in "biuf"
        if not is_matrix or not array.flags.c_contiguous:
            return None
        rows = cls(path, array.offset, array.dtype, array.shape)
        starts = range(0, len(rows), rows.block_size)
        return replace(rows, checksums=tuple(zlib.crc32(rows._mapped(each)) for each in starts))

    @property
    def shape(self) -> tuple[int, int]:
        return self.dimensions

    def write(self, start: int, rows: Floats) -> None:
        _write_at(
            self.path, "r+b", self._place(start), np.ascontiguousarray(rows, self.stored).data
        )

    def _within_block(self, rows: np.ndarray) -> Floats:
        number = int(rows[0]) // self.block_size
        block = self._mapped(start := number * self.block_size)
        if self.checksums and zlib.crc32(block) != self.checksums[number]:
            raise InputError(f"{self.path} changed while it was in use. Run the command again.")
        with np.errstate(over="ignore"):
            values: Floats = np.asarray(block.take(rows - start, axis=0), self.dtype)
        values[np.isinf(values)] = np.nan
        return values

    def _mapped(self, start: int) -> Any:
        """One block: a map of the whole file would keep every page that it had touched."""
        shape = min(self.block_size, len(self) - start), self.shape[1]
        try:
            return np.memmap(self.path, self.stored, "r", self._place(start), shape)
        except (OSError, ValueError) as error:
            raise InputError(f"{self.path} can no longer be read: {error}.") from error

    def _place(self, row: int) -> int:
        return self.offset + row * self.shape[1] * self.stored.itemsize


def in_memory(matrix: Matrix | LazyRows) -> Matrix:
    return matrix[:] if isinstance(matrix, LazyRows) else matrix


def write_npy(file: IO[bytes], matrix: np.ndarray | LazyRows) -> None:
    if not isinstance(matrix, LazyRows):
        np.save(file, matrix)
        return
    file.write(_header(matrix.shape))
    for _, block in matrix.blocks():
        file.write(block.tobytes())


def _write_at(path: Path, mode: str, place: int, content: bytes | memoryview) -> None:
    try:
        with path.open(mode) as file:
            file.seek(place)
            file.write(content)
    except OSError as error:
        raise NodesureError(f"Could not write {path}: {error.strerror}.") from error


def _header(shape: tuple[int, int]) -> bytes:
    fields = {"descr": LazyRows.dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header := io.BytesIO(), fields)
    return header.getvalue()
