"""Arrays of text as plain numeric arrays, so that storing them needs no pickle."""

from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from nodesure.arrays import Texts


def pack_text(name: str, values: Iterable[str | None]) -> dict[str, np.ndarray]:
    """UTF-8 bytes end to end, and each value's length (-1 for None)."""
    array = pa.array(np.asarray(values, dtype=object), type=pa.large_string(), from_pandas=True)
    _, offsets, data = array.buffers()
    ends = np.frombuffer(offsets, dtype=np.int64)[: len(array) + 1]
    blank = array.is_null().to_numpy(zero_copy_only=False)
    return {
        f"{name}.utf8": np.frombuffer(data or b"", dtype=np.uint8)[: ends[-1]],
        f"{name}.lengths": np.where(blank, -1, np.diff(ends)).astype(np.int32),
    }


def unpack_text(name: str, arrays: Mapping[str, np.ndarray]) -> Texts:
    lengths = arrays[f"{name}.lengths"]
    offsets = np.concatenate([[0], np.cumsum(lengths.clip(min=0), dtype=np.int64)])
    data = pa.py_buffer(arrays[f"{name}.utf8"].tobytes())
    array = pa.LargeStringArray.from_buffers(len(lengths), pa.py_buffer(offsets), data)
    array.validate(full=True)
    values: Texts = array.to_numpy(zero_copy_only=False, writable=True)
    values[lengths < 0] = None
    return values
