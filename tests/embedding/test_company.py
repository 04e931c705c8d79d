import numpy as np
import pytest
import scipy.sparse as sp
import torch

from nodesure.arrays import membership
from nodesure.embedding.company import KnownCompany, PredictedCompany, Signals
from nodesure.maths.rows import unit_rows
from nodesure.runtime.shard import Shard
from tests.graphs import planted_graph

GRAPH, GROUPS = planted_graph(600, n_groups=6, inside=0.95, signal=3)
OWN = unit_rows(torch.tensor(GRAPH.features))
SIGNALS = Signals(Shard(GRAPH.adjacency), OWN, OWN)
# Two draws: the groups, and pairs of them. The last hundred nodes were not fitted.
MEMBERS = sp.hstack([membership(GROUPS, 6), membership(GROUPS // 2, 3)], format="csr")[:500]
ATOMS = np.arange(500)
KNOWN = np.r_[ATOMS, np.full(100, -1)]


def known(generator):
    return KnownCompany.fit(MEMBERS, ATOMS, 8, generator)


def predicted(generator):
    return PredictedCompany.fit(SIGNALS, MEMBERS, KNOWN, torch.arange(500), 8, 0.04, generator)


@pytest.mark.parametrize("fit", [known, predicted])
def test_new_nodes_are_nearer_to_those_that_share_more_draws(fit):
    rows = unit_rows(fit(torch.Generator().manual_seed(0)).transform(SIGNALS, KNOWN)).numpy()
    cosines, new, old = rows[500:] @ rows[:500].T, GROUPS[500:, None], GROUPS[:500]
    n_shared = (new == old).astype(int) + (new // 2 == old // 2)
    apart, once, twice = (cosines[n_shared == count].mean() for count in range(3))
    assert twice > 0.8 and twice - 0.2 > once > apart + 0.1
