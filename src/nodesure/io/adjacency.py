"""Listed edges as one symmetric matrix, by the stated rules."""

import numpy as np
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.io.blocks.values import compact
from nodesure.io.options import Log
from nodesure.io.raw import RawGraph
from nodesure.io.wording import counted, quoted

_FLOAT32 = np.finfo(np.float32)


def clean_adjacency(raw: RawGraph, rows: np.ndarray, n_nodes: int, log: Log) -> sp.csr_array:
    """`rows` gives the final row of each of raw's nodes.

    Self-loops and zero weights are dropped. Repeats of a pair, in either direction, become one
    edge with the largest of their weights, so listing an edge again never changes the graph.
    """
    sources, targets, weights = raw.sources, raw.targets, _checked_weights(raw)
    log.counts["listed_edges"] = len(sources)
    loops = sources == targets
    zeros = np.zeros_like(loops) if weights is None else (weights == 0) & ~loops
    n_loops, n_zeros = int(np.count_nonzero(loops)), int(np.count_nonzero(zeros))
    log.count("self_loops", n_loops, f"Dropped {counted(n_loops, 'self-loop')}.")
    log.count("zero_weights", n_zeros, f"Dropped {counted(n_zeros, 'edge')} of weight 0.")
    if not np.array_equal(rows, np.arange(len(rows))):
        rows = rows.astype(np.int32)
        sources, targets = rows[sources], rows[targets]
    keys = _sort_keys(sources, targets)
    if n_loops or n_zeros:
        kept = ~(loops | zeros)
        keys, weights = keys[kept], None if weights is None else weights[kept]
    if weights is None:
        keys.sort()
    else:
        order = np.argsort(keys)
        keys, weights = keys[order], weights[order]
    pairs, weights = _merge_repeats(keys, weights, raw.is_matrix, log)
    starts = np.searchsorted(pairs, np.arange(n_nodes + 1, dtype=np.int64) << 31)
    pairs &= 2**31 - 1
    index = np.int32 if len(pairs) < 2**30 else np.int64
    parts = (weights, pairs.astype(index), starts.astype(index))
    upper = sp.csr_array(parts, shape=(n_nodes, n_nodes))
    return compact(upper + upper.T)


def _checked_weights(raw: RawGraph) -> np.ndarray | None:
    weights = raw.weights
    if weights is None:
        return None
    bad = ~((weights >= 0) & (weights <= _FLOAT32.max))
    if bad.any():
        edge = int(np.argmax(bad))
        ends = (quoted(raw.ids[nodes[edge]]) for nodes in (raw.sources, raw.targets))
        place = raw.place(edge) if raw.place else f"{raw.name}, edge {' to '.join(ends)}"
        raise InputError(
            f"{place}: the weight {weights[edge]:g} is "
            f"{'negative' if weights[edge] < 0 else 'not a finite number below 1e38'}. A weight is "
            "the strength of a tie: correct it, or read the graph unweighted with --weight none."
        )
    if (weights == 1).all():
        return None
    return np.where(weights > 0, np.maximum(weights, _FLOAT32.tiny), 0).astype(np.float32)


def _sort_keys(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The lower end, the higher end and the direction, in one integer that sorts fast."""
    keys: np.ndarray = np.minimum(sources, targets).astype(np.int64, copy=False)
    keys <<= 31
    keys |= np.maximum(sources, targets).astype(np.int64, copy=False)
    keys <<= 1
    keys |= sources > targets
    return keys


def _merge_repeats(
    keys: np.ndarray, weights: np.ndarray | None, is_matrix: bool, log: Log
) -> tuple[np.ndarray, np.ndarray]:
    n_repeats = int(np.count_nonzero(keys[1:] == keys[:-1]))
    keys >>= 1
    is_first = np.ones(len(keys), dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
    pairs = keys[is_first]
    n_mutual = len(keys) - len(pairs) - n_repeats
    log.count("duplicates", n_repeats, f"Merged {counted(n_repeats, 'repeated edge')}.")
    log.counts["both_directions"] = n_mutual
    if n_mutual and not (is_matrix and n_mutual == len(pairs)):
        log.note(f"Merged {counted(n_mutual, 'pair')} listed in both directions.")
    n_unequal, merged = 0, np.ones(len(pairs), dtype=np.float32)
    if weights is not None:
        merged, later = weights[is_first], np.flatnonzero(~is_first)
        owners = later - np.arange(1, len(later) + 1)
        n_unequal = len(np.unique(owners[weights[later] != merged[owners]]))
        np.maximum.at(merged, owners, weights[later])
    sentence = f"Kept the largest weight of {counted(n_unequal, 'pair')} listed with several."
    log.count("unequal_weights", n_unequal, sentence)
    return pairs, merged
