"""The default method, and the papers' two models."""

from typing import Any

from nodesure.errors import InputError
from nodesure.estimators.base import GraphEstimator
from nodesure.estimators.clusterer import GraphClusterer
from nodesure.presets import VGCL_METHODS, VGECLE_METHODS
from nodesure.wording import listed, quoted


class NodeSure(GraphClusterer):
    """The default method: an embedding, a cluster and a confidence for every node.

    Rows follow the node order of the object that is given, or `ids_` for a file or a list of edges.

    Parameters
    ----------
    n_clusters : how many clusters to find. With None the data decide, and a node that cannot
        be placed has the label -1, as noise does in scikit-learn.
    resolution : above 1 favours more clusters, where the data decide.
    min_cluster_size : the fewest nodes in a cluster.
    input : "graph" or "features". With "auto", an array that can be neither an adjacency
        matrix nor edges holds features.
    n_neighbors : how many of its nearest rows each row of features is linked to.
    device : "cpu", "cuda", or "auto" for a GPU if there is one.
    random_state : a seed, a `RandomState` or None.

    Attributes
    ----------
    embedding_, deviation_ : the mean and the deviation of each node's Gaussian.
    labels_, confidence_, status_ : each node's cluster, and how sure that is.
    n_clusters_ : how many were found.
    ids_ : the nodes' ids as text.
    result_ : the whole `Result`, in its own order.

    Examples
    --------
    >>> import networkx as nx, nodesure
    >>> model = nodesure.NodeSure().fit(nx.ring_of_cliques(4, 10))
    >>> model.n_clusters_, len(model.embedding_)
    (4, 40)
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        resolution: float = 1.0,
        min_cluster_size: int | None = None,
        input: str = "auto",
        n_neighbors: int = 10,
        device: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.n_clusters, self.resolution = n_clusters, resolution
        self.min_cluster_size = min_cluster_size
        self.input, self.n_neighbors = input, n_neighbors
        self.device, self.random_state = device, random_state

    def _options(self) -> dict[str, Any]:
        return {
            "clusters": self.n_clusters,
            "resolution": self.resolution,
            "min_cluster_size": self.min_cluster_size,
        }


class VGCL(GraphEstimator):
    """Variational graph contrastive learning, as published: an embedding for every node.

    Parameters
    ----------
    method : "vgcl", or the paper's ablations "vi-infonce" and "infonce".
    preset : whose published settings to use: "cora" (the default), "citeseer" or "pubmed".
    epochs : in place of the preset's.
    input, n_neighbors, device, random_state : as for `NodeSure`.

    Attributes
    ----------
    embedding_, deviation_ : each node's mean and deviation over draws of the weights.
    ids_, result_ : as for `NodeSure`. CMDS is in `result_.nodes`.

    Examples
    --------
    >>> import networkx as nx, nodesure
    >>> nodesure.VGCL(epochs=2).fit_transform(nx.karate_club_graph()).shape
    (34, 128)
    """

    def __init__(
        self,
        *,
        method: str = "vgcl",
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

    def _options(self) -> dict[str, Any]:
        return _published(self, VGCL_METHODS)


class VGECLE(GraphClusterer):
    """VGECLE, as published: a Gaussian embedding and a cluster for every node, from edges alone.

    Parameters
    ----------
    n_clusters : how many clusters to find. The model cannot choose.
    method : "vgecle", or "vade" for the same without the neighbours' pull.
    preset : whose published settings to use: "cora" (the default), "blogcatalog" or "flickr".
    epochs : in place of the preset's.
    input, n_neighbors, device, random_state : as for `NodeSure`.

    Attributes
    ----------
    Those of `NodeSure`.

    Examples
    --------
    >>> import networkx as nx, nodesure
    >>> model = nodesure.VGECLE(2, epochs=2).fit(nx.karate_club_graph())
    >>> model.embedding_.shape, model.labels_.shape
    ((34, 10), (34,))
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        method: str = "vgecle",
        preset: str | None = None,
        epochs: int | None = None,
        input: str = "auto",
        n_neighbors: int = 10,
        device: str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.method, self.preset, self.epochs = method, preset, epochs
        self.input, self.n_neighbors = input, n_neighbors
        self.device, self.random_state = device, random_state

    def _options(self) -> dict[str, Any]:
        if self.n_clusters is None:
            raise InputError("VGECLE needs n_clusters. NodeSure can choose the number.")
        return _published(self, VGECLE_METHODS) | {"clusters": self.n_clusters}


def _published(model: VGCL | VGECLE, methods: tuple[str, ...]) -> dict[str, Any]:
    if model.method not in methods:
        raise InputError(
            f"method is one of {listed(methods)}, not {quoted(model.method)}. "
            "For the default method, use NodeSure."
        )
    return {"method": model.method, "preset": model.preset, "epochs": model.epochs}
