import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import scipy.sparse as sp

BANNER = "%%MatrixMarket matrix coordinate pattern general\n"
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
READ_UNDER_A_CAP = """
import resource, sys
import psutil, scipy.io
from nodesure.errors import InputError
from nodesure.io.read import read_graph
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
    ]
    paths = [write(content, f"case{at}") for at, (content, _) in enumerate(cases)]
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *paths]
    messages = subprocess.check_output(command, text=True, timeout=60).splitlines()
    for message, (_, expected) in zip(messages, cases, strict=True):
        assert expected in message
