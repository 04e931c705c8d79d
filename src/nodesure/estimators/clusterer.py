"""What the estimators that cluster add to an embedding."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from nodesure.estimators.base import GraphEstimator
from nodesure.result import Result


class GraphClusterer(ClusterMixin, GraphEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None, *, nodes: Any = None) -> Self:
        """`X` and `nodes` are what `read_graph` takes, or `X` has a row of features per node."""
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


def _clusters(result: Result, rows: np.ndarray) -> np.ndarray:
    return np.asarray(result.nodes["cluster"].to_numpy()[rows])


def _probabilities(result: Result, rows: np.ndarray) -> np.ndarray:
    chances = result.memberships[rows].toarray().astype(np.float64)
    # The last term lets a guess win among equally large clusters.
    blank = chances.sum(axis=1) == 0
    is_guess = result.clusters["cluster"].to_numpy() == _clusters(result, rows[blank])[:, None]
    chances[blank] = result.clusters["size"].to_numpy() + 1 + is_guess
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
