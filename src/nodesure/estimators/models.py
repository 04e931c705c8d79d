"""The embedder and the clusterer."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from nodesure.estimators.base import GraphEstimator
from nodesure.result import Result


class VGCL(GraphEstimator):
    """An embedding for every node.

    Rows follow the node order of the object that is given, or `ids_` for a file or a list of edges.

    `method` is "auto" for the default pipeline, or a paper's model: "vgcl", "vi-infonce" or
    "infonce". `input` is "graph" or "features"; with "auto", an array that can be neither an
    adjacency matrix nor edges holds features, and each row is linked to its `n_neighbors` nearest.

    After `fit`: `embedding_` and `deviation_` (the mean and the deviation of each node's
    Gaussian), `ids_`, and `result_`, the whole `Result` in its own order.
    """

    def __init__(
        self,
        *,
        method: str = "auto",
        preset: str | None = None,
        epochs: int | None = None,
        input: str = "auto",
        n_neighbors: int = 10,
        device: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.method, self.preset, self.epochs = method, preset, epochs
        self.input, self.n_neighbors = input, n_neighbors
        self.device, self.random_state = device, random_state


class VGECLE(ClusterMixin, GraphEstimator):  # type: ignore[misc]
    """A cluster and a confidence for every node, with all that `VGCL` gives.

    Without `n_clusters` the number is chosen from the data, and `resolution` steers it. The
    paper's methods, "vgecle" and "vade", need `n_clusters`.

    After `fit`, also: `labels_`, `confidence_`, `status_` and `n_clusters_`. Without
    `n_clusters`, a node that cannot be placed has the label -1, as noise does in scikit-learn.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        resolution: float = 1.0,
        min_cluster_size: int | None = None,
        method: str = "auto",
        preset: str | None = None,
        epochs: int | None = None,
        input: str = "auto",
        n_neighbors: int = 10,
        device: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.n_clusters, self.resolution = n_clusters, resolution
        self.min_cluster_size = min_cluster_size
        self.method, self.preset, self.epochs = method, preset, epochs
        self.input, self.n_neighbors = input, n_neighbors
        self.device, self.random_state = device, random_state

    def fit(self, X: Any, y: Any = None, *, nodes: Any = None) -> Self:
        super().fit(X, nodes=nodes)
        self.labels_ = _clusters(self.result_, self._rows)
        self.confidence_ = self.result_.nodes["confidence"].to_numpy()[self._rows]
        self.status_ = self.result_.nodes["status"].to_numpy()[self._rows]
        self.n_clusters_ = len(self.result_.clusters)
        return self

    def predict(self, X: Any, *, nodes: Any = None, same_nodes: bool | None = None) -> np.ndarray:
        """Clusters with the fitted numbers, for a changed or grown graph, or for other rows."""
        return self._answers(X, nodes, same_nodes, _clusters)

    def predict_proba(
        self, X: Any, *, nodes: Any = None, same_nodes: bool | None = None
    ) -> np.ndarray:
        """A column per cluster. Each row's likeliest few share its probability; the rest get 0.

        A node that cannot be placed gets about each cluster's share of the nodes.
        """
        return self._answers(X, nodes, same_nodes, _probabilities)

    def _clustering_options(self) -> dict[str, Any]:
        return {
            "clusters": self.n_clusters,
            "resolution": self.resolution,
            "min_cluster_size": self.min_cluster_size,
        }


def _clusters(result: Result, rows: np.ndarray) -> np.ndarray:
    return np.asarray(result.nodes["cluster"].to_numpy()[rows])


def _probabilities(result: Result, rows: np.ndarray) -> np.ndarray:
    chances = result.memberships[rows].toarray().astype(np.float64)
    # The last term lets a guess win among equally large clusters.
    blank = chances.sum(axis=1) == 0
    is_guess = result.clusters["cluster"].to_numpy() == _clusters(result, rows[blank])[:, None]
    chances[blank] = result.clusters["size"].to_numpy() + 1 + is_guess
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
