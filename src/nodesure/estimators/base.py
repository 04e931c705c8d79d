"""What the estimators share: any input to a result, and its rows in the caller's order."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from nodesure import api
from nodesure.errors import InputError
from nodesure.estimators.points import first_equal_rows, holds_points, stacked
from nodesure.graph import Graph
from nodesure.reading.read import read_graph
from nodesure.result import Result
from nodesure.wording import listed, quoted

INPUTS = ("auto", "graph", "features")


class GraphEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    input: str
    n_neighbors: int
    device: str
    random_state: Any

    def fit(self, X: Any, y: Any = None, *, nodes: Any = None) -> Self:
        """`X` and `nodes` are what `read_graph` takes, or `X` has a row of features per node.

        `y` is ignored.
        """
        if self.input not in INPUTS:
            raise InputError(f"input is one of {listed(INPUTS)}, not {quoted(self.input)}.")
        is_points = self.input == "features" or (
            self.input == "auto" and nodes is None and holds_points(X)
        )
        points = self._checked(X, nodes, reset=True) if is_points else None
        graph = read_graph(X, nodes) if points is None else self._linked(points)
        seed = self.random_state
        self.result_ = api.fit(
            graph,
            seed=int(
                seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**30)
            ),
            device=self.device,
            **self._options(),
        )
        self._points = points
        self._rows = _own_order(graph) if points is None else first_equal_rows(points, points)
        self._n_features_out = self.result_.embeddings.shape[1]
        self.embedding_ = self.result_.embeddings[self._rows]
        self.deviation_ = self.result_.spread[self._rows]
        self.ids_ = graph.ids[_own_order(graph)]
        return self

    def fit_transform(self, X: Any, y: Any = None, *, nodes: Any = None) -> np.ndarray:
        return np.array(self.fit(X, nodes=nodes).embedding_)

    def transform(self, X: Any, *, nodes: Any = None, same_nodes: bool | None = None) -> np.ndarray:
        """Embeddings in the fitted space, for a changed or grown graph, or for other rows.

        For a graph, `same_nodes` is that of `Result.apply`.
        """
        return self._answers(X, nodes, same_nodes, lambda result, rows: result.embeddings[rows])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @abstractmethod
    def _options(self) -> dict[str, Any]:
        """For `nodesure.fit`."""

    def _answers(
        self,
        X: Any,
        nodes: Any,
        same_nodes: bool | None,
        read: Callable[[Result, np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """What `read` takes from a result's rows, for each node of `X`."""
        check_is_fitted(self, "result_")
        if self._points is None:
            graph = read_graph(X, nodes)
            applied = self.result_.apply(graph, same_nodes=same_nodes, device=self.device)
            return read(applied, _own_order(graph))
        # Rows that were fitted keep their answers. The others join them in one neighbour graph.
        points = self._checked(X, nodes, reset=False)
        rows = first_equal_rows(self._points, points)
        answers, unseen = read(self.result_, rows), np.flatnonzero(rows < 0)
        if len(unseen):
            grown = self._linked(stacked(self._points, points[unseen]))
            added = np.arange(grown.n_nodes - len(unseen), grown.n_nodes)
            applied = self.result_.apply(grown, same_nodes=True, device=self.device)
            answers[unseen] = read(applied, added)
        return answers

    def _checked(self, X: Any, nodes: Any, reset: bool) -> Any:
        if nodes is not None:
            raise InputError("X holds the features, so `nodes` has no use. Leave it out.")
        least = 2 if reset else 1
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=np.float32,
            copy=reset,
            ensure_min_samples=least,
        )

    def _linked(self, points: Any) -> Graph:
        return read_graph(points, knn=min(self.n_neighbors, points.shape[0] - 1))


def _own_order(graph: Graph) -> np.ndarray:
    return np.arange(graph.n_nodes) if graph.caller_rows is None else graph.caller_rows
