"""How well scores rank the members of a class above the rest."""

from typing import NamedTuple, Self

import numpy as np

from nodesure.arrays import Mask


class Cuts(NamedTuple):
    """At each distinct score, falling: the weight of the members and of the rest that reach it."""

    scores: np.ndarray
    hits: np.ndarray
    misses: np.ndarray

    @classmethod
    def of(cls, is_member: Mask, scores: np.ndarray, weights: np.ndarray | float = 1.0) -> Self:
        distinct, places = np.unique(-scores, return_inverse=True)
        sums = (np.bincount(places, weights * mask).cumsum() for mask in (is_member, ~is_member))
        return cls(-distinct, *sums)

    @property
    def precision(self) -> np.ndarray:
        return np.asarray(self.hits / (self.hits + self.misses))

    @property
    def recall(self) -> np.ndarray:
        return np.asarray(self.hits / self.hits[-1])

    @property
    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    @property
    def roc_area(self) -> float:
        return float(np.trapezoid(np.r_[0, self.recall], np.r_[0, self.misses / self.misses[-1]]))


def roc_area(is_member: Mask, scores: np.ndarray) -> float | None:
    """None unless there are both members and others."""
    is_defined = is_member.any() and not is_member.all()
    return round(Cuts.of(is_member, scores).roc_area, 4) if is_defined else None
