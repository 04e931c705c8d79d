"""scanpy as a fixture, without the minute that Numba takes to compile it for a few cells."""

import pytest


@pytest.fixture(scope="module")
def scanpy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_DISABLE_JIT", "1")
        # Another library may have imported Numba, which then has read the variable already.
        patch.setattr(pytest.importorskip("numba").config, "DISABLE_JIT", 1)
        # Only while they are imported: our own kernels may still have to be compiled.
        pytest.importorskip("umap")
        return pytest.importorskip("scanpy")
