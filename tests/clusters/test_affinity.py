import numpy as np
import scipy.sparse as sp

from nodesure.clusters.affinity import MOST_RATES, Affinity
from nodesure.clusters.edges import FLOW


def ring(count, size=20, degree=6):
    """Each group sends its links to the next. Also, each node's group."""
    sources = np.arange(count * size).repeat(degree)
    offsets = count * np.random.default_rng(0).integers(size, size=len(sources))
    ends = sources, (sources + 1) % count + offsets
    arcs = sp.csr_array((np.ones(len(sources), np.float32), ends), (count * size,) * 2)
    return sp.hstack([arcs, arcs.T], format="csr"), np.arange(count * size) % count


def test_hearing_is_the_block_models_likelihood_but_for_a_constant():
    links, groups = ring(4)
    gained, cost = Affinity.fit(links, groups, 4, FLOW).heard(links, groups, np.arange(4))
    members = np.eye(4)[groups]
    counts = links @ np.kron(np.eye(2), members)
    seen = counts.T @ members
    far = seen.sum(axis=1, keepdims=True) / seen.sum()
    rates = (seen + 1) / (far * seen.sum(axis=0) + 1)
    expected = counts @ np.log(rates) - counts.sum(axis=1, keepdims=True) * (far * rates).sum(
        axis=0
    )
    np.testing.assert_allclose(gained - cost, expected, rtol=1e-4)


def test_many_clusters_keep_few_rates_each_and_are_still_told_apart():
    links, groups = ring(60)
    affinity = Affinity.fit(links, groups, 60, FLOW)
    assert np.diff(affinity.gains.indptr).max() <= MOST_RATES
    gained, cost = affinity.heard(links, groups, np.arange(60))
    assert (np.argmax(gained - cost, axis=1) == groups).all()
