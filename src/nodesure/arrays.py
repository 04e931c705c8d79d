"""The kinds of array that pass between the parts."""

from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp

Floats = npt.NDArray[np.float32]
Integers = npt.NDArray[np.int64]
Mask = npt.NDArray[np.bool_]
Texts = npt.NDArray[np.object_]
Matrix: TypeAlias = sp.csr_array | Floats


def membership(groups: Integers, n_groups: int, dtype: npt.DTypeLike = np.float32) -> sp.csr_array:
    """A row for each of `groups`, with a 1 in its column."""
    index = np.int32 if len(groups) < 2**31 else np.int64  # or a product widens the other side's
    parts = (
        np.ones(len(groups), dtype),
        groups.astype(index),
        np.arange(len(groups) + 1, dtype=index),
    )
    return sp.csr_array(parts, (len(groups), n_groups))
