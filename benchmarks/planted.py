"""Graphs with known groups."""

import numpy as np
import scipy.sparse as sp


def planted(sizes, degree=20, inside=0.7, signal=None, width=64, seed=0):
    """Edges, features (or None) and groups.

    Each edge leads, with chance `inside`, to a random member of its source's group, and else to
    any node. Features are unit noise around group centres of length about `signal`.
    """
    random = np.random.default_rng(seed)
    sizes = np.asarray(sizes)
    groups, n_nodes = np.repeat(np.arange(len(sizes)), sizes), int(sizes.sum())
    sources = random.integers(n_nodes, size=n_nodes * degree // 2)
    mates = (sizes.cumsum() - sizes)[groups[sources]] + random.integers(sizes[groups[sources]])
    strangers = random.integers(n_nodes, size=len(sources))
    targets = np.where(random.random(len(sources)) < inside, mates, strangers)

    # Numbered at random, so that no method gains from neighbours lying close in memory.
    number = random.permutation(n_nodes).astype(np.int32)
    groups, ones = groups[np.argsort(number)], np.ones(len(sources), dtype=np.float32)
    edges = sp.csr_array((ones, (number[sources], number[targets])), (n_nodes, n_nodes)).sign()
    if signal is None:
        return edges, None, groups
    centres = random.standard_normal((len(sizes), width), dtype=np.float32) * signal / width**0.5
    return edges, centres[groups] + random.standard_normal((n_nodes, width), np.float32), groups


def skewed(n_nodes, degree=16, inside=0.7, seed=0):
    """Like `planted`, but degrees and group sizes follow power laws, as in the LFR benchmark."""
    random = np.random.default_rng(seed)
    sizes = (30 * random.pareto(1.0, n_nodes) + 30).clip(max=n_nodes // 50).astype(int)
    groups = np.repeat(np.arange(n_nodes // 30), sizes[: n_nodes // 30])[:n_nodes]
    pulls = (random.pareto(1.7, n_nodes) + 1).clip(max=np.bincount(groups)[groups] / 5)
    before = np.r_[0, pulls.cumsum()]
    bounds = before[np.searchsorted(groups, np.arange(groups[-1] + 2))]

    def drawn(low, high, count=None):
        return np.searchsorted(before, random.uniform(low, high, count)) - 1

    sources = drawn(0, before[-1], n_nodes * degree // 2)
    is_inner, own = random.random(len(sources)) < inside, groups[sources]
    targets = drawn(bounds[own] * is_inner, np.where(is_inner, bounds[own + 1], before[-1]))
    number, ones = random.permutation(n_nodes).astype(np.int32), np.ones(len(sources), np.float32)
    edges = sp.csr_array((ones, (number[sources], number[targets])), (n_nodes, n_nodes)).sign()
    return edges, None, groups[np.argsort(number)]
