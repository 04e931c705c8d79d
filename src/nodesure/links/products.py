"""Entries of matrix products, for chosen pairs only. Pairs with one source should be adjacent."""

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import Floats, Groups
from nodesure.maths.compiled import compiled

LONGEST_ROW = 1500  # a hub's row is sampled down to this, which keeps the time linear


def sparse_dots(
    left: sp.csr_array, right: sp.csr_array, sources: Groups, targets: Groups
) -> Floats:
    """left[source] . right[target]"""
    one, other = ((each.indptr, each.indices, each.data) for each in (left, right))
    return _sparse_dots(one, other, left.shape[1], sources, targets)


@compiled
def _sparse_dots(
    left: tuple[Groups, Groups, Floats],
    right: tuple[Groups, Groups, Floats],
    width: int,
    sources: Groups,
    targets: Groups,
) -> Floats:
    (starts, columns, values), (other_starts, other_columns, other_values) = left, right
    dots, row, last = np.empty(len(sources), np.float32), np.zeros(width, np.float32), 0
    for pair in range(len(sources)):
        source, target = sources[pair], targets[pair]
        if pair == 0 or source != last:
            for at in range(starts[last], starts[last + 1]):
                row[columns[at]] = 0
            for at in range(starts[source], starts[source + 1]):
                row[columns[at]] = values[at]
            last = source
        start, end = other_starts[target], other_starts[target + 1]
        stride, total = 1 + (end - start) // LONGEST_ROW, np.float32(0)
        for at in range(start, end, stride):
            total += row[other_columns[at]] * other_values[at]
        dots[pair] = stride * total
    return dots


@compiled
def dense_dots(left: Floats, right: Floats, sources: Groups, targets: Groups) -> Floats:
    """left[source] . right[target]"""
    dots = np.empty(len(sources), np.float32)
    for pair in range(len(sources)):
        dots[pair] = np.dot(left[sources[pair]], right[targets[pair]])
    return dots


N_WEIGHTINGS = 4


@compiled
def path_sums(
    starts: Groups, columns: Groups, weights: Floats, sources: Groups, targets: Groups
) -> Floats:
    """(W^2)[source, target] and then (W^3)[source, target], for several symmetric W.

    They share one pattern, and `weights` has a column for each.
    """
    sums = np.zeros((len(sources), 2 * N_WEIGHTINGS), np.float32)
    reached = np.zeros((len(starts) - 1, N_WEIGHTINGS), np.float32)
    touched, n_touched = np.empty(len(starts) - 1, np.int64), 0
    is_touched = np.zeros(len(starts) - 1, np.bool_)
    for pair in range(len(sources)):
        source, target = sources[pair], targets[pair]
        if pair == 0 or source != sources[pair - 1]:
            for node in touched[:n_touched]:
                is_touched[node] = False
                for kind in range(N_WEIGHTINGS):
                    reached[node, kind] = 0
            n_touched, start, end = 0, starts[source], starts[source + 1]
            stride = 1 + (end - start) // LONGEST_ROW
            for first in range(start, end, stride):
                begin, stop = starts[columns[first]], starts[columns[first] + 1]
                step = 1 + (stop - begin) // LONGEST_ROW
                scale = np.float32(stride * step)
                for second in range(begin, stop, step):
                    node = columns[second]
                    if not is_touched[node]:
                        is_touched[node], touched[n_touched] = True, node
                        n_touched += 1
                    for kind in range(N_WEIGHTINGS):
                        reached[node, kind] += scale * weights[first, kind] * weights[second, kind]
        for kind in range(N_WEIGHTINGS):
            sums[pair, kind] = reached[target, kind]
        start, end = starts[target], starts[target + 1]
        stride = 1 + (end - start) // LONGEST_ROW
        for last in range(start, end, stride):
            node = columns[last]
            if is_touched[node] and node != source:
                for kind in range(N_WEIGHTINGS):
                    sums[pair, N_WEIGHTINGS + kind] += (
                        np.float32(stride) * reached[node, kind] * weights[last, kind]
                    )
    return sums
