"""Which nodes lie beyond the reach of every labelled class.

A node's excess is log(distance to the nearest labelled nodes / distance to as near a share of all
nodes), averaged over two steps of the graph. It is about 0 where labels are as dense as nodes,
whether the class is tight or loose, and high in a group of nodes that no label is in.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nodesure.arrays import Floats, Integers, Mask
from nodesure.graph import Graph
from nodesure.labels.novelty import NEAREST, Nearest
from nodesure.maths.propagation import neighbour_means

COMPARED, SLACK = 3, 0.03  # landmarks for each node; and a distance that counts as none
N_FOLDS, MOST_SAMPLED = 10, 768
QUANTILE, LEAST_CUT = 0.98, 0.3
MARGIN = 3.0  # over the number of labels: among few, a quantile is rough
LEAST_CLASS, LEAST_LABELS = 3, 9


@dataclass(frozen=True, eq=False)
class Reach:
    cut: float  # above the excess of nearly all labels, each with itself held out
    median: float  # of the nodes' excess in the graph of the fit
    is_measured: Mask  # for each class; a very few labels do not show how far it reaches

    @classmethod
    def fit(cls, excess: "Excess", rows: Integers, classes: Integers) -> Self | None:
        """`rows` are labelled, and begin with the landmarks. None if there are too few."""
        # Held out, one of a class's very few labels is rightly unlike the rest.
        is_measured = np.bincount(classes) >= LEAST_CLASS
        places = np.flatnonzero(is_measured[classes])
        if len(places) < LEAST_LABELS:
            return None
        held_out = excess.without(range(N_FOLDS))[rows[places], places % N_FOLDS]
        cut = max(LEAST_CUT, float(np.quantile(held_out, QUANTILE))) + MARGIN / len(places)
        return cls(cut, float(np.median(excess.without([-1])[excess.is_counted])), is_measured)

    def is_beyond(self, excess: "Excess", likeliest: Integers) -> Mask:
        """`likeliest` is each node's class.

        Another sample lies further from the labels throughout, which is allowed for.
        """
        values = excess.without([-1])[:, 0]
        shift = max(float(np.median(values[excess.is_counted])) - self.median, 0)
        return np.asarray((values > self.cut + shift) & self.is_measured[likeliest])


class Excess:
    def __init__(
        self, graph: Graph, embeddings: Floats, nearest: Nearest, is_counted: Mask
    ) -> None:
        """`nearest` is among the landmarks. Only the nodes that `is_counted` can have labels."""
        self._graph, self._nearest, self.is_counted = graph, nearest, is_counted
        size = min(MOST_SAMPLED, NEAREST * nearest.n_landmarks)
        sample = np.random.default_rng(0).permutation(np.flatnonzero(is_counted))[:size]
        count = max(2, round(COMPARED * len(sample) / nearest.n_landmarks))
        distances = Nearest.of(embeddings, embeddings[sample], count + 1).distances
        self._usual = distances[:, -count:].mean(dim=1)  # the first may be the node itself

    def without(self, folds: range | list[int]) -> Floats:
        """A column for each of these folds of the landmarks, as if it had no labels."""
        ratios = torch.stack([self._distance(fold) for fold in folds], dim=1).add_(SLACK)
        values = ratios.div_(self._usual[:, None] + SLACK).log_().numpy()
        for _ in range(2):
            values = neighbour_means(self._graph.adjacency, values, with_self=True)
        return values

    def _distance(self, fold: int) -> Tensor:
        distances, is_kept = self._nearest.distances, self._nearest.places % N_FOLDS != fold
        is_kept[:, -1] = True
        is_kept &= is_kept.cumsum(dim=1) <= COMPARED
        return (distances * is_kept).sum(dim=1) / is_kept.sum(dim=1)
