import io

import numpy as np
import pytest

from nodesure import lazy_rows
from nodesure.errors import InputError
from nodesure.lazy_rows import FileRows, write_npy

MATRIX = np.random.default_rng(0).normal(0, 9, (103, 5))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(lazy_rows, "BLOCK_CELLS", 50)
    monkeypatch.setattr(lazy_rows, "LEAST_BLOCK_SIZE", 1)


@pytest.mark.parametrize("kind", ["<f4", ">f8", "i2", "?"])
def test_rows_of_a_file_are_those_of_its_array(tmp_path, kind):
    np.save(tmp_path / "x.npy", MATRIX.astype(kind))
    rows, whole = FileRows.opened(tmp_path / "x.npy"), MATRIX.astype(kind).astype(np.float32)
    keys = slice(7, 64), slice(5, 5), [102, 3, 50, 3], MATRIX[:, 0] > 0, (slice(30), [4, 1])
    for key in keys:
        np.testing.assert_array_equal(rows[key], whole[key], strict=True)
    np.testing.assert_allclose(rows @ whole[:5], whole @ whole[:5], atol=1e-3)
    write_npy(copy := io.BytesIO(), rows)
    np.testing.assert_array_equal(np.load(io.BytesIO(copy.getvalue())), whole, strict=True)


def test_rows_may_be_written_in_any_order(tmp_path):
    rows = FileRows.created(tmp_path / "x.npy", MATRIX.shape)
    rows.write(41, MATRIX[41:])
    rows.write(0, MATRIX[:41])
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), MATRIX.astype(np.float32))


@pytest.mark.parametrize("later", [MATRIX[::-1], MATRIX[:20]])
def test_a_file_that_changes_is_refused(tmp_path, later):
    np.save(tmp_path / "x.npy", MATRIX)
    rows = FileRows.opened(tmp_path / "x.npy")
    np.save(tmp_path / "x.npy", later)
    with pytest.raises(InputError, match=r"x\.npy"):
        rows[50:60]
