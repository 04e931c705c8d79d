"""The one graph type that every stage works on."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import scipy.sparse as sp


@dataclass(frozen=True, eq=False)
class Graph:
    """An undirected, weighted graph with the user's ids as text."""

    ids: npt.NDArray[np.object_]
    adjacency: sp.csr_array  # float32, symmetric, sorted indices, empty diagonal
    features: sp.csr_array | npt.NDArray[np.float32] | None = None

    @property
    def n_nodes(self) -> int:
        return len(self.ids)

    @property
    def n_edges(self) -> int:
        return int(self.adjacency.nnz) // 2
