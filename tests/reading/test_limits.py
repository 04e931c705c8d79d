import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.read import read_graph
from nodesure.reading.tables.table import Table

BANNER = "%%MatrixMarket matrix coordinate pattern general\n"
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
READ_UNDER_A_CAP = """
import resource, sys
import psutil, scipy.io
from nodesure.errors import InputError
from nodesure.reading.read import read_graph
resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + 2**29,) * 2)
for path in sys.argv[1:]:
    try:
        read_graph(path)
    except InputError as error:
        print(error)
"""


def saved(save, *arguments, **keywords):
    file = io.BytesIO()
    save(file, *arguments, **keywords)
    return file.getvalue()


def zip_of_zeros():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("adj.npy", bytes(130 * 2**20))
    return file.getvalue()


def packed_columns():
    """Small files whose columns unpack to more than 128 MiB."""

    def file(write, chunks, **options):
        sink = pa.BufferOutputStream()
        write(pa.table(dict.fromkeys("ab", pa.chunked_array(chunks))), sink, **options)
        return sink.getvalue().to_pybytes()

    parquet, feather = pyarrow.parquet.write_table, pyarrow.feather.write_feather
    repeated = pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), ["x" * 50_000])
    zeros, long = pa.array(np.zeros(2**20, np.int64)), pa.array(["x" * 2**20] * 8)
    deltas = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    return [
        file(parquet, [repeated], store_schema=False),
        file(parquet, [pa.ListArray.from_arrays([0, len(repeated)], repeated)], store_schema=False),
        file(parquet, [zeros] * 12),
        file(parquet, [pa.ListArray.from_arrays([0, len(zeros)], zeros)] * 12),
        file(parquet, [long] * 12, use_dictionary=False, compression="zstd"),
        file(parquet, [long] * 12, compression="zstd", row_group_size=8, **deltas),
        file(feather, [repeated]),
        file(feather, [zeros] * 40, compression="zstd"),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="memory caps are reliable only on Linux")
def test_oversized_inputs_are_refused_within_a_memory_cap(write):
    huge = sp.coo_array(([1.0], ([0], [1])), shape=(10**9, 10**9))
    wide = {"attr_data": [], "attr_indices": np.empty(0, int), "attr_indptr": [0, 0, 0]}
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    cases = [
        (BANNER + "2000000000 2000000000 1\n1 2\n", "declares 2,000,000,000 nodes"),
        (BANNER + "5 5 90000000000\n1 2\n", "declares 90,000,000,000 entries"),
        ("*Vertices 90000000\n*Edges\n1 2\n", "declares 90,000,000 nodes"),
        (saved(sp.save_npz, huge), "declares 1,000,000,000 nodes"),
        (saved(np.savez, adj=np.ones((2, 2)), attr_shape=[2, 10**11], **wide), "feature columns"),
        (saved(np.lib.format.write_array_header_1_0, header), "more data than memory holds"),
        (gzip.compress(bytes(2**24)) * 200, "unpacks past the limit"),
        (zip_of_zeros(), "unpacks past the limit"),
        (f'<!DOCTYPE g [<!ENTITY e0 "x">{ENTITIES}]><graphml>&e12;</graphml>', "XML entities"),
        *((file, "unpacks past the limit") for file in packed_columns()),
    ]
    paths = [write(content, f"case{at}") for at, (content, _) in enumerate(cases)]
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *paths]
    messages = subprocess.check_output(command, text=True, timeout=60).splitlines()
    for message, (_, expected) in zip(messages, cases, strict=True):
        assert expected in message


def test_a_wide_table_is_refused_without_naming_its_columns_once_for_each(write, monkeypatch):
    calls = []
    names = Table.names.func
    monkeypatch.setattr(Table.names, "func", lambda table: calls.append(1) or names(table))
    rows = np.random.default_rng(0).integers(1000, size=(4, 2000))
    with pytest.raises(InputError, match="--knn"):
        read_graph(write(saved(np.savetxt, rows, fmt="%d", delimiter=",")))
    assert len(calls) < 10
