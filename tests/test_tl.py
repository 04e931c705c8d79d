import doctest
import re

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.cluster.hierarchy import fcluster
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import nodesure
from nodesure import InputError, tl
from nodesure.tl import tools
from tests.graphs import is_same, is_within, nested_groups
from tests.results import assert_same_tables, nested_graph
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
    assert tl.fit(adata, 3, labels="known", out=tmp_path / "run") is None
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
    tl.fit(cells, out=tmp_path / "run")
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
    options = {"layer": "doubled", "neighbors_key": "few", "out": tmp_path / "run"}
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
    tl.fit(wide, 3, out=tmp_path / "run", **asked)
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
    tl.fit(adata, 3, labels="type")
    adata.uns["nodesure_colors"] = ["red", "green", "blue"]
    tl.fit(adata, 2)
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


@pytest.mark.usefixtures("scanpy")
def test_the_examples_in_the_docstrings():
    outcome = doctest.testmod(tools)
    assert outcome.attempted >= 12 and not outcome.failed


def expressed(kinds, seed=0):
    """Logged counts of 120 genes. Type t has its own markers, `gene{10 t}` and the next nine."""
    rng = np.random.default_rng(seed)
    rates = np.where(np.arange(120) // 10 == np.array(kinds)[:, None], 8, 0.4)
    obs = pd.DataFrame({"kind": [f"type{kind}" for kind in kinds]})
    obs.index = [f"s{seed}-{row}" for row in range(len(kinds))]
    var = pd.DataFrame(index=[f"gene{column}" for column in range(120)])
    cells = anndata.AnnData(sp.csr_matrix(np.log1p(rng.poisson(rates)), dtype="f4"), obs, var)
    cells.obsm["X_pca"] = PCA(10, random_state=0).fit_transform(cells.X.toarray())
    return cells


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """The cells, and their result folder."""
    cells, folder = expressed(np.arange(240) % 4), tmp_path_factory.mktemp("reference")
    tl.fit(cells, labels="kind", out=folder)
    return cells, folder


def test_fit_and_tl_fit_agree_from_an_object_and_from_a_file(reference, tmp_path):
    cells, folder = reference
    cells.write_h5ad(tmp_path / "cells.h5ad")
    for source in (cells, tmp_path / "cells.h5ad"):
        found = nodesure.fit(source, labels=cells.obs["kind"])
        assert_same_tables(found, nodesure.load(folder))


def test_clusters_found_on_components_are_described_by_genes_and_effect_sizes(reference):
    cells, folder = reference
    assert nodesure.load(folder).graph.columns[0] == "pca 1"
    for name, genes in cells.uns["nodesure"]["clusters"]["distinguishing_features"].items():
        is_own = (cells.obs["nodesure"] == name).to_numpy()
        found = re.findall(r"gene(\d+) \(([+-][\d.]+)\)", genes)
        assert {f"type{int(gene) // 10}" for gene, _ in found} == set(cells.obs["kind"][is_own])
        values = cells.X[:, int(found[0][0])].toarray()
        own, rest = values[is_own], values[~is_own]
        cohen = (own.mean() - rest.mean()) / np.sqrt((own.var() + rest.var()) / 2)
        assert float(found[0][1]) == pytest.approx(cohen, abs=0.06)
    cut = nodesure.load(folder).cut(clusters=2)
    assert cut.clusters["distinguishing_features"].str.startswith("gene").all()


def test_genes_that_differ_by_chance_describe_nothing(reference):
    cells = reference[0].copy()
    cells.X = cells.X[np.random.default_rng(0).permutation(cells.n_obs)]
    tl.fit(cells)
    assert list(cells.uns["nodesure"]["clusters"]["distinguishing_features"]) == [""] * 4


def test_components_without_genes_describe_nothing(reference, tmp_path):
    bare = anndata.AnnData(obs=reference[0].obs[[]], obsm={"X_pca": reference[0].obsm["X_pca"]})
    tl.fit(bare, n_pcs=6, out=tmp_path)
    result = nodesure.load(tmp_path)
    assert len(result.graph.columns) == 6
    assert set(result.cut(clusters=3).tree["distinguishing_features"]) == {""}


def test_the_dendrogram_is_the_tree_and_scanpy_draws_it(scanpy, tmp_path):  # noqa: F811
    graph, pairs, _ = nested_groups(signal=3)
    cells = anndata.AnnData(graph.features, obsp={"connectivities": sp.csr_matrix(graph.adjacency)})
    tl.fit(cells, 6)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    cells = anndata.read_h5ad(tmp_path / "cells.h5ad")
    drawn = cells.uns["dendrogram_nodesure"]
    assert is_same(
        pairs, fcluster(drawn["linkage"], 3, "maxclust")[cells.obs["nodesure"].cat.codes]
    )
    axes = scanpy.pl.dendrogram(cells, "nodesure", show=False)
    assert [each.get_text() for each in axes.get_xticklabels()] == list(drawn["categories_ordered"])


def test_restrict_to_splits_some_clusters_and_keeps_the_others(reference, tmp_path):
    cells = reference[0].copy()
    cells.obs["broad"] = cells.obs["kind"].astype(str).replace({"type1": "T", "type2": "T"})
    tl.fit(cells, restrict_to=("broad", ["T"]))
    cells.write_h5ad(tmp_path / "cells.h5ad")
    assert list(cells.obs["nodesure_R"].cat.categories) == ["T,0", "T,1", "type0", "type3"]
    assert is_same(cells.obs["kind"], cells.obs["nodesure_R"])
    assert cells.obs["nodesure_R_confidence"].notna().equals(cells.obs["broad"] == "T")
    with pytest.raises(InputError, match="it has 'B'"):
        tl.fit(cells, restrict_to=("broad", ["B"]))


def test_with_a_batch_key_neighbours_are_found_again_and_clusters_mix(adata, scanpy):  # noqa: F811
    adata.obs["donor"] = list("AB") * 75
    adata.obsm["X_pca"][1::2] += np.float32([0, 0, 12, -12, 12])
    scanpy.pp.neighbors(adata, use_rep="X_pca")
    tl.fit(adata, key_added="plain")
    tl.fit(adata, batch_key="donor")
    assert is_within(adata.obs["plain"], adata.obs["donor"])
    assert is_same(adata.obs["type"], adata.obs["nodesure"])
    assert adata.uns["nodesure"]["clusters"]["batches"].str.count(r"[AB] \(\d\d\)").eq(2).all()
    found = nodesure.fit(adata, batch="donor").nodes.set_index("id")["cluster"]
    assert list(found[adata.obs_names]) == list(adata.obs["nodesure"].cat.codes)


def test_cells_in_tissue_are_linked_within_their_section(reference, tmp_path):
    cells = reference[0].copy()
    cells.obsm["spatial"] = np.tile(np.random.default_rng(0).random((120, 2)), (2, 1))
    cells.obs["section"] = np.repeat(["a", "b", "c"], [120, 117, 3])
    tl.fit(cells, spatial=True, batch_key="section", out=tmp_path)
    graph = nodesure.load(tmp_path).graph
    rows = graph.rows_of(cells.obs_names)
    edges, nearest = (
        graph.adjacency[rows][:, rows],
        kneighbors_graph(cells.obsm["spatial"][:120], 18),
    )
    assert (edges[:120, :120] != nearest.maximum(nearest.T)).nnz == 0
    assert edges[:120, 120:].nnz == 0 and edges[237:].nnz == 6


@pytest.mark.parametrize("given", ["folder", "cells"])
def test_a_query_is_mapped_by_its_genes_and_an_unknown_type_has_no_label(reference, given):
    query = expressed(np.repeat([3, 1, 0, 7], [80, 50, 30, 40]), seed=1)[:, ::-1][:, 5:].copy()
    if given == "cells":
        del query.obsm["X_pca"]
    tl.apply(query, reference[given == "folder"])
    known, unknown = query.obs[:160], query.obs[160:]
    assert list(known["nodesure_label"]) == list(known["kind"])
    numbers = dict(zip(reference[0].obs["kind"], reference[0].obs["nodesure"], strict=True))
    assert list(known["nodesure"]) == [numbers[kind] for kind in known["kind"]]
    assert unknown["nodesure_label"].isna().all()
    assert set(unknown["nodesure_status"]) == {"unknown"}


def test_apply_repeats_a_fit_on_components(reference):
    result = nodesure.load(reference[1])
    assert_same_tables(result.apply(reference[0]), result)


def test_a_model_fitted_on_genes_takes_them_from_cells_that_have_components(reference):
    cells = reference[0]
    result = nodesure.fit(anndata.AnnData(cells.X, cells.obs[[]], cells.var))
    assert is_same(result.apply(cells).nodes["cluster"], result.nodes["cluster"])


def test_a_query_that_was_prepared_otherwise_is_refused(reference):
    query = expressed(np.arange(80) % 2, seed=1)
    query.X = query.X.expm1() * 10
    with pytest.raises(InputError, match="on another scale"):
        tl.apply(query, reference[1])
    query.var_names = "ENSG" + query.var_names
    with pytest.raises(InputError, match="only 0 of the 120 genes"):
        tl.apply(query, reference[1])


@pytest.mark.parametrize("is_grid", [True, False])
@pytest.mark.parametrize(("step", "slope", "count"), [(0, 0, 1), (0, 6, 1), (3, 0, 3)])
def test_a_tissue_is_parted_at_steps_in_its_noisy_features_only(is_grid, step, slope, count):
    random = np.random.default_rng(0)
    places = np.indices((40, 40)).reshape(2, -1).T / 40 if is_grid else random.random((1600, 2))
    zones, genes = (places[:, 0] * count).astype(int), random.normal(size=(1600, 20))
    genes += step / 2**0.5 * np.eye(20)[zones]
    genes[:, 0] += slope * places[:, 0]
    tissue = anndata.AnnData(genes.astype(np.float32), obsm={"spatial": places})
    tl.fit(tissue, spatial=True)
    assert adjusted_rand_score(zones, tissue.obs["nodesure"]) > 0.9
    sure = (tissue.obs["nodesure_status"] == "sure").mean()
    assert sure > 0.7 if step else sure == 0
