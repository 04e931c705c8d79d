"""Components of cells, such as `X_pca`, as a function of their genes.

Another sample's components have the same names and lie in a space of their own. So a model that
was fitted on components keeps the way from genes to its own.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Floats, Mask, Matrix
from nodesure.errors import InputError
from nodesure.graph import Genes, Graph
from nodesure.preprocessing.columns.values import dense, sample_of

MOST_CELLS = 5000
RIDGE = 0.1  # of a gene's mean sum of squares
LEAST_AGREEMENT = 0.5  # below it, the components do not follow from the genes
SAME_SPACE = 0.8  # of the agreement on held-out cells of the fit
MOST_SCALE_RATIO = 3
SKETCH_WIDTH = 256
# Of `diversity`: what neighbours may share by having been chosen as neighbours, and beyond that.
MOST_NOISE, LEAST_NOVELTY = 0.3, 0.3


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
    patterns: Floats  # (genes, components): orthonormal, spanning what the components express
    diversity: float  # the variance along them that neighbours share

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
        patterns = np.linalg.qr(centred.T @ targets)[0].astype(np.float32)
        own = np.nan_to_num(dense(graph.features)) - centre
        shared = _shared(graph, own).mean() / np.square(own).sum(axis=1).mean()
        diversity = float(max(shared, 1e-3) * np.square(centred @ patterns).sum(axis=1).mean())
        figures = agreement, _magnitude(values), patterns, diversity
        return cls(names, graph.numeric_columns, *fitted, *figures)

    def of(self, graph: Graph) -> Floats | None:
        """From the graph's genes. None if it has none, or has these components already."""
        if (common := self._common(graph)) is None:
            return None
        values, is_shared = common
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

    def foreignness(self, graph: Graph) -> Floats:
        """From 0 to 1: above 0 for cells of a type that the fit never saw.

        Components hide such a type, since its genes lie outside their span. But there noise
        differs from cell to cell, and a type is what neighbours share.
        """
        if (common := self._common(graph)) is None:
            return np.zeros(graph.n_nodes, np.float32)
        values, is_shared = common
        inside = np.linalg.qr(self.patterns[is_shared])[0]
        outside = np.random.default_rng(0).standard_normal((len(inside), SKETCH_WIDTH), np.float32)
        outside = (outside - inside @ (inside.T @ outside)) / np.float32(SKETCH_WIDTH**0.5)
        known, rest = (values @ axes - self.means[is_shared] @ axes for axes in (inside, outside))
        # What the more familiar half shares is the sample's own, if they are of several types.
        scores = _shared(graph, rest)
        familiar = scores <= np.median(scores)
        variety = _shared(graph, known - known[familiar].mean(axis=0))[familiar].mean()
        rest -= rest[familiar].mean(axis=0) * min(variety / self.diversity / MOST_NOISE, 1)
        scores = _shared(graph, rest) / self.diversity
        excess = scores - np.quantile(scores, 0.25).clip(0, MOST_NOISE)
        return np.asarray(1 - (LEAST_NOVELTY / np.fmax(excess, LEAST_NOVELTY)) ** 2, np.float32)

    def _common(self, graph: Graph) -> tuple[Matrix, Mask] | None:
        """The graph's values of the fit's genes, and which of those it has."""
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
        return genes.values[:, places[is_shared]][genes.rows_of(graph.ids)], is_shared


def _shared(graph: Graph, rows: Floats) -> Floats:
    """Around each node, the mean product of the rows at the two ends of an edge."""
    step = sp.diags_array(1 / graph.adjacency.sum(axis=1).clip(min=1e-20)) @ graph.adjacency
    return np.asarray(step @ np.einsum("ij,ij->i", step @ rows, rows))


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
