"""How long the default method takes, known roughly before it starts."""

import timeit

import numpy as np
import torch

from nodesure.graph import Graph

WORTH_SAYING = 15.0  # seconds
# Seconds on two cores that take `PROBE_SECONDS` for the probe, to the end of the writing.
FIXED, PER_EDGE, PER_VALUE = 3.0, 1.2e-6, 6e-8
PER_NODE, PER_BARE_NODE = 1.0e-5, 3.2e-5  # without features, the structure is the signal
APPLYING_SHARE = 0.55
PROBE_SECONDS = 0.0082
SERIAL_SHARE = 2 / 3  # of the time on two cores


def expected_seconds(graph: Graph, width: int, is_fit: bool) -> float | None:
    """For a job that is long enough to ask. `width` is that of the reduced features."""
    per_node = PER_NODE + PER_VALUE * width if width else PER_BARE_NODE
    seconds = (graph.n_nodes * per_node + graph.n_edges * PER_EDGE) * (is_fit or APPLYING_SHARE)
    if FIXED + seconds < WORTH_SAYING:
        return None
    probe = min(timeit.repeat(lambda: np.random.default_rng(0).permutation(2**20), number=1))
    by_cores = SERIAL_SHARE + (1 - SERIAL_SHARE) * 2 / torch.get_num_threads()
    return (FIXED + seconds) * by_cores * probe / PROBE_SECONDS
