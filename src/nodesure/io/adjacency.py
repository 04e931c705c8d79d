"""Listed edges as one symmetric matrix, by the stated rules."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.io.options import Log
from nodesure.io.raw import RawGraph
from nodesure.io.wording import counted, quoted

_CHUNK = 2**14  # edges at a time, so that the temporaries stay in the cache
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
    if n_zeros:
        sources = np.where(zeros, targets, sources)  # as loops, to be dropped with them
    codes, values = (None, np.ones(1, np.float32)) if weights is None else pd.factorize(weights)
    bits = n_nodes.bit_length()
    keys, tags = _sorted_entries(sources, targets, codes, bits, len(values))
    keys, tags = (each[: len(each) - 2 * (n_loops + n_zeros)] for each in (keys, tags))
    index = np.int32 if len(keys) < 2**31 else np.int64
    later = np.flatnonzero(keys[1:] == keys[:-1]) + 1  # entries that repeat the one before
    starts = np.searchsorted(keys, np.arange(n_nodes + 1, dtype=np.uint64) << bits)
    starts -= np.searchsorted(later, starts)
    is_first = np.ones(len(keys), dtype=bool)
    is_first[later] = False
    columns = keys.astype("<u8", copy=False).view("<i4")[::2][is_first]  # the keys' low halves
    columns &= 2**bits - 1
    del keys
    owners = later - np.arange(1, len(later) + 1)
    _report_repeats(tags[later] ^ tags[later - 1], owners, len(tags), raw.is_matrix, log)
    if weights is None:
        data = np.ones(starts[-1], dtype=np.float32)
    else:
        data = values[tags[is_first] >> 1]
        np.maximum.at(data, owners, values[tags[later] >> 1])
    return sp.csr_array(
        (data, columns.astype(index, copy=False), starts.astype(index)), shape=(n_nodes, n_nodes)
    )


def _checked_weights(raw: RawGraph) -> np.ndarray | None:
    weights = raw.weights
    if weights is None:
        return None
    if len(weights) and not 0 <= weights.min() <= weights.max() <= _FLOAT32.max:
        edge = int(np.argmin((weights >= 0) & (weights <= _FLOAT32.max)))
        ends = (quoted(raw.ids[nodes[edge]]) for nodes in (raw.sources, raw.targets))
        place = raw.place(edge) if raw.place else f"{raw.name}, edge {' to '.join(ends)}"
        raise InputError(
            f"{place}: the weight {weights[edge]:g} is "
            f"{'negative' if weights[edge] < 0 else 'not a finite number below 1e38'}. A weight is "
            "the strength of a tie: correct it, or read the graph unweighted with --weight none."
        )
    if (weights == 1).all():
        return None
    single = weights.astype(np.float32)
    single[(single < _FLOAT32.tiny) & (weights > 0)] = _FLOAT32.tiny
    return single


def _sorted_entries(
    sources: np.ndarray, targets: np.ndarray, codes: np.ndarray | None, bits: int, n_weights: int
) -> tuple[np.ndarray, np.ndarray]:
    """Both of each edge's matrix entries as `row << bits | column`, sorted, with loops last.

    Each has a tag: its weight's code, then one bit for its direction. Sorting plain integers is
    several times faster than finding their order, so the tag rides in the key if there is room.
    """
    tag_bits = (2 * max(n_weights, 1) - 1).bit_length()
    tag_type = np.min_scalar_type(2**tag_bits - 1)
    shift = tag_bits if 2 * bits + tag_bits <= 64 else 0
    keys = np.empty((2, len(sources)), dtype=np.uint64)
    tags = np.empty(keys.shape, dtype=tag_type)
    for start in range(0, len(sources), _CHUNK):
        part = slice(start, start + _CHUNK)
        ends = sources[part].astype(np.uint64), targets[part].astype(np.uint64)
        loops = np.flatnonzero(ends[0] == ends[1])
        for direction in (0, 1):
            key = ends[direction] << (bits + shift) | ends[1 - direction] << shift
            tag = direction if codes is None else (2 * codes[part] + direction).astype(tag_type)
            if shift:
                key |= tag
            else:
                tags[direction, part] = tag
            key[loops] = np.iinfo(np.uint64).max
            keys[direction, part] = key
    flat = keys.ravel()
    if not shift:
        order = np.argsort(flat)
        return flat[order], tags.ravel()[order]
    flat.sort()
    sorted_tags = flat.astype(tag_type)
    sorted_tags &= 2**tag_bits - 1
    flat >>= shift
    return flat, sorted_tags


def _report_repeats(
    changes: np.ndarray, owners: np.ndarray, n_entries: int, is_matrix: bool, log: Log
) -> None:
    """`changes` says how each repeat's tag differs from the last; `owners` is its merged entry."""

    def n_pairs_with(changed: np.ndarray) -> int:
        return int(np.count_nonzero(np.diff(owners[changed], prepend=-1))) // 2

    n_mutual, n_unequal = n_pairs_with(changes & 1 == 1), n_pairs_with(changes > 1)
    n_repeats = len(changes) // 2 - n_mutual
    log.count("duplicates", n_repeats, f"Merged {counted(n_repeats, 'repeated edge')}.")
    log.counts["both_directions"] = n_mutual
    if n_mutual and not (is_matrix and 4 * n_mutual == n_entries):
        log.note(f"Merged {counted(n_mutual, 'pair')} listed in both directions.")
    sentence = f"Kept the largest weight of {counted(n_unequal, 'pair')} listed with several."
    log.count("unequal_weights", n_unequal, sentence)
