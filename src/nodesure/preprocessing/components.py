"""Components of cells, such as `X_pca`, as a function of their genes.

Another sample's components have the same names and lie in a space of their own. So a model that
was fitted on components keeps the way from genes to its own.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from nodesure.arrays import Floats, Matrix
from nodesure.errors import InputError
from nodesure.graph import Genes, Graph
from nodesure.preprocessing.columns.values import dense, sample_of

MOST_CELLS = 5000
RIDGE = 0.1  # of a gene's mean sum of squares
LEAST_AGREEMENT = 0.5  # below it, the components do not follow from the genes
SAME_SPACE = 0.8  # of the agreement on held-out cells of the fit
MOST_SCALE_RATIO = 3


@dataclass(frozen=True, eq=False)
class Components:
    """components = (genes - means) @ loadings + centre, by ridge regression."""

    genes: tuple[str, ...]
    names: tuple[str, ...]
    means: Floats
    loadings: Floats
    centre: Floats
    deviations: Floats  # of the components
    agreement: float  # of this function with the components of held-out cells
    magnitude: float  # of the genes' values; negative if some of them are

    @classmethod
    def fit(cls, graph: Graph) -> Self | None:
        genes = graph.genes
        if genes is None or genes.values is None or not genes.names or graph.features is None:
            return None
        rows = sample_of(np.flatnonzero(genes.rows_of(graph.ids) >= 0), MOST_CELLS)
        values = dense(genes.values[genes.rows_of(graph.ids[rows])][:, genes.telling])
        values, targets = (
            np.nan_to_num(each).astype(np.float32) for each in (values, dense(graph.features[rows]))
        )
        means, centre = values.mean(axis=0), targets.mean(axis=0)
        centred, targets = values - means, targets - centre
        deviations, is_held = targets.std(axis=0) + 1e-12, np.arange(len(rows)) % 10 == 1
        trial = centred[is_held] @ _loadings(centred[~is_held], targets[~is_held])
        agreement = _cosine(trial / deviations, targets[is_held] / deviations)
        if agreement < LEAST_AGREEMENT:
            return None
        names = tuple(genes.names[column] for column in genes.telling)
        fitted = means, _loadings(centred, targets), centre, deviations
        return cls(names, graph.numeric_columns, *fitted, agreement, _magnitude(values))

    def of(self, graph: Graph) -> Floats | None:
        """From the graph's genes. None if it has none, or has these components already."""
        genes = Genes.of(graph)
        if genes is None or genes.values is None or not genes.names:
            return None
        places = pd.Index(genes.names).get_indexer(pd.Index(self.genes))
        is_shared = places >= 0
        if is_shared.mean() < 0.5:
            raise InputError(
                f"These cells have only {is_shared.sum():,} of the {len(places):,} genes behind "
                "the model's components. Give them the var_names that it was fitted on."
            )
        values = genes.values[genes.rows_of(graph.ids)][:, places[is_shared]]
        loadings = self.loadings[is_shared]
        found = np.asarray(values @ loadings - self.means[is_shared] @ loadings, np.float32)
        if graph.features is not None and graph.numeric_columns[: len(self.names)] == self.names:
            own = np.nan_to_num(dense(graph.features[:, : len(self.names)])) - self.centre
            if (
                _cosine(own / self.deviations, found / self.deviations)
                > SAME_SPACE * self.agreement
            ):
                return None
        ratio = _magnitude(values) / self.magnitude
        if not 1 / MOST_SCALE_RATIO < ratio < MOST_SCALE_RATIO:
            raise InputError(
                "These cells' X is on another scale than that of the cells that the model was "
                "fitted on. Normalise, log and scale both in the same way."
            )
        return found + self.centre


def _loadings(centred: Floats, targets: Floats) -> Floats:
    from sklearn.linear_model import ridge_regression

    ridge = RIDGE * np.square(centred).sum() / centred.shape[1] + 1e-12
    weights = ridge_regression(centred, targets, float(ridge), solver="cholesky")
    return np.ascontiguousarray(np.atleast_2d(weights).T, np.float32)


def _cosine(left: np.ndarray, right: np.ndarray) -> float:
    return float(np.vdot(left, right) / (np.linalg.norm(left) * np.linalg.norm(right) + 1e-20))


def _magnitude(values: Matrix) -> float:
    sample = np.nan_to_num(dense(values[sample_of(np.arange(values.shape[0]), MOST_CELLS)]))
    return float(np.sqrt(np.square(sample, dtype=float).mean()) * (-1 if sample.min() < 0 else 1))
