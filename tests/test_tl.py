import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import nodesure
from nodesure import InputError, tl
from tests.results import nested_graph
from tests.single_cell import scanpy  # noqa: F401


@pytest.fixture(scope="module")
def prepared(scanpy):  # noqa: F811
    points, groups = make_blobs(150, 12, cluster_std=2, random_state=0)
    names = [f"cell{149 - row}" for row in range(150)]  # not in the order that readers give
    obs = pd.DataFrame({"type": pd.Categorical(np.array(["T", "B", "NK"])[groups])}, index=names)
    adata = scanpy.AnnData(points.astype(np.float32), obs)
    scanpy.pp.pca(adata, n_comps=5)
    scanpy.pp.neighbors(adata, use_rep="X_pca")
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


def test_levels_and_unplaced_cells_survive_a_file(scanpy, tmp_path):  # noqa: F811
    graph = nested_graph()
    edges = graph.adjacency[::-1, ::-1]
    cells = scanpy.AnnData(obs=pd.DataFrame(index=graph.ids[::-1]), obsp={"connectivities": edges})
    cells.obs["given"] = np.where(np.arange(122) < 62, "late", "early")
    tl.fit(cells, epochs=1, out=tmp_path / "run")
    tl.audit(cells, "given")
    cells.write_h5ad(tmp_path / "cells.h5ad")
    read, result = (
        scanpy.read_h5ad(tmp_path / "cells.h5ad")[graph.ids],
        nodesure.load(tmp_path / "run"),
    )
    for level in range(1, len(result.summary["levels"]) + 1):
        column = read.obs[f"nodesure_cluster_{level}"]
        assert list(column[:120]) == list(result.levels[f"cluster_{level}"][:120].astype(str))
        assert column[120:].isna().all()
    shown = read.uns["nodesure"]["level"]
    assert read.obs["nodesure"].equals(read.obs[f"nodesure_cluster_{shown}"])
    assert np.array_equal(read.obsm["nodesure_confidence"], result.levels.filter(like="confidence"))
    assert list(read.obs["nodesure_sure_level"]) == list(result.nodes["sure_level"])
    assert list(read.uns["nodesure"]["tree"]["size"]) == list(result.tree["size"])
    given = read.obs[f"given_audit_cluster_{read.uns['given_audit']['level']}"]
    assert list(given) == list(read.obs["given"])


def test_a_copy_takes_the_chosen_keys(adata, tmp_path):
    adata.layers["doubled"] = 2 * adata.X
    options = {"layer": "doubled", "neighbors_key": "few", "out": tmp_path / "run", "epochs": 1}
    copy = tl.fit(adata, key_added="ns", copy=True, **options)
    graph = nodesure.load(tmp_path / "run").graph
    assert "ns" not in adata.obs
    assert copy.obs["ns_confidence"].between(0, 1).all()
    assert graph.adjacency.nnz == adata.obsp["few_connectivities"].nnz
    assert np.array_equal(graph.features[graph.rows_of(adata.obs_names)], 2 * adata.X)


@pytest.mark.parametrize(
    ("built", "asked", "used", "width"),
    [
        ({"use_rep": "X_harmony"}, {}, "X_harmony", 4),
        ({"use_rep": "X_harmony", "n_pcs": 3}, {}, "X_harmony", 3),
        ({"use_rep": "X_harmony", "key_added": "h"}, {"neighbors_key": "h"}, "X_harmony", 4),
        ({"use_rep": "X_harmony", "key_added": "h"}, {"obsp": "h_connectivities"}, "X_harmony", 4),
        ({"use_rep": "X_harmony", "key_added": "h"}, {}, "X_pca", 5),
        ({"use_rep": "X_harmony", "n_pcs": 3}, {"use_rep": "X_pca"}, "X_pca", 5),
        ({"use_rep": "X"}, {}, "X", 60),
        ({"n_pcs": 0}, {}, "X", 60),
        ({"n_pcs": 2}, {}, "X_pca", 2),
        ({}, {}, "X_pca", 5),
    ],
)
def test_features_follow_the_neighbours(adata, scanpy, tmp_path, built, asked, used, width):  # noqa: F811
    wide = scanpy.AnnData(np.tile(adata.X, 5), adata.obs, uns=adata.uns, obsp=dict(adata.obsp))
    wide.obsm = {"X_pca": adata.obsm["X_pca"], "X_harmony": adata.X[:, 4:8].copy()}
    scanpy.pp.neighbors(wide, **built)
    tl.fit(wide, 3, epochs=1, out=tmp_path / "run", **asked)
    graph, matrix = nodesure.load(tmp_path / "run").graph, wide.obsm.get(used, wide.X)
    assert wide.uns["nodesure"]["params"]["use_rep"] == used
    assert np.array_equal(graph.features[graph.rows_of(wide.obs_names)], matrix[:, :width])


def test_few_variables_are_used_unreduced_as_scanpy_does(adata):
    tl.audit(adata, "leiden", neighbors_key="few")
    assert adata.uns["leiden_audit"]["params"]["use_rep"] == "X"


def test_a_data_frame_in_obsm_keeps_its_names(adata, tmp_path):
    adata.obsm["proteins"] = pd.DataFrame(adata.X[:, :2], adata.obs_names, ["CD4", "CD8"])
    tl.audit(adata, "leiden", use_rep="proteins", out=tmp_path / "run")
    assert nodesure.load(tmp_path / "run").graph.columns == ("CD4", "CD8")
    adata.obsm["proteins"]["donor"] = "Ann"
    with pytest.raises(InputError, match="Drop 'donor'"):
        tl.audit(adata, "leiden", use_rep="proteins")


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
