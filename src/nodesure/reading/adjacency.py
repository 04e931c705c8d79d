"""Listed edges as a graph's matrices, by the stated rules."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from nodesure.arrays import compact, positive_part, with_values
from nodesure.errors import InputError
from nodesure.reading.options import Log, ReadOptions
from nodesure.reading.raw import RawGraph
from nodesure.wording import counted, quoted

_HEAVIEST = 2.0**100  # float32 holds weights from 1 / this to this, with room for their sums
_ROUNDING = 1e-5  # of the mean weight, by which the two halves of a symmetric matrix may differ


def edge_matrices(
    raw: RawGraph, rows: np.ndarray, n_nodes: int, options: ReadOptions, log: Log
) -> dict[str, Any]:
    """Graph's `adjacency`, `against`, `arcs` and `relations`. `rows` places each of raw's nodes.

    A direction that is listed again gets the sum of its weights, or else the largest. A pair gets
    the weight of its heavier direction, so listing every edge both ways never changes the graph.
    """
    _refuse_odd_weights(raw)
    is_sorted = np.array_equal(rows, np.arange(len(rows)))

    def merged(sources: Any, targets: Any, weights: Any, log: Log) -> sp.csr_array:
        if not is_sorted:
            sources, targets = (rows.astype(np.int32)[end] for end in (sources, targets))
        return _arcs(sources, targets, weights, n_nodes, options.adds_repeats, log)

    arcs = merged(raw.sources, raw.targets, raw.weights, log)
    pairs = _pairs(arcs)
    n_mutual = log.counts["both_directions"] = arcs.nnz - pairs.nnz // 2
    n_unequal = _n_unequal(arcs) if n_mutual and pairs is not arcs else 0
    if n_mutual and not (raw.is_matrix and arcs.nnz == pairs.nnz):
        log.note(f"Merged {counted(n_mutual, 'pair')} listed in both directions.")
    unequal = f"Kept the heavier direction of {counted(n_unequal, 'pair')} whose directions differ."
    log.count("unequal_weights", n_unequal, unequal)
    found: dict[str, Any] = {"adjacency": positive_part(pairs)}
    if found["adjacency"].nnz < pairs.nnz:
        found["against"] = positive_part(-pairs)
    is_alike = arcs.nnz == pairs.nnz and not n_unequal
    if not is_alike and _is_directed(raw, arcs, n_mutual, options, log):
        if isinstance(raw.directed, np.ndarray) and not options.directed:  # the rest go both ways
            one_way, two_way = (
                merged(*raw.edges_at(at), Log()) for at in (raw.directed, ~raw.directed)
            )
            arcs = compact(one_way + _pairs(two_way))
            is_alike = arcs.nnz == pairs.nnz and not _n_unequal(arcs)
        found["arcs"] = None if is_alike else arcs
    relations = {
        name: matrix
        for name, edges in sorted(raw.relations.items())
        if (matrix := positive_part(_pairs(merged(*edges, Log())))).nnz
    }
    return found | {"relations": relations if len(relations) > 1 else None}


def _arcs(
    sources: np.ndarray, targets: np.ndarray, weights: Any, n_nodes: int, adds: bool, log: Log
) -> sp.csr_array:
    """A row per source, without self-loops and zero weights."""
    weights = None if weights is None or (weights == 1).all() else weights
    is_kept = sources != targets
    n_listed, n_loops = len(sources), len(sources) - int(np.count_nonzero(is_kept))
    if weights is not None:
        is_kept &= weights != 0
    n_kept = int(np.count_nonzero(is_kept))
    values = is_kept.astype(np.float32) if weights is None else _in_range(weights * is_kept, log)
    if weights is not None and not adds:
        order = np.lexsort((values, -np.abs(values)))
        _, firsts = np.unique((sources * np.int64(n_nodes) + targets)[order], return_index=True)
        sources, targets, values = (each[order[firsts]] for each in (sources, targets, values))
    arcs = sp.csr_array((values, (sources, targets)), shape=(n_nodes, n_nodes))
    if weights is None and not adds:
        arcs.data.clip(max=1, out=arcs.data)
    arcs.eliminate_zeros()
    n_zeros, n_repeats = n_listed - n_loops - n_kept, n_kept - arcs.nnz
    log.counts["listed_edges"] = n_listed
    log.count("self_loops", n_loops, f"Dropped {counted(n_loops, 'self-loop')}.")
    log.count("zero_weights", n_zeros, f"Dropped {counted(n_zeros, 'edge')} of weight 0.")
    merging = "Added {} to the weights (see --repeats)." if adds else "Merged {}."
    log.count("duplicates", n_repeats, merging.format(counted(n_repeats, "repeated edge")))
    return compact(arcs.astype(np.float32, copy=False))


def _pairs(arcs: sp.csr_array) -> sp.csr_array:
    """Each pair's heavier direction. Between equals of opposite sign, the negative one."""
    back = arcs.T.tocsr()
    if all(
        np.array_equal(getattr(arcs, p), getattr(back, p)) for p in ("indptr", "indices", "data")
    ):
        return arcs
    if arcs.data.min() == arcs.data.max():  # adding takes half the time of comparing
        both = arcs + back
        both.data[:] = arcs.data[0]
        return compact(both)
    highest = arcs.maximum(back)
    if arcs.data.min(initial=0) >= 0:
        return compact(highest)
    lowest = arcs.minimum(back)
    is_for = highest > -lowest
    return compact(lowest - lowest.multiply(is_for) + highest.multiply(is_for))


