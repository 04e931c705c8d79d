"""The methods that nodesure is measured against. Each returns a cluster per node, or more.

Each imports its own libraries, so that its process holds no other's memory.
"""

import random
import sys
import time

import numpy as np
import scipy.sparse as sp

from nodesure.reading.read import read_graph


def leiden(graph, seed=0):
    import igraph

    random.seed(seed)
    upper = sp.triu(graph.adjacency, format="coo")
    network = igraph.Graph(n=graph.n_nodes, edges=np.column_stack(upper.coords))
    weights = upper.data if graph.weighted else None
    return np.array(network.community_leiden("modularity", weights).membership)


def paris(graph):
    """The merges of scikit-network's dendrogram, from the bottom up."""
    from sknetwork.hierarchy import Paris

    return Paris().fit_predict(sp.csr_matrix(graph.adjacency, dtype=float))[:, :2].astype(int)


def training_free(graph, n_clusters, seed=0):
    """Embeddings, clusters, and k-means' margin: from smoothed features, or else the spectrum."""
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    from nodesure.progress import SILENT
    from nodesure.reproduce.embedding_baselines import smoothed_features

    if graph.features is None:
        degrees = graph.adjacency.sum(axis=1)
        scale = sp.diags_array((degrees + degrees.mean()) ** -0.5)
        shifted = scale @ graph.adjacency @ scale + sp.eye_array(graph.n_nodes)
        embeddings = randomized_svd(shifted, max(64, n_clusters), n_iter=40, random_state=seed)[0]
        points = normalize(embeddings[:, :n_clusters])
    else:
        embeddings = smoothed_features(graph.adjacency, graph.features, seed, SILENT)
        points = np.hsplit(embeddings, 4)[2]
    kmeans = KMeans(n_clusters, n_init=10, random_state=seed).fit(points)
    nearest, second = np.sort(kmeans.transform(points), axis=1)[:, :2].T
    return embeddings, kmeans.labels_, second - nearest


def ns4gc(graph, n_clusters, seed=0, epochs=200):
    """PyAGC's model with its own defaults, on a two-layer GCN of widths 256 and 64."""
    import torch
    from pyagc.encoders import create_tuned_gnn
    from pyagc.models import NS4GC
    from pyagc.transforms import GSSLTransform
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize
    from torch_geometric.data import Data

    torch.manual_seed(seed)
    features = torch.tensor(sp.csr_array(graph.features).toarray())
    data = Data(features, torch.tensor(np.stack(graph.adjacency.nonzero()), dtype=torch.long))
    encoder = create_tuned_gnn("gcn", features.shape[1], 256, num_layers=2, out_channels=64)
    views = [GSSLTransform(p_feat_mask=0.2, p_edge_drop=0.3) for _ in range(2)]
    model = NS4GC(encoder, *views)
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-3, weight_decay=1e-5)
    for epoch in range(epochs):
        model.train_full(data, optimiser, epoch, verbose=False)
    points = normalize(model.infer_full(data).cpu().numpy())
    return KMeans(n_clusters, n_init=10, random_state=seed).fit_predict(points)


if __name__ == "__main__":  # as a process of its own, for timing
    name, source, n_clusters, out = sys.argv[1:]
    graph, started = read_graph(source), time.perf_counter()
    clusters = leiden(graph) if name == "leiden" else ns4gc(graph, int(n_clusters))
    np.savez(out, clusters=clusters, seconds=time.perf_counter() - started)
