"""What a saved result holds, and what it must not hold or overwrite."""

import shutil

import numpy as np
import pandas as pd
import pytest

import nodesure
from tests.graphs import planted_graph
from tests.results import FORMAT_1, plain_result

GRAPH, GROUPS = planted_graph(90, inside=0.95, width=4)
TABLE = pd.DataFrame(GRAPH.features, columns=list("wxyz")).assign(
    id=GRAPH.ids, email=GRAPH.ids + "@hidden.example", ward="hidden-ward", account_no=range(90)
)


def assert_keeps_no_secret(result, folder):
    result.save(folder)
    assert not [file.name for file in folder.iterdir() if b"hidden-w" in file.read_bytes()]
    assert not [file.name for file in folder.iterdir() if b"@hidden" in file.read_bytes()]
    assert set(nodesure.read_graph(folder).columns) <= set("wxyz")


@pytest.mark.parametrize("knn", [None, 5])
def test_left_out_columns_are_stored_nowhere(knn, tmp_path):
    inputs = (TABLE,) if knn else (GRAPH, TABLE)
    result = nodesure.fit(*inputs, knn=knn, clusters=3)
    assert_keeps_no_secret(result, tmp_path / "fit")
    assert result.summary["reading"]["columns"]["email"].startswith("left out")

    loaded = nodesure.load(tmp_path / "fit")
    again = loaded.apply(tmp_path / "fit")
    assert again.nodes.drop(columns="new").equals(result.nodes)
    assert again.summary["warnings"] == result.summary["warnings"]
    labels = {str(row): GROUPS[row] for row in range(30)}
    assert_keeps_no_secret(loaded.classify(labels), tmp_path / "classify")

    wider = TABLE.assign(later=np.where(GROUPS, "a@hidden.example", "b@hidden.example"))
    applied = loaded.apply(*inputs[:-1], wider, knn=knn)
    assert_keeps_no_secret(applied, tmp_path / "apply")
    assert not (applied.graph.adjacency != result.graph.adjacency).nnz


def test_a_model_of_edges_alone_stores_no_column(tmp_path):
    result = nodesure.fit(GRAPH, TABLE, clusters=3, method="vgecle", epochs=1)
    assert_keeps_no_secret(result, tmp_path)


def test_a_result_never_overwrites_what_it_was_made_from(tmp_path):
    plain_result().save(tmp_path)
    table, before = tmp_path / "nodes.csv", (tmp_path / "nodes.csv").read_bytes()
    result = nodesure.fit(plain_result().graph, table)
    with pytest.raises(nodesure.InputError, match="is an input"):
        result.save(tmp_path, force=True)
    with pytest.raises(nodesure.InputError, match="is an input"):
        result.to_graphml(table, force=True)
    assert table.read_bytes() == before


@pytest.mark.parametrize(
    "name", ["nodes.parquet", "embeddings.npy", "spread.npy", "memberships.npz", "graph.npz"]
)
def test_one_changed_bit_is_damage(name, tmp_path):
    plain_result().save(tmp_path)
    content = bytearray((tmp_path / name).read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / name).write_bytes(content)
    with pytest.raises(nodesure.InputError, match=f"damaged .{name}"):
        nodesure.load(tmp_path)


@pytest.mark.parametrize("name", ["embeddings.npy", "spread.npy"])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_without_checksums_a_number_that_is_not_finite_is_damage(name, value, tmp_path):
    shutil.copytree(FORMAT_1 / "planted", tmp_path, dirs_exist_ok=True)
    values = np.load(tmp_path / name)
    values.flat[7] = value
    np.save(tmp_path / name, values)
    with pytest.raises(nodesure.InputError, match=f"damaged .{name}"):
        nodesure.load(tmp_path)
