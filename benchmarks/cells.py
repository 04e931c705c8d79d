"""From the components of many cells to their clusters, beside scanpy's neighbours and Leiden.

Each side runs in a process of its own, imports and compilation included. CELLS=20000 sets a
smaller size.
"""

import os

import anndata
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.neighbors import NearestNeighbors

import nodesure
from benchmarks.running import OUT, process, seconds
from benchmarks.tables import print_table

N_CELLS, NEIGHBOURS = int(os.environ.get("CELLS", 200_000)), 15
SCRIPT = """
import sys, time, anndata, numpy as np, {library}
adata = anndata.AnnData(obsm={{"X_pca": np.load(sys.argv[1])}})
started = time.perf_counter()
{calls}
np.savez(sys.argv[2], seconds=time.perf_counter() - started, clusters=adata.obs["{key}"].cat.codes)
"""
SIDES = {
    "scanpy": (
        "leiden",
        # scanpy 1.11 needs a sparse matrix where recent PyNNDescent gives a sparse array.
        "from pynndescent import PyNNDescentTransformer as Search; import scipy.sparse as sp\n"
        "search = Search.fit_transform\n"
        "Search.fit_transform = lambda self, points: sp.csr_matrix(search(self, points))\n"
        f"scanpy.pp.neighbors(adata, {NEIGHBOURS}, use_rep='X_pca')\n"
        "scanpy.tl.leiden(adata, flavor='igraph', n_iterations=2)",
    ),
    "nodesure": ("nodesure", "nodesure.tl.fit(adata)"),
}


def simulated_cells(n_cells, width=50, n_types=24, seed=0):
    """Components of cells in lineages of unequal types, each with a few gradients of its own."""
    random = np.random.default_rng(seed)
    shares = random.lognormal(size=n_types)
    types = random.choice(n_types, n_cells, p=shares / shares.sum())
    lineages = 2 * random.normal(size=(n_types // 4, width))
    centres = lineages[np.arange(n_types) // 4] + 0.8 * random.normal(size=(n_types, width))
    points = centres[types] + random.normal(size=(n_cells, width))
    for kind in range(n_types):
        gradients = random.normal(size=(6, width)) * np.linspace(0.4, 0.15, 6)[:, None]
        points[types == kind] += random.normal(size=((types == kind).sum(), 6)) @ gradients
    points -= points.mean(axis=0)
    axes = np.linalg.eigh(points.T @ points)[1][:, ::-1]
    return (points @ axes).astype(np.float32), types


def cells():
    points, types = simulated_cells(N_CELLS)
    np.save(OUT / "cells.npy", points)
    rows = []
    for library, (key, calls) in SIDES.items():
        script = SCRIPT.format(library=library, key=key, calls=calls)
        cost = process("-c", script, OUT / "cells.npy", OUT / "found.npz")
        with np.load(OUT / "found.npz") as found:
            clusters, taken = found["clusters"], float(found["seconds"])
        ratio = cost.seconds / (rows[0][1] if rows else cost.seconds)
        score = 100 * adjusted_rand_score(types, clusters)
        rows.append((library, *cost, taken, f"{ratio:.2f}", clusters.max() + 1, score))
    header = ("", "Seconds", "GB", "Seconds in the calls", "Ratio", "Clusters", "ARI")
    print_table(f"{N_CELLS:,} simulated cells of 24 types, 50 components", header, rows)


def recall():
    """The share of the true nearest neighbours that are linked, for a thousand cells."""
    points = simulated_cells(N_CELLS)[0]
    taken, graph = seconds(nodesure.read_graph, points, knn=NEIGHBOURS)
    asked = np.arange(0, N_CELLS, max(N_CELLS // 1000, 1))
    true = NearestNeighbors().fit(points).kneighbors(points[asked], NEIGHBOURS + 1)[1][:, 1:]
    found = graph.adjacency[asked.repeat(NEIGHBOURS), true.ravel()].mean()
    print_table("Nearest neighbours", ("Seconds", "Recall"), [(taken, 100 * float(found))])


def batches():
    """Real cells in three made-up batches, which shift all cells and each type a little more."""

    def row(name, evenness):
        graph, types = nodesure.load_dataset(name)
        points, types = graph.features[types >= 0], types[types >= 0]
        random, (size, width) = np.random.default_rng(0), points.shape
        shares = random.dirichlet([evenness] * 3, types.max() + 1).cumsum(axis=1)
        batch = (random.random((size, 1)) > shares[types, :2]).sum(axis=1)
        shifts = random.normal(size=(3, 1, width)) + 0.3 * random.normal(
            size=(3, len(shares), width)
        )
        shifted = points + 0.7 * points.std() * shifts[batch, types]
        obs = pd.DataFrame({"batch": batch.astype(str)}, np.arange(size).astype(str))
        figures = []
        for values, key in ((points, None), (shifted, None), (shifted, "batch")):
            adata = anndata.AnnData(obs=obs.copy(), obsm={"X_pca": values.astype(np.float32)})
            nodesure.tl.fit(adata, batch_key=key)
            found = adata.obs["nodesure"].cat.codes
            within = [
                normalized_mutual_info_score(batch[types == kind], found[types == kind])
                * (len(set(batch[types == kind])) > 1)
                for kind in np.unique(types)
            ]
            split = np.average(within, weights=np.unique(types, return_counts=True)[1])
            figures.append(f"{100 * adjusted_rand_score(types, found):.0f} / {100 * split:.0f}")
        return name, "alike" if evenness > 1 else "unequal", *figures

    rows = (row(name, evenness) for name in ("pbmc68k", "bladder") for evenness in (100, 0.4))
    header = ("Cells", "Make-up", "No batch effect", "Without batch_key", "With batch_key")
    print_table("ARI with the types / NMI with the batches within a type", header, rows)
