import os
from pathlib import Path

import pytest

if worker := os.environ.get("PYTEST_XDIST_WORKER"):
    # Workers share the cores, and must not write one cache of kernels at the same time.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / worker)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public graphs and files."""
    folder = os.environ.get("NODESURE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("NODESURE_DATA does not name a folder of public graphs")
    return Path(folder)


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file and return its path."""

    def write(content, name="graph"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
