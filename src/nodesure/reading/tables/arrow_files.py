"""Parquet and Feather, whose columns are measured before they are unpacked."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nodesure.reading.files import File
from nodesure.reading.limits import check_unpacked, most_unpacked

_VALUE_BYTES = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4, "BYTE_ARRAY": 4}  # 8 for the others
_FRAME_STARTS = (0x184D2204, 0xFD2FB528)  # LZ4 and zstd


def parquet_parts(path: Path) -> list[Path]:
    """The files of a table that Spark, Dask or Arrow wrote as a folder."""
    return sorted(path.glob("[!._]*.parquet"))


def read_parquet(file: File) -> pa.Table:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(pa.BufferReader(file.data))
    declared, in_dictionary, in_deltas, delta_bytes = 0, set(), set(), 1
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for at in range(metadata.num_columns):
            chunk = group.column(at)
            width = metadata.schema.column(at).length or _VALUE_BYTES.get(chunk.physical_type, 8)
            declared += max(chunk.total_uncompressed_size, chunk.num_values * width)
            if "DELTA_BYTE_ARRAY" in chunk.encodings:
                in_deltas.add(at)
                delta_bytes = max(delta_bytes, chunk.total_uncompressed_size)
            elif chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
                in_dictionary.add(at)
    _check(file, declared)
    # Repeated text declares no size. A dictionary is kept as one until it has been measured; text
    # stored as changes to the row before comes in batches that fit even if each is a whole chunk.
    reader = pyarrow.parquet.ParquetFile(
        pa.BufferReader(file.data), read_dictionary=sorted(in_dictionary - in_deltas)
    )
    if in_deltas:
        n_rows, size = most_unpacked(len(file.data)) // (delta_bytes * len(in_deltas)), 0
        for batch in reader.iter_batches(max(n_rows, 1)):
            size += sum(map(_plain_size, batch.columns))
            _check(file, size)
    table = _measured(file, reader.read())
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"]:  # pandas stores a range as its bounds
            numbers = index["start"] + index["step"] * np.arange(len(table))
            table = table.add_column(0, str(index["name"]), pa.array(numbers))
    return table


def read_feather(file: File) -> pa.Table:
    # Arrow does not tell the sizes, but each stands in the eight bytes before its packed buffer.
    words = np.frombuffer(file.data, "<u8", len(file.data) // 8)
    sizes = words[:-1][np.isin(words[1:].view("<u4")[::2], _FRAME_STARTS)]
    _check(file, int(sizes[sizes < 2**48].sum()))
    return _measured(file, pa.ipc.open_file(file.data).read_all())


def _measured(file: File, table: pa.Table) -> pa.Table:
    _check(file, sum(_plain_size(chunk) for column in table.columns for chunk in column.chunks))
    return table


def _plain_size(cells: pa.Array) -> int:
    """The bytes that these cells take once every dictionary's values are written out."""
    if pa.types.is_dictionary(cells.type):
        words = cells.dictionary
        if words.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
            return int(pc.sum(pc.binary_length(words).take(cells.indices)).as_py() or 0)
        return len(cells) * _plain_size(words) // max(len(words), 1)
    if pa.types.is_struct(cells.type):
        return sum(map(_plain_size, cells.flatten()))
    if pa.types.is_nested(cells.type) and hasattr(cells, "values"):
        return len(cells) + _plain_size(cells.values)
    return int(max(cells.nbytes, len(cells)))


def _check(file: File, unpacked: int) -> None:
    # Uncompressed Parquet still packs its repeats, so that would be no remedy.
    check_unpacked(file.name, unpacked, len(file.data), "as CSV")
