"""The peak memory of each rank, with features in a file that all can read.

python -m benchmarks.ranks [NODES [RANKS ...]]
"""

import sys

import numpy as np

from benchmarks.planted import planted
from benchmarks.running import OUT, ranks_of, saved, scores
from benchmarks.tables import print_table


def _fit(count, n_nodes):
    """The ranks' costs, and the accuracy."""
    edges, features, groups = planted([n_nodes // 20] * 20, signal=1.5)
    np.save(OUT / "features.npy", features)
    inputs = saved(edges), "--nodes", OUT / "features.npy"
    return ranks_of(count, "fit", *inputs, "--clusters", 20, "--device", "cpu"), scores(groups)[
        "acc"
    ]


def ranks(n_nodes=10**6, *counts):
    """The first row is a tiny graph, whose memory is the libraries'."""

    def row(count, size):
        (first, *others), accuracy = _fit(count, size)
        other = f"{max(each.gigabytes for each in others):.2f}" if others else ""
        return f"{size:,}", count, first.seconds, f"{first.gigabytes:.2f}", other, accuracy

    _fit(1, 400)  # so that no measured fit is the one that compiles the kernels
    header = ("Nodes", "Ranks", "Seconds", "GB of the first", "GB of another", "ACC")
    cases = [(2, 400), *((count, n_nodes) for count in counts or (1, 2, 4, 8))]
    print_table("Ranks on one machine", header, (row(*case) for case in cases))


if __name__ == "__main__":
    ranks(*map(int, sys.argv[1:]))
