import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import nodesure
from nodesure import InputError, tl
from tests.single_cell import scanpy  # noqa: F401


@pytest.fixture(scope="module")
def prepared(scanpy):  # noqa: F811
    points, groups = make_blobs(150, 12, cluster_std=2, random_state=0)
    names = [f"cell{149 - row}" for row in range(150)]  # not in the order that readers give
    obs = pd.DataFrame({"type": pd.Categorical(np.array(["T", "B", "NK"])[groups])}, index=names)
    adata = scanpy.AnnData(points.astype(np.float32), obs)
    scanpy.pp.pca(adata, n_comps=5)
    scanpy.pp.neighbors(adata)
    scanpy.pp.neighbors(adata, n_neighbors=5, key_added="few")
    scanpy.tl.leiden(adata, flavor="igraph", n_iterations=2, resolution=0.2)
    return adata


@pytest.fixture
def adata(prepared):
    return prepared.copy()


def test_fit_annotates_in_place_and_survives_a_file(adata, scanpy, tmp_path):  # noqa: F811
    adata.obs["known"] = adata.obs["type"].where(np.arange(150) < 30)
    assert tl.fit(adata, 3, labels="known", epochs=3, out=tmp_path / "run") is None
    adata.write_h5ad(tmp_path / "cells.h5ad")
    read, result = scanpy.read_h5ad(tmp_path / "cells.h5ad"), nodesure.load(tmp_path / "run")
    assert list(read.obs["nodesure"].cat.categories) == ["0", "1", "2"]
    assert adjusted_rand_score(read.obs["type"], read.obs["nodesure"]) > 0.9
    assert (read.obs["nodesure_label"].astype(str) == read.obs["type"]).mean() > 0.9
    assert np.array_equal(
        read.obsm["X_nodesure"], result.embeddings[result.graph.rows_of(read.obs_names)]
    )
    assert read.uns["nodesure"]["params"]["use_rep"] == "X_pca"
    assert result.graph.weighted


def test_a_copy_takes_the_chosen_keys(adata, tmp_path):
    adata.layers["doubled"] = 2 * adata.X
    options = {"layer": "doubled", "neighbors_key": "few", "out": tmp_path / "run", "epochs": 1}
    copy = tl.fit(adata, key_added="ns", copy=True, **options)
    graph = nodesure.load(tmp_path / "run").graph
    assert "ns" not in adata.obs
    assert copy.obs["ns_confidence"].between(0, 1).all()
    assert graph.adjacency.nnz == adata.obsp["few_connectivities"].nnz
    assert np.array_equal(graph.features[graph.rows_of(adata.obs_names)], 2 * adata.X)


def test_a_second_fit_leaves_nothing_stale(adata):
    tl.fit(adata, 3, labels="type", epochs=1)
    adata.uns["nodesure_colors"] = ["red", "green", "blue"]
    tl.fit(adata, 2, epochs=1)
    assert "nodesure_label" not in adata.obs
    assert "nodesure_colors" not in adata.uns


def test_audit_doubts_a_misplaced_cell(adata):
    leiden = adata.obs["leiden"].copy()
    leiden.iloc[0] = leiden[adata.obs["type"] != adata.obs["type"].iloc[0]].iloc[0]
    adata.obs["leiden"] = leiden
    tl.audit(adata, "leiden")
    assert list(adata.obs["leiden_audit"]) == list(adata.obs["leiden"]) == list(leiden)
    assert adata.obs["leiden_audit_confidence"].argmin() == 0
    assert adata.uns["leiden"]["params"]["resolution"] == 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groupby": "louvain"}, "obs has no 'louvain'"),
        ({"obsp": "absent"}, "Run scanpy.pp.neighbors"),
        ({"use_rep": "X_scvi"}, "obsm has no 'X_scvi'"),
        ({"key_added": "leiden"}, "would replace"),
        ({"obsp": "distances", "neighbors_key": "few"}, "only one"),
    ],
)
def test_refusals(adata, options, message):
    with pytest.raises(InputError, match=message):
        tl.audit(adata, **{"groupby": "leiden"} | options)
