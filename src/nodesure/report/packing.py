"""Arrays as JSON that is short, exact, and quick for a browser to read."""

import base64
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Floats

EMBEDDING_BYTES = 3_000_000
AXES_SAMPLE = 4_000


def packed(values: npt.ArrayLike) -> dict[str, str]:
    """As the name of a JavaScript array type, and its bytes."""
    array = np.asarray(values)
    kind = np.dtype(np.float32)
    if array.dtype.kind != "f":
        kind = np.min_scalar_type(-1 - int(array.max(initial=0)))  # signed, for -1
    data = base64.b64encode(array.astype(kind.newbyteorder("<")).tobytes()).decode()
    return {"packed": f"{kind.name.capitalize()}Array", "bytes": data}


def coded(column: pd.Series) -> dict[str, Any]:
    codes, names = pd.factorize(column)
    return {"codes": packed(codes), "names": names.astype(str).tolist()}


def ragged(matrix: sp.csr_array, keys: npt.ArrayLike, with_values: bool = True) -> dict[str, Any]:
    """`keys` stand in for the matrix's columns."""
    values = matrix.data if with_values else []
    return {"starts": packed(matrix.indptr), "keys": packed(keys), "values": packed(values)}


def directions(embeddings: Floats) -> dict[str, str]:
    """As signed bytes: the browser finds similar nodes only for the one that is chosen."""
    width = EMBEDDING_BYTES // len(embeddings)
    if embeddings.shape[1] > width:
        sample = embeddings[:: max(1, len(embeddings) // AXES_SAMPLE)]
        embeddings = embeddings @ np.linalg.eigh(sample.T @ sample)[1][:, -width:]
    scales = 127 / np.abs(embeddings).max(axis=1, keepdims=True).clip(min=1e-12)
    return packed((embeddings * scales).round().astype(np.int8))
