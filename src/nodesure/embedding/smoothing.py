"""Personalised PageRank: each node's row becomes a blend of the rows that walks reach."""

import math

from torch import Tensor

from nodesure.runtime.shard import Propagator

TOLERANCE = 0.02


def smoothed(step: Propagator, local: Tensor, reach: float, tolerance: float = TOLERANCE) -> Tensor:
    """Solve x = (1 - reach) local + reach (step @ x), for a step with eigenvalues in -1..1.

    Chebyshev's acceleration needs a quarter of the products of plain iteration.
    """
    if reach == 0:
        return local.clone()
    rate = reach / (1 + math.sqrt(1 - reach**2))
    previous = local.clone()
    current = step.accumulate(local.clone(), local, keep=1 - reach, scale=reach)
    weight = 2.0
    for _ in range(math.ceil(math.log(tolerance) / math.log(rate))):
        weight = 1 / (1 - reach**2 * weight / 4)
        step.accumulate(previous, current, keep=1 - weight, scale=weight * reach)
        previous, current = current, previous.add_(local, alpha=weight * (1 - reach))
    return current
