import os
from pathlib import Path

import pytest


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
