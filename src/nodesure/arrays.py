"""Names for the kinds of array that pass between the parts."""

from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp

Floats = npt.NDArray[np.float32]
Integers = npt.NDArray[np.int64]
Mask = npt.NDArray[np.bool_]
Texts = npt.NDArray[np.object_]
Matrix: TypeAlias = sp.csr_array | Floats
