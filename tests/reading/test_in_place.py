"""Features that stay on the disk give the graph and the columns that reading them gives."""

import numpy as np
import pandas as pd
import pytest

from nodesure import lazy_rows, read_graph
from nodesure.cli.reading import ReadingOptions
from nodesure.errors import InputError
from nodesure.lazy_rows import FileRows, LazyRows
from nodesure.preprocessing.columns.values import dense
from nodesure.preprocessing.encoding import ColumnEncoder
from nodesure.reading.in_place import read_in_place

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(200, 20))
POINTS[3, 4], POINTS[7], POINTS[9, 0] = np.nan, np.nan, np.inf
TABLE = (
    pd.DataFrame(POINTS).add_prefix("x").assign(node=np.arange(200)).sample(frac=1, random_state=0)
)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lazy_rows, "BLOCK_CELLS", 500)
    monkeypatch.setattr(lazy_rows, "LEAST_BLOCK_SIZE", 1)
    np.savetxt("edges.txt", np.c_[np.arange(199), np.arange(1, 200)], "%d")

    def both_ways(nodes, stays=True, **options):
        options = vars(ReadingOptions(nodes=[nodes], **options))
        found = read_in_place("edges.txt", options, tmp_path)
        plain = read_graph("edges.txt", **options)
        assert isinstance(found.features, FileRows) == stays
        assert found.columns == plain.columns and (found.adjacency != plain.adjacency).nnz == 0
        for name in ("ids", "rowless", "features"):
            np.testing.assert_array_equal(*(dense(getattr(x, name)) for x in (found, plain)))
        ours, theirs = (ColumnEncoder.fit_transform(x, x is found)[1] for x in (found, plain))
        np.testing.assert_allclose(dense(ours.matrix), dense(theirs.matrix), atol=1e-6)
        np.testing.assert_array_equal(ours.missing, theirs.missing)
        assert (ours.names, ours.values_per_row) == (theirs.names, theirs.values_per_row)
        return found, ours

    return both_ways


@pytest.mark.parametrize(
    "matrix", [POINTS, RANDOM.poisson(0.1, (200, 40)), RANDOM.lognormal(size=(210, 1))]
)
def test_a_npy_is_used_where_it_lies(read, matrix):
    np.save("x.npy", matrix)
    graph, columns = read("x.npy")
    assert graph.features.path.name == "x.npy" and isinstance(columns.matrix, LazyRows)


@pytest.mark.parametrize("n_rows", [200, 190])
def test_parquet_parts_in_any_order_are_one_table(read, tmp_path, n_rows):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "_SUCCESS").touch()
    for at, rows in enumerate(np.array_split(np.arange(n_rows), 3)):
        TABLE.iloc[rows].to_parquet(f"parts/{at}.parquet", index=False)
    graph, _ = read("parts")
    np.testing.assert_allclose(graph.features[TABLE["node"][:50]][:, 1], TABLE["x1"][:50], 1e-6)


def test_other_features_are_read_whole(read):
    np.save("x.npy", np.asfortranarray(POINTS))
    read("x.npy", stays=False)
    TABLE.to_parquet("x.parquet", index=False)
    read("x.parquet", stays=False, ignore=["x3"])
    TABLE.assign(colour=["red", "blue"] * 100).to_parquet("x.parquet", index=False)
    read("x.parquet", stays=False)


def test_a_fault_is_named_by_the_file(read, tmp_path):
    np.save("x.npy", POINTS[:50])
    with pytest.raises(InputError, match=r"x\.npy has no ids"):
        read("x.npy")
    (tmp_path / "parts").mkdir()
    TABLE[:100].to_parquet("parts/0.parquet", index=False)
    TABLE[100:].drop(columns="x2").to_parquet("parts/1.parquet", index=False)
    with pytest.raises(InputError, match="Give every part the same columns"):
        read("parts")
