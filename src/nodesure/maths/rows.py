"""Work on a tall matrix, a bounded number of rows at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

# On a processor, a chunk should stay in the cache; an accelerator wants few, large calls.
CPU_CELLS = 2**20
ACCELERATOR_CELLS = 2**26


def chunks(n_rows: int, width: int, device: torch.device) -> Iterator[slice]:
    """Slices that cover the rows. Even no rows give one, so that results keep their width."""
    cells = CPU_CELLS if device.type == "cpu" else ACCELERATOR_CELLS
    size = max(256, cells // max(width, 16))
    for start in range(0, max(n_rows, 1), size):
        yield slice(start, min(start + size, n_rows))


def by_chunks(
    compute: Callable[[slice], Tensor], n_rows: int, width: int, device: torch.device
) -> Tensor:
    """The rows that `compute` gives. `width` is that of its widest intermediate."""
    result = torch.empty(0)
    for rows in chunks(n_rows, width, device):
        part = compute(rows)
        if rows.start == 0:
            result = part.new_empty(n_rows, *part.shape[1:])
        result[rows] = part
    return result


def unit_rows(matrix: Tensor, in_place: bool = False) -> Tensor:
    """Each row at length 1. A zero row stays zero."""
    return normalize(matrix, dim=-1, eps=1e-20, out=matrix if in_place else None)


def with_ones(matrix: Tensor) -> Tensor:
    """A last column of ones, whose weighted sums are sizes and whose weights are offsets."""
    return pad(matrix, (0, 1), value=1)


def is_filled(matrix: Tensor) -> Tensor:
    """Whether each row holds anything but zeros. `any` is many times slower on floats."""
    filled: Tensor = torch.linalg.vector_norm(matrix, dim=1) > 0
    return filled


def sums_by_group(values: Tensor, groups: Tensor, n_groups: int) -> Tensor:
    return values.new_zeros(n_groups, *values.shape[1:]).index_add_(0, groups, values)


def rows_by_group(groups: Tensor, n_groups: int) -> list[Tensor]:
    return list(groups.argsort().split(torch.bincount(groups, minlength=n_groups).tolist()))


def picked(matrix: Tensor, columns: Tensor) -> Tensor:
    """One entry of each row."""
    return matrix.gather(1, columns[:, None])[:, 0]


def shared(array: npt.NDArray[np.generic], device: torch.device) -> Tensor:
    """A tensor on the array's own memory where it can be, so never write to it."""
    return torch.from_numpy(np.require(array, requirements=("C", "W"))).to(device)


def as_tensor(array: npt.NDArray[np.generic], like: Tensor) -> Tensor:
    """A fitted array, `shared` on the device of the data that it is about to meet."""
    return shared(array, like.device)


def as_array(tensor: Tensor) -> npt.NDArray[Any]:
    return tensor.detach().cpu().contiguous().numpy()
