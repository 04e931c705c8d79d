"""How clusters link to one another: across, one way, or against.

A link of kind r joins a node of cluster k to one of cluster l at omega[r, l, k] times the rate that
chance gives. For each r and l, only the few k that differ most from the rest have a rate of their
own, so hearing a link costs the same for any number of clusters.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
from scipy.special import kl_div

from nodesure.arrays import Floats, Groups, compact, membership
from nodesure.clusters.edges import ACROSS, FLOW

POSITIVE_KINDS = {None: 0, ACROSS: 1, FLOW: 2}
MOST_RATES = 16


@dataclass(frozen=True, eq=False)
class Affinity:
    gains: sp.csr_array  # log omega over that of the rest: a row for each r and l, a column per k
    costs: Floats  # the mean omega that each cluster expects of a link
    pattern: str | None  # if there is one, the links include the positive edges

    @classmethod
    def fit(cls, links: sp.csr_array, groups: Groups, count: int, pattern: str | None) -> Self:
        """`links` has a row per node, and for each kind a column per node."""
        seen = (membership(groups, count).T @ _by_cluster(links, groups, count)).T.toarray()
        far = seen.sum(axis=1, keepdims=True) / (seen.sum() + 1e-9)
        due, width = far * seen.sum(axis=0), min(MOST_RATES, count)
        leading = np.argpartition(-kl_div(seen + 1, due + 1), width - 1)[:, :width]
        is_rest = np.ones(seen.shape, bool)
        np.put_along_axis(is_rest, leading, False, axis=1)
        rest_seen, rest_due = (x.sum(axis=1, keepdims=True, where=is_rest) for x in (seen, due))
        rest = (rest_seen + 1) / (rest_due + 1)
        rates = np.where(is_rest, rest, (seen + rest) / (due + 1))
        return cls(compact(np.log(rates / rest)), (far * rates).sum(axis=0), pattern)

    @property
    def is_signed(self) -> bool:
        return bool(self.gains.shape[0] > POSITIVE_KINDS[self.pattern] * len(self.costs))

    def heard(self, links: sp.csr_array, groups: Groups, clusters: Groups) -> tuple[Floats, Floats]:
        """The log likelihood of these rows in each of `clusters` is the first less the second."""
        gains = _by_cluster(links, groups, len(self.costs)) @ self.gains[:, clusters]
        return gains.toarray(), np.outer(links.sum(axis=1), self.costs[clusters])


def _by_cluster(links: sp.csr_array, groups: Groups, count: int) -> sp.csr_array:
    kinds, nodes = np.divmod(links.indices, len(groups))
    weights, columns = links.data * (groups[nodes] >= 0), kinds * count + groups[nodes].clip(min=0)
    shape = links.shape[0], links.shape[1] // len(groups) * count
    return sp.csr_array((weights, columns, links.indptr), shape)