def _n_unequal(arcs: sp.csr_array) -> int:
    """Of the pairs that go both ways."""
    if arcs.data.min() == arcs.data.max():
        return 0
    mutual = arcs.multiply(with_values(arcs, np.ones(arcs.nnz, bool)).T)
    rounding = _ROUNDING * np.abs(arcs.data).mean(dtype=float)
    return int(np.count_nonzero((mutual - mutual.T).data > rounding))


def _is_directed(
    raw: RawGraph, arcs: sp.csr_array, n_mutual: int, options: ReadOptions, log: Log
) -> bool:
    """For edges that do not all go both ways alike."""
    if options.directed or options.undirected:
        return options.directed
    if raw.directed is not None:
        return bool(np.any(raw.directed))
    if not raw.is_matrix:
        return n_mutual > 0
    lengths = np.diff(arcs.indptr)  # one fewer where a point is not its own nearest
    if n_mutual and np.ptp(lengths) <= 1 < lengths.max() < len(lengths) / 2:
        log.note("The rows are equally full, as nearest neighbours are: direction is not kept.")
        return False
    # One triangle is how a symmetric matrix is stored in half the room.
    return bool((raw.sources < raw.targets).any() and (raw.sources > raw.targets).any())


def _refuse_odd_weights(raw: RawGraph) -> None:
    weights, remedy = raw.weights, "or read the graph unweighted with --weight none."
    if weights is None:
        return
    for edge in np.flatnonzero(~np.isfinite(weights))[:1].tolist():
        ends = (quoted(raw.ids[nodes[edge]]) for nodes in (raw.sources, raw.targets))
        raise InputError(
            f"{raw.name}, edge {' to '.join(ends)}: the weight {weights[edge]:g} is not a finite "
            f"number. Correct it, {remedy}"
        )
    if weights.min(initial=0) < 0 and not (weights > 0)[raw.sources != raw.targets].any():
        raise InputError(
            f"{raw.name} has only negative weights, so nothing holds any nodes together. A weight "
            f"is the strength of a tie: change their sign, {remedy}"
        )


def _in_range(weights: np.ndarray, log: Log) -> np.ndarray:
    """Only the ratios of weights matter, so those beyond float32 get another unit."""
    weights = weights if weights.dtype == np.float32 else weights.astype(np.float64, copy=False)
    sizes = np.abs(weights)
    low, high = float(sizes.min(where=sizes > 0, initial=np.inf)), float(sizes.max(initial=0))
    if low < 1 / _HEAVIEST or high > _HEAVIEST:
        all_fit = high / low <= _HEAVIEST**2
        unit = low**0.5 * high**0.5 if all_fit else high
        floor = "" if all_fit else f" Those below {1 / _HEAVIEST:.0e} of that count as so much."
        log.note(f"Weights are held in units of {unit:.3g}.{floor}")
        weights = np.sign(weights) * np.maximum(sizes / np.float64(unit), 1 / _HEAVIEST)
    # Rounded first and summed in double precision, so that the order of rows does not matter.
    weights[:] = weights.astype(np.float32)
    return weights
