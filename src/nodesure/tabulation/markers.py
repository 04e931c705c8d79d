"""The genes that set clusters apart, with their effect sizes."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Groups, membership
from nodesure.graph import Genes
from nodesure.preprocessing.columns.values import dense, stored_by_values
from nodesure.record import LIST_SEPARATOR

MOST_NAMED = 8
LEAST_EFFECT = 0.1  # beyond the largest that chance gives among so many genes
CHUNK_CELLS = 2**24


class Markers:
    """The genes' sums and sums of squares over each piece, from which any level's follow."""

    def __init__(self, genes: Genes, pieces: Groups, count: int) -> None:
        """`pieces` has one for each of the rows of `genes`."""
        assert genes.values is not None
        self._names = [genes.names[column] for column in genes.telling]
        self._sums = np.zeros((2, count, len(self._names)))
        self._sizes = np.bincount(pieces + 1, minlength=count + 1)[1:]
        step = 1 + CHUNK_CELLS // max(len(genes.names), 1)
        for start in range(0, len(pieces), step):
            values = stored_by_values(genes.values[start : start + step][:, genes.telling])
            np.nan_to_num(values.data if sp.issparse(values) else values, copy=False)
            members = membership(pieces[start : start + step], count, float).T.tocsr()
            self._sums[0] += dense(members @ values)
            self._sums[1] += dense(members @ (values * values))

    def of(self, groups: Groups, families: Groups) -> list[str]:
        """For each group of pieces, the genes by Cohen's d against the rest of its family."""
        of_pieces = membership(groups, len(families), float).T
        of_groups = membership(families, families.max() + 1, float).T
        own = [of_pieces @ each for each in (self._sizes[:, None], *self._sums)]
        rest = [(of_groups @ each)[families] - each for each in own]
        (size, mean, variance), (others, rest_mean, rest_variance) = _moments(*own), _moments(*rest)
        pooled = (variance + rest_variance).clip(min=0) / 2
        # The floor keeps a gene that is constant on both sides finite.
        effects = (mean - rest_mean) / np.sqrt(pooled + 1e-4 * (mean - rest_mean) ** 2 + 1e-20)
        errors = np.sqrt(1 / size.clip(min=1e-9) + 1 / others.clip(min=1e-9))
        chance = np.sqrt(2 * np.log(2 + len(self._names))) * errors
        return list(map(self._described, effects, np.abs(effects) - chance))

    def _described(self, effects: np.ndarray, sizes: np.ndarray) -> str:
        """A marker is a gene that is on, so one that is off counts for half."""
        strong = np.flatnonzero(sizes > LEAST_EFFECT)
        strengths = np.where(effects[strong] > 0, sizes[strong], sizes[strong] / 2)
        named = strong[np.argsort(-strengths, kind="stable")[:MOST_NAMED]]
        return LIST_SEPARATOR.join(f"{self._names[at]} ({effects[at]:+.1f})" for at in named)


def _moments(sizes: np.ndarray, sums: np.ndarray, squares: np.ndarray) -> tuple[np.ndarray, ...]:
    means = sums / sizes.clip(min=1)
    return sizes, means, squares / sizes.clip(min=1) - means**2
